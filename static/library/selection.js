// The selected photos, and the bar that answers for them or downloads them. A selection outlasts a search.

import { answer } from "./answers.js";
import { $, counted, telling } from "./common.js";

const bar = $("#selection");
export const selected = new Set();

export function select(ids, isOn) {
  for (const id of ids) selected[isOn ? "add" : "delete"](id);
  for (const tile of $("#grid").children) $("input", tile).checked = selected.has(tile.dataset.id);
  bar.hidden = !selected.size;
  $("#grid").classList.toggle("selecting", !bar.hidden);
  $("strong", bar).textContent = counted(selected.size, "photo");
}

$(".clear", bar).onclick = () => select([...selected], false);
$(".album", bar).onsubmit = ({ target }) => (target.elements.ids.value = [...selected].join(","));
$(".answer", bar).onsubmit = telling(async ({ target, submitter }) => {
  await answer(target.elements.tag.value, submitter.value, [...selected]);
  select([...selected], false);
});
