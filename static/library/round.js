// A round's dozen photos, and their marks.

import { $, api, events, fileName, fromTemplate, moveByArrows, pictureOf, telling } from "./common.js";
import { view } from "./viewer.js";

const HOLD = 1200; // milliseconds
const dozen = $(".dozen");
let shown = { photos: [], onlyChecks: false };
let tagName = () => null;

const idsOf = (selector) => [...dozen.querySelectorAll(selector)].map((tile) => tile.dataset.id);
export const marks = () => ({ yes: idsOf("li:has(:checked)"), no: idsOf("li:not(.skipped, :has(:checked))"), skipped: idsOf(".skipped") });
// What `showRound` needs to bring it back as it is.
export const currentRound = () => ({ ...shown, ...marks() });

export function showRound({ photos, onlyChecks = false, yes = [], skipped = [] }) {
  shown = { photos, onlyChecks };
  dozen.replaceChildren(...photos.map((photo, index) => {
    const tile = fromTemplate("#asked");
    tile.dataset.id = photo.id;
    $("img", tile).src = pictureOf(photo.id, "thumbnail");
    $("input", tile).ariaLabel = fileName(photo);
    Object.assign($(".view", tile), { ariaLabel: "View it large", title: "View it large", onclick: telling(() => view({ count: photos.length, at: withSubject }, index)) });
    Object.assign($(".skip", tile), { ariaLabel: "Cannot tell", title: "Cannot tell", onclick: () => mark(tile, tile.matches(".skipped") ? "no" : "skip") });
    mark(tile, yes.includes(photo.id) ? "yes" : skipped.includes(photo.id) ? "skip" : "no");
    return tile;
  }));
  $("#how").textContent = !photos.length ? "There is no photo to ask about."
    : `${onlyChecks ? "These are drawn by chance, from the photos that it tags and those that it nearly tags. " : ""}Mark those that do. The rest count as no.`;
  $(".submit").hidden = !photos.length;
  count();
}

export function focusRound() {
  if (!document.activeElement.matches("input:not([type=checkbox]), select")) $("input", dozen)?.focus({ preventScroll: true });
}

// The large view has a row for the tag, also where the photo lacks it.
const withSubject = (index) => Object.assign(shown.photos[index], { subject: tagName() });

function mark(tile, kind) {
  $("input", tile).checked = kind === "yes";
  $(".skip", tile).ariaPressed = tile.classList.toggle("skipped", kind === "skip");
  count();
}

function count() {
  const { yes, no, skipped } = marks();
  Object.assign($("#save"), { disabled: false, textContent: `Save ${yes.length} yes and ${no.length} no` });
  sessionStorage.setItem(`marks ${tagName()}`, JSON.stringify({ yes, skipped }));
}

// Those that were not saved. The same photos are asked about until they are answered.
export const keptMarks = () => JSON.parse(sessionStorage.getItem(`marks ${tagName()}`));

// Until a photo is marked, or for a moment. A second click on Save would say no to a dozen photos that nobody has seen.
export function holdSave() {
  $("#save").disabled = true;
  setTimeout(() => ($("#save").disabled = false), HOLD);
}

export function wireRound(nameOfTag) {
  tagName = nameOfTag;
  // An answer in the large view sets the mark beneath it, and taking that answer back brings back the earlier mark.
  events.addEventListener("answered", telling(async ({ detail }) => {
    for (const tile of [...dozen.children].filter(({ dataset }) => detail.includes(dataset.id))) {
      const photo = await api("GET", `photos/${tile.dataset.id}`);
      Object.assign(shown.photos.find(({ id }) => id === tile.dataset.id) ?? {}, photo);
      const said = photo.tags.some(({ name, source }) => name === tagName() && source === "answer") ? "yes" : photo.rejected.includes(tagName()) && "no";
      const now = tile.matches(".skipped") ? "skip" : $("input", tile).checked ? "yes" : "no";
      const before = tile.markBefore ?? now;
      tile.markBefore = said ? before : null;
      mark(tile, said || before);
    }
  }));
  dozen.onchange = ({ target }) => mark(target.closest("li"), target.checked ? "yes" : "no");
  dozen.addEventListener("keydown", (event) => {
    const action = { s: ".skip", v: ".view" }[event.key.toLowerCase()];
    if (action && !event.ctrlKey && !event.metaKey) $(action, event.target.closest("li")).click();
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    if (!event.repeat) $("#save").click();
  });
  moveByArrows(dozen, "input");
  $("#mark-all").onclick = () => dozen.querySelectorAll("li:not(.skipped)").forEach((tile) => mark(tile, "yes"));
}
