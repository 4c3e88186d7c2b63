// Changing the tag that is being taught: its threshold, beside the photos at its border, and its name and state.

import { $, api, counted, element, pictureOf, tell, telling } from "./common.js";

const [strictness, edit] = [$("#strictness"), $("#edit")];
const slider = $("[name=odds]", strictness);
const threshold = () => 1 / (1 + Math.exp(-slider.valueAsNumber));
let tag;
let isLooking = false;

export const pictures = (ids, kind) =>
  ids.map((id) => element("li", { className: `tile ${kind}` }, element("img", { src: pictureOf(id, "thumbnail"), alt: `A photo that is ${kind}` })));

export function showSettings(shown) {
  tag = shown;
  $("[name=name]", edit).value = tag.name;
  Object.assign($("[name=description]", edit), { value: tag.description, placeholder: "its name" });
  $(".hide", edit).textContent = tag.hidden ? "Show again" : "Hide";
  strictness.hidden = tag.threshold === null;
  slider.value = Math.log(tag.threshold / (1 - tag.threshold));
  showBorder();
}

// One request at a time, and another if the slider has moved meanwhile.
const showBorder = telling(async () => {
  if (!strictness.open || strictness.hidden || isLooking) return;
  const path = () => `tags/${tag.id}/border?threshold=${threshold()}`;
  const asked = path();
  isLooking = true;
  const border = await api("GET", asked).finally(() => (isLooking = false));
  $("output", strictness).value = counted(border.photos, "photo");
  for (const side of ["inside", "outside"]) $(`.${side}`, strictness).replaceChildren(...pictures(border[side].map(({ id }) => id), side));
  if (path() !== asked) showBorder();
});

export function wireSettings(show) {
  const change = async (changes, message) => {
    await show(await api("PATCH", `tags/${tag.id}`, changes));
    tell(message);
  };
  strictness.ontoggle = slider.oninput = showBorder;
  $("form", strictness).onsubmit = telling(() => change({ threshold: threshold() }, "Saved"));
  for (const form of edit.querySelectorAll("[data-field]")) {
    form.onsubmit = telling(async () => {
      const [field, value] = [form.dataset.field, $("input", form).value];
      if (value === tag[field]) return;
      if (field === "description" && !confirm(`${tag.name} starts again from these words, and from your answers.`)) return;
      await change({ [field]: value }, "Saved");
    });
  }
  $(".hide", edit).onclick = telling(() => change({ hidden: !tag.hidden }, tag.hidden ? "It shows again" : "Hidden from searches and exports"));
  $(".merge", edit).onsubmit = telling(async ({ target }) => {
    const into = target.elements.into.value;
    if (!confirm(`Make ${tag.name} one with ${into}? This cannot be undone.`)) return;
    await show(await api("POST", `tags/${tag.id}/merge`, { into }));
    target.reset();
  });
  $(".remove", edit).onclick = telling(async () => {
    if (!confirm(`Remove ${tag.name}? Your answers are kept, in case you add it again.`)) return;
    await api("DELETE", `tags/${tag.id}`);
    await show({ name: null });
  });
}
