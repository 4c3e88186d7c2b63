// The teach page: a dozen questions about one tag, round after round. The address holds the tag.

import { $, api, counted, element, events, fileName, fromTemplate, loadTags, moveByArrows, pictureOf, searchFor, tell, telling } from "./common.js";
import { pictures, showSettings, wireSettings } from "./tag-settings.js";
import { photoInAddress, view, viewer } from "./viewer.js";

const round = $("#round");
const dozen = $(".dozen");
const addressOf = ({ name }) => `/teach?${new URLSearchParams({ tag: name })}`;
let tags = [];
let tag = null;
let turn = 0;
const skipped = new Set();

async function show({ name = new URLSearchParams(location.search).get("tag"), onlyChecks = false } = {}) {
  const mine = ++turn;
  round.inert = true;
  tags = await loadTags();
  if (mine !== turn) return;
  const last = tag;
  const isLike = (one) => !one.name.localeCompare(name, "en", { sensitivity: "base" });
  tag = name ? (tags.find((one) => one.name === name) ?? tags.find(isLike)) : tags[0];
  if (!tag) offerToAdd(name);
  if (tag?.id !== last?.id) {
    dozen.replaceChildren();
    skipped.clear();
  }
  $("#empty").hidden = Boolean(tag);
  $("#lesson").hidden = !tag;
  listTags();
  if (!tag) return;
  history.replaceState(null, "", addressOf(tag));
  showStanding();
  showSettings(tag);
  const { photos } = await api("POST", `tags/${tag.id}/questions`, { only_checks: onlyChecks, skipped: [...skipped] });
  if (mine === turn) showQuestions(photos, onlyChecks);
}

// A keyword from the photos' files is no tag until it is added.
function offerToAdd(name) {
  $("#new-tag input").value = name ?? "";
  $("#empty h1").textContent = name ? `${name} is not one of the model's tags yet` : "Nothing to teach yet";
}

function listTags() {
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const links = tags.filter(({ name }) => plain(name).includes(plain($("#filter").value))).map((one) =>
    element("a", { href: addressOf(one), ariaCurrent: one === tag ? "true" : null }, one.name,
      element("span", {}, one.hidden ? "hidden" : one.photos.toLocaleString("en"))));
  $("#tags").replaceChildren(...links);
}

function showStanding() {
  $("#question").textContent = `Which of these show ${tag.name}?`;
  Object.assign($("#see"), { hidden: tag.hidden, textContent: `See its ${counted(tag.photos, "photo")}`, href: searchFor(tag.query) });
  const next = tags.find((one) => one !== tag && one.need > 0);
  Object.assign($("#next"), { hidden: !next, textContent: `Needs attention next: ${next?.name}`, href: next && addressOf(next) });

  const change = tag.last_change;
  const answers = `You have said yes ${counted(tag.yes, "time")} and no ${counted(tag.no, "time")}.`;
  $("#change").textContent = change
    ? `Beside those that you answered, ${counted(change.gained, "photo")} gained the tag and ${change.lost} lost it. ${answers}`
    : `It has not learned from answers yet.${tag.yes + tag.no ? ` ${answers}` : ""}`;
  $("#changed").replaceChildren(...pictures(change?.gained_photos ?? [], "gained"), ...pictures(change?.lost_photos ?? [], "lost"));

  const { checks, right, low, high } = tag.sureness;
  $("#sureness").textContent = low === null
    ? `It cannot tell yet. That takes 8 spot checks, and it has ${checks}. A round holds up to two, drawn by chance from the photos that it tags.`
    : `Probably ${Math.round(100 * low)} to ${Math.round(100 * high)}% of the photos that it tags by itself are right: ${right} of ${checks} spot checks were. This does not count photos that it misses.`;
}

function showQuestions(photos, onlyChecks) {
  dozen.replaceChildren(...photos.map((photo) => {
    const tile = fromTemplate("#asked");
    tile.dataset.id = photo.id;
    $("img", tile).src = pictureOf(photo.id, "thumbnail");
    $("input", tile).ariaLabel = fileName(photo);
    Object.assign($(".view", tile), { ariaLabel: "View it large", title: "View it large", onclick: telling(() => view({ count: photos.length, at: (index) => photos[index] }, photos.indexOf(photo))) });
    Object.assign($(".skip", tile), { ariaLabel: "Cannot tell", title: "Cannot tell", onclick: () => skip(tile) });
    return tile;
  }));
  $("#how").textContent = !photos.length ? "There is no photo to ask about."
    : `${onlyChecks ? "These are drawn by chance from the photos that it tags. " : ""}Mark those that do. The rest count as no.`;
  $(".submit").hidden = !photos.length;
  round.inert = false;
  count();
  if (!document.activeElement.matches("input:not([type=checkbox])")) $("input", dozen)?.focus({ preventScroll: true });
}

function skip(tile) {
  $(".skip", tile).ariaPressed = tile.classList.toggle("skipped");
  $("input", tile).checked = false;
  count();
}

function marked() {
  const ids = (selector) => [...dozen.querySelectorAll(selector)].map((tile) => tile.dataset.id);
  return { yes: ids("li:has(:checked)"), no: ids("li:not(.skipped, :has(:checked))") };
}

function count() {
  const { yes, no } = marked();
  $("#save").textContent = `Save ${yes.length} yes and ${no.length} no`;
}

async function teach(answers, isUndoing = false) {
  round.inert = true;
  const { undo } = await api("POST", "answers", answers).catch((error) => {
    round.inert = false;
    throw error;
  });
  tell(isUndoing ? "Undone" : "Saved", { undo: !isUndoing && (() => teach(undo, true)) });
  await api("POST", "learn", { tags: [answers.tag] }).finally(show);
}

round.onsubmit = telling(() => {
  for (const tile of dozen.querySelectorAll(".skipped")) skipped.add(tile.dataset.id);
  return teach({ tag: tag.name, ...marked() });
});
// An answer that is given in the large view must not be undone by the mark beneath it.
events.addEventListener("answered", telling(async ({ detail }) => {
  for (const tile of [...dozen.children].filter(({ dataset }) => detail.includes(dataset.id))) {
    const photo = await api("GET", `photos/${tile.dataset.id}`);
    if (photo.tags.some(({ name, source }) => name === tag.name && source === "answer")) $("input", tile).checked = true;
    else if (photo.rejected.includes(tag.name)) $("input", tile).checked = false;
    count();
  }
}));
dozen.onchange = ({ target }) => {
  const tile = target.closest("li");
  tile.classList.remove("skipped");
  $(".skip", tile).ariaPressed = false;
  count();
};
dozen.addEventListener("keydown", (event) => {
  const action = { s: ".skip", v: ".view" }[event.key.toLowerCase()];
  if (action && !event.ctrlKey && !event.metaKey) $(action, event.target.closest("li")).click();
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  if (!event.repeat) round.requestSubmit();
});
moveByArrows(dozen, "input");
$("#mark-all").onclick = () => {
  for (const box of dozen.querySelectorAll("li:not(.skipped) input")) box.checked = true;
  count();
};
$("#measure").onclick = telling(() => show({ onlyChecks: true }));
$("#filter").oninput = listTags;
$("#new-tag").onsubmit = telling(async ({ target }) => {
  tell("Looking for it in every photo…", { stays: true });
  const added = await api("POST", "tags", { name: target.elements.name.value });
  target.reset();
  target.elements.name.blur();
  tell(`Added ${added.name}, which finds ${counted(added.photos, "photo")} so far`);
  await show(added);
});
$("#checkpoint").onclick = () => tell("Writing the model. Its download starts in a few seconds.");
$("#bring-back").onclick = telling(async () => {
  const { changes } = await api("POST", "learn/undo");
  tell(`Brought back the last model of ${changes.map(({ name }) => name).join(", ")}. Your answers stay.`);
  await show();
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/teach?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  telling(() => show())();
});
// Back from the large view only closes it, and keeps the round's marks.
addEventListener("popstate", telling(async () => {
  if (!photoInAddress()) viewer.close();
  if (new URLSearchParams(location.search).get("tag") !== tag?.name) await show();
}));
wireSettings(show);
telling(() => show())();
