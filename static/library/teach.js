// The teach page: a dozen questions about one tag, round after round. The address holds the tag.

import { $, api, counted, element, loadTags, request, tell, telling, withdrawUndo } from "./common.js";
import { currentRound, focusRound, holdSave, keptMarks, marks, showRound, wireRound } from "./round.js";
import { unlessSimilar } from "./similar.js";
import { showStanding } from "./standing.js";
import { showSettings, wireSettings } from "./tag-settings.js";
import { photoInAddress, viewer } from "./viewer.js";

const form = $("#round");
const addressOf = ({ name }) => `/teach?${new URLSearchParams({ tag: name })}`;
const nameInAddress = () => new URLSearchParams(location.search).get("tag");
let [tags, removed, tag] = [[], [], null];
let order = [];
let turn = 0;
const skipped = new Set();

// A tag, by its `id` or its `name`, with new questions, or else with a `round` that was shown before.
async function show({ id, name = nameInAddress(), onlyChecks = false, round } = {}) {
  const mine = ++turn;
  await attempt(async () => {
    const listed = await loadTags();
    if (mine !== turn) return;
    ({ tags, removed } = listed);
    const last = tag;
    const isLike = (one) => !one.name.localeCompare(name, "en", { sensitivity: "base" });
    tag = tags.find((one) => one.id === id) ?? (name ? (tags.find((one) => one.name === name) ?? tags.find(isLike)) : tags[0]);
    if (tag?.id !== last?.id) {
      $(".dozen").replaceChildren();
      skipped.clear();
    }
    showPage(name);
    if (!tag) return;
    const asked = round ?? { onlyChecks, ...keptMarks(), ...(tag.basis === "answers" ? { photos: [] } : await api("POST", `tags/${tag.id}/questions`, { only_checks: onlyChecks, skipped: [...skipped] })) };
    if (mine === turn) showRound(asked);
  });
  if (mine === turn && !$("#edit:focus-within")) focusRound();
}

// The round is out of use meanwhile. A failure stays on the page, with a button that tries this work again.
async function attempt(work) {
  form.inert = true;
  $("#failure").hidden = true;
  try {
    await work();
  } catch (error) {
    $("#failure").hidden = false;
    $("#failure span").textContent = error.message;
    $("#failure button").onclick = () => attempt(work);
  }
  form.inert = false;
}

function showPage(name) {
  $("#empty").hidden = Boolean(tag);
  $("#lesson").hidden = !tag;
  listTags();
  $("#removed").hidden = !removed.length;
  $("#removed ul").replaceChildren(...removed.map((one) => element("li", { className: "line" }, element("bdi", {}, one.name),
    element("button", { className: "link", ariaLabel: `Restore ${one.name}`, onclick: telling(() => restore(one)) }, "Restore"))));
  if (!tag) { // a keyword from the photos' files is no tag until it is added
    $("#new-tag input").value = name ?? "";
    $("#empty h1").textContent = name ? `${name} is not one of the model's tags yet` : "Nothing to teach yet";
    return;
  }
  if (nameInAddress() !== tag.name || photoInAddress()) history.replaceState(null, "", addressOf(tag));
  const next = tags.find((one) => one !== tag && one.need > 0);
  Object.assign($("#next"), { hidden: !next, textContent: `Needs attention next: ${next?.name}`, href: next && addressOf(next) });
  showStanding(tag);
  showSettings(tag);
}

// In the order in which they were first listed, so that none moves when it is taught.
function listTags() {
  const ids = tags.map(({ id }) => id);
  const [before, byId] = [new Set(order), new Map(tags.map((one) => [one.id, one]))];
  order = [...ids.filter((id) => !before.has(id)), ...order.filter((id) => byId.has(id))];
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const links = order.map((id) => byId.get(id)).filter(({ name }) => plain(name).includes(plain($("#filter").value))).map((one) =>
    element("a", { href: addressOf(one), ariaCurrent: one === tag ? "true" : null }, one.name,
      element("span", {}, one.hidden ? "hidden" : one.photos.toLocaleString("en"))));
  $("#tags").replaceChildren(...links);
}

// Each step is kept, so that trying again goes on from the one that failed.
function save(answers, onSaved, then) {
  let saved;
  withdrawUndo();
  return attempt(async () => {
    if (!saved) onSaved((saved = await api("POST", "answers", { ...answers, may_add: false })));
    await api("POST", "learn", { tags: [answers.tag] });
    await show(then);
    holdSave();
    if ($("#question").getBoundingClientRect().top < 0) $("#question").scrollIntoView();
  });
}

async function restore({ id, name }) {
  withdrawUndo();
  await show(await api("POST", `tags/${id}/restore`));
  tell(`Restored ${name}`);
}

async function add(name, ifSimilar) {
  const known = tags.find((one) => one.name.toLowerCase() === name.trim().toLowerCase());
  if (known) {
    $("#new-tag").reset();
    history.pushState(null, "", addressOf(known));
    await show(known);
    return tell(`You have ${known.name} already`);
  }
  tell("Looking for it in every photo…", { stays: true });
  const added = await api("POST", "tags", { name, if_similar: ifSimilar }).finally(() => ($("#toast").hidden = true));
  $("#new-tag").reset();
  $("#new-tag input").blur();
  history.pushState(null, "", addressOf(added));
  await show(added);
  tell(`Added ${added.name}, which finds ${counted(added.photos, "photo")} so far${added.is_unfinished ? ". It is still looking through the less likely ones." : ""}`, {
    undo: () => api("DELETE", `tags/${added.id}`).then(() => show({ name: null })).then(() => tell("Undone")),
  });
}

form.onsubmit = telling(() => {
  const [{ id, name }, round, { yes, no }] = [tag, currentRound(), marks()];
  for (const photo of round.skipped) skipped.add(photo);
  return save({ tag: name, yes, no }, ({ undo }) => tell("Saved", { undo: () => save(undo, () => tell("Undone"), { id, round }) }), { id });
});
$("#measure").onclick = () => show({ id: tag.id, onlyChecks: true });
$("#filter").oninput = listTags;
$("#new-tag").onsubmit = telling(({ target }) => unlessSimilar(target.elements.name.value, add, (name) => {
  target.reset();
  return show({ name });
}));
$("#checkpoint").onclick = telling(async ({ currentTarget: button }) => {
  if (button.ariaDisabled) return;
  button.ariaDisabled = true;
  tell("Writing the model. Its download starts in a few seconds.", { stays: true });
  const file = await request("GET", "checkpoint.pth").then((response) => response.blob()).finally(() => (button.ariaDisabled = null));
  const link = element("a", { href: URL.createObjectURL(file), download: "taught.pth" });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  tell("The model is in your downloads, as taught.pth");
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/teach?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  show();
});
// Back from the large view only closes it, and keeps the round's marks.
addEventListener("popstate", () => {
  if (!photoInAddress()) viewer.close();
  if (nameInAddress() !== tag?.name) show();
});
wireRound(() => tag?.name);
wireSettings(show, currentRound);
show();
