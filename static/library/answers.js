// Giving an answer: it is saved at once, can be undone, and is learned from when the clicking pauses.

import { api, counted, events, knownTags, loadTags, tell, tellMore, telling, withdrawUndo } from "./common.js";
import { unlessSimilar } from "./similar.js";

const PAUSE = 800; // milliseconds
const toLearn = new Set();
let timer;
let lastSaid = null;
let queue = Promise.resolve(); // answers are sent in the order of the clicks

// For a name that the user has typed, which may be a new tag. It resolves to false if they cancel.
// With `byExamples`, a tag that goes by its words goes by its examples from now on.
export const answerByName = (name, kind, ids, byExamples) =>
  unlessSimilar(name, (tag, ifSimilar) => answer(tag, kind, ids, { if_similar: ifSimilar }, byExamples));

async function answer(tag, kind, ids, options, byExamples = false) {
  withdrawUndo();
  const slow = setTimeout(() => tell(`Adding ${tag}…`, { stays: true }), 700);
  const { undo, hidden, basis } = await save({ tag, [kind]: ids, ...options }).finally(() => clearTimeout(slow));
  const goBy = (what) => byExamples && api("PATCH", `tags/${knownTags.find(({ name }) => name === undo.tag).id}`, { basis: what });
  await goBy("examples");
  const said = { yes: undo.tag, no: `not ${undo.tag}`, clear: `no answer for ${undo.tag}` }[kind];
  const note = hidden ? ". That tag is hidden, until you show it again on the Teach page"
    : basis === "answers" ? (kind === "yes" ? ". It is a keyword, and spreads only if you teach it on the Teach page" : "")
    : undo.remove ? ", which is a new tag" : "";
  lastSaid = { tag: undo.tag, text: `${counted(ids.length, "photo")}: ${said}${note}` };
  tell(lastSaid.text, {
    undo: async () => {
      await goBy("words");
      await save({ ...undo, may_add: false });
      tell("Undone");
    },
  });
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
  const { gained, lost } = changes.find(({ name }) => name === lastSaid?.tag) ?? {};
  if (gained || lost) tellMore(lastSaid.text, `. It has learned: ${counted(gained, "more photo")} got the tag, and ${lost} lost it.`);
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
    // By its own state, which changes at once, so that a quick second click takes the first back.
    button.onclick = telling(() => {
      const isTakenBack = button.ariaPressed === "true";
      for (const one of place.querySelectorAll(".yes, .no")) one.ariaPressed = one === button && !isTakenBack;
      const given = queue.then(() => answer(tag, isTakenBack ? "clear" : kind, [photo.id]));
      queue = given.catch(() => wireVerdict(place, photo, tag));
      return given;
    });
  }
}
