// Changing the tag that is being taught: its threshold, beside the photos at its border, and its name and state.

import { $, api, counted, element, pictureOf, tell, telling, withdrawUndo } from "./common.js";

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
  $("[name=basis]", edit).value = tag.basis;
  $(".merged", edit).replaceChildren(...tag.merged.map((part) => element("button", { className: "button", mergedTag: part }, `Split off ${part.name}`)));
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

// `show` shows a tag, and `currentRound` gives the round with its marks, which most changes keep.
export function wireSettings(show, currentRound) {
  // `work` and `undo` each give the tag to show afterwards.
  async function act(work, said, undo, keepsRound = true) {
    withdrawUndo();
    const [before, round] = [tag, currentRound()];
    const after = await work(before);
    await show({ ...after, round: keepsRound && after.id === before.id ? round : undefined });
    tell(said(after), {
      undo: async () => {
        const now = tag?.id === before.id && keepsRound ? currentRound() : round;
        await show({ ...(await undo(before)), round: now });
        tell("Undone");
      },
    });
  }
  const patch = (changes) => ({ id }) => api("PATCH", `tags/${id}`, changes);
  const change = (field, value, said, keepsRound) => act(patch({ [field]: value }), () => said, (before) => patch({ [field]: before[field] })(before), keepsRound);
  const merge = (into) => ({ id }) => api("POST", `tags/${id}/merge`, { into });
  const unmerge = ({ id }) => api("DELETE", `tags/${id}/merge`);
  const goBack = ({ id, name }) => api("POST", "learn/undo", { tags: [name] }).then(() => ({ id }));

  strictness.ontoggle = slider.oninput = showBorder;
  $("form", strictness).onsubmit = telling(() => change("threshold", threshold(), "Saved"));
  $(".rename", edit).onsubmit = telling(({ target: { elements } }) => elements.name.value !== tag.name && change("name", elements.name.value, "Renamed"));
  $(".describe", edit).onsubmit = telling(({ target: { elements } }) => {
    const restore = (before) => patch({ description: before.description })(before).then(() => patch({ basis: before.basis })(before));
    return act(patch({ description: elements.description.value }), () => "It starts again from these words, and from your answers", restore, false);
  });
  $("[name=basis]", edit).onchange = telling(({ target }) => change("basis", target.value, `It now goes by ${target.selectedOptions[0].text}`, false).finally(() => (target.value = tag.basis)));
  $("#is-idle button").onclick = telling(() => change("basis", tag.yes ? "examples" : "words", "It now learns", false));
  $(".hide", edit).onclick = $("#is-hidden button").onclick = telling(() => change("hidden", !tag.hidden, tag.hidden ? "It shows again" : "Hidden from searches and exports"));
  $(".merge", edit).onsubmit = telling(async ({ target }) => {
    const { name } = tag;
    await act(merge(target.elements.into.value), (into) => `${name} is now part of ${into.name}${into.hidden ? ", which is hidden" : ""}`, unmerge);
    target.reset();
  });
  $(".merged", edit).onclick = telling(({ target: { mergedTag: part } }) => part && act(() => unmerge(part), () => `${part.name} is a tag of its own again`, (into) => merge(into.name)(part)));
  $(".remove", edit).onclick = telling(() => {
    const restore = ({ id, hidden }) => api("POST", `tags/${id}/restore`).then(patch({ hidden }));
    const { name } = tag;
    return act(({ id }) => api("DELETE", `tags/${id}`).then(() => ({ name: null })), () => `Removed ${name}. Its answers are kept.`, restore);
  });
  $("#bring-back").onclick = telling(() => act(goBack, () => `${tag.name} is as it was before its last round. Your answers stay.`, goBack));
}
