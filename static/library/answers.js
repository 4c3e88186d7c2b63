// Giving an answer: it is saved at once, can be undone, and is learned from when the clicking pauses.

import { api, counted, events, loadTags, tell, telling } from "./common.js";

const PAUSE = 1500; // milliseconds
const toLearn = new Set();
let timer;

export async function answer(tag, kind, ids) {
  const slow = setTimeout(() => tell(`Adding ${tag}…`, { stays: true }), 700);
  const { undo } = await save({ tag, [kind]: ids }).finally(() => clearTimeout(slow));
  const said = { yes: undo.tag, no: `not ${undo.tag}`, clear: `no answer for ${undo.tag}` }[kind];
  tell(`${counted(ids.length, "photo")}: ${said}${undo.remove && kind === "yes" ? ", which is a new tag" : ""}`, { undo: () => save(undo).then(() => tell("Undone")) });
}

async function save(answers) {
  const saved = await api("POST", "answers", answers);
  const ids = ["yes", "no", "clear"].flatMap((kind) => answers[kind] ?? []);
  for (const kind of ["answered", "changed"]) events.dispatchEvent(new CustomEvent(kind, { detail: ids }));
  toLearn[answers.remove ? "delete" : "add"](saved.undo.tag);
  clearTimeout(timer);
  timer = setTimeout(telling(learn), PAUSE);
  return saved;
}

async function learn() {
  const tags = [...toLearn];
  toLearn.clear();
  const { changes } = await api("POST", "learn", { tags });
  events.dispatchEvent(new CustomEvent("learned", { detail: changes }));
  await loadTags();
}

addEventListener("pagehide", () => {
  const body = new Blob([JSON.stringify({ tags: [...toLearn] })], { type: "application/json" });
  if (toLearn.size) navigator.sendBeacon(`${location.origin}/api/learn`, body);
});

// Makes the yes and the no inside `place` show and give a photo's answer for a tag. A second click takes it back.
export function wireVerdict(place, photo, tag) {
  const isYes = photo.tags.some(({ name, source }) => name === tag && source === "answer");
  for (const [kind, isGiven, label] of [["yes", isYes, `Is ${tag}`], ["no", photo.rejected.includes(tag), `Is not ${tag}`]]) {
    const button = place.querySelector(`.${kind}`);
    Object.assign(button, { ariaLabel: label, title: label, ariaPressed: isGiven });
    button.onclick = telling(() => answer(tag, isGiven ? "clear" : kind, [photo.id]));
  }
}
