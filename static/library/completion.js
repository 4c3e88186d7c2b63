// The list of tags, places, years and folders that drops from the search box.

import { $, api, element } from "./common.js";

export function completeTags(input, onChoice) {
  const list = $("#completions");
  let active = -1;

  function show(options) {
    list.replaceChildren(...options);
    list.hidden = !options.length;
    input.ariaExpanded = !list.hidden;
    activate(-1);
  }

  function activate(index) {
    active = index;
    [...list.children].forEach((option, at) => (option.ariaSelected = at === index));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
  }

  function option({ name, count, query, kind }, index) {
    const made = element("li", { id: `completion-${index}`, role: "option" }, name, element("span", {}, `${kind === "tag" ? "" : `${kind}, `}${count.toLocaleString("en")}`));
    made.onmousedown = (event) => event.preventDefault(); // or the box would lose the focus, and close the list
    made.onclick = () => {
      input.value = `${query} `;
      show([]);
      onChoice();
    };
    return made;
  }

  let latest = 0;
  input.addEventListener("input", async () => {
    const turn = ++latest;
    const found = await api("GET", `completions?${new URLSearchParams({ q: input.value })}`).catch(() => null);
    if (turn === latest && document.activeElement === input) show(found?.completions.map(option) ?? []);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (list.hidden) return;
    if (step) activate((Math.max(active, step < 0 ? 0 : -1) + step + list.children.length) % list.children.length);
    else if (event.key === "Enter" && active >= 0) list.children[active].click();
    else if (event.key === "Escape") show([]);
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", () => show([]));
  input.form.addEventListener("submit", () => (latest++, show([])));
}
