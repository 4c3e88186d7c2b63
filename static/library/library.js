// The library page: the search, its counts, and a grid that loads as it scrolls. The address holds the search.

import { events, wireVerdict } from "./answers.js";
import { $, api, counted, element, fileName, fromTemplate, loadTags, moveByArrows, pictureOf, searchFor, telling } from "./common.js";
import { completeTags } from "./completion.js";
import { isIndexing, watchIndexing } from "./indexing.js";
import { showFacets, showReading } from "./reading.js";
import { select, selected } from "./selection.js";
import { view, viewer } from "./viewer.js";

const form = $("#search");
const grid = $("#grid");
let result = null; // of the latest search: what was asked, its photos so far, and where the next page starts
let lastTicked = null;

function inAddress() {
  const parameters = new URLSearchParams(location.search);
  return { q: parameters.get("q") ?? "", sort: parameters.get("sort") ?? "best" };
}

function address({ q, sort }, photo) {
  const parameters = Object.entries({ q, sort: sort !== "best" && sort, photo }).filter(([, value]) => value);
  return `/library${parameters.length ? "?" : ""}${new URLSearchParams(parameters)}`;
}

async function goTo(asked) {
  history.pushState(null, "", address(asked));
  scrollTo(0, 0);
  await restore();
}

async function restore() {
  const asked = inAddress();
  const opened = new URLSearchParams(location.search).get("photo");
  if (form.elements.q.value.trim() !== asked.q) form.elements.q.value = asked.q;
  form.elements.sort.value = asked.sort;
  viewer.close();
  await search(asked);
  if (opened) open(result.photos.find(({ id }) => id === opened) ?? (await api("GET", `photos/${encodeURIComponent(opened)}`)));
}

async function search(asked) {
  const mine = (result = { asked, photos: [], ids: new Set(), next: null });
  const slow = setTimeout(() => mine === result && ($("#total").textContent = "Searching…"), 250);
  grid.ariaBusy = true;
  const page = await api("GET", `photos?${new URLSearchParams({ ...asked, facets: 1 })}`).catch((error) => ({ error, total: 0, photos: [], counts: [], tags: [], next: null }));
  clearTimeout(slow);
  if (mine !== result) return;
  grid.ariaBusy = false;
  grid.replaceChildren();
  Object.assign(result, { total: page.total, subject: page.tags.length === 1 ? page.tags[0] : null });
  showSummary(page);
  add(page);
}

function showSummary({ total, ranked, described, counts, facets = [], interpretation, tags, error }) {
  const { asked, subject } = result;
  $("#total").textContent = error ? "" : `${ranked && total ? "The best " : ""}${counted(total, "photo")}`;
  $("#more-photos").hidden = true;
  $("#select-all").hidden = !total;
  Object.assign($("#download-all"), { hidden: !total, href: `/api/album.zip?${new URLSearchParams(asked)}` });
  Object.assign($("#teach-link"), { hidden: !subject, textContent: `Teach ${subject}`, href: `/teach?${new URLSearchParams({ tag: subject })}` });
  $("#selection [name=tag]").value = subject ?? "";

  showReading(interpretation ?? []);
  const named = new Set(facets.filter(({ kind }) => kind === "person").map(({ name }) => name));
  const ofTags = counts.filter(({ name }) => !named.has(name)).map((one) => ({ ...one, kind: "tag" }));
  const narrows = ({ name, count, kind }) => count < total || (kind === "tag" && !tags.includes(name));
  showFacets([...facets, ...ofTags].filter(narrows), asked.q);
  result.hasWeaker = described;

  const [heading, text] = error ? ["That search did not work", error.message]
    : asked.q ? ["No photo matches", "Take a part out above, or try other words."]
    : isIndexing ? ["Your photos are on their way", "They show here as they are indexed."]
    : ["No photos yet", "There are none in the library's folders."];
  $("#empty").hidden = total > 0;
  $("#empty h2").textContent = heading;
  $("#empty p").textContent = text;
  $("#empty .line").replaceChildren(...(error?.suggestions ?? []).map((query) => element("a", { className: "button", href: searchFor(query) }, query)));
}

function add({ photos, next }) {
  const fresh = photos.filter(({ id }) => !result.ids.has(id)); // pages shift while photos are indexed
  for (const photo of fresh) result.ids.add(photo.id);
  result.photos.push(...fresh);
  result.next = next;
  grid.append(...fresh.map(tile));
  $("#weaker").hidden = !result.hasWeaker || next !== null;
  nearEnd.unobserve($("#end"));
  nearEnd.observe($("#end")); // which looks again, should the end still be in sight
}

async function loadMore() {
  const [mine, offset] = [result, result?.next];
  if (!Number.isInteger(offset)) return;
  mine.next = null;
  const page = await api("GET", `photos?${new URLSearchParams({ ...mine.asked, offset, ...mine.continued })}`).catch((error) => {
    mine.next = offset;
    throw error;
  });
  if (mine === result) add(page);
}

// They follow under a heading of their own, and are no part of the count, of "Select all" or of the download.
async function showWeaker() {
  const [mine, heading] = [result, element("li", { className: "divider" }, "Weaker matches")];
  const before = mine.photos.length;
  Object.assign(mine, { hasWeaker: false, continued: { weaker: 1 }, next: 0 });
  grid.append(heading);
  await loadMore();
  if (mine.photos.length === before) heading.textContent = "There are no weaker matches.";
  else $(".open", heading.nextElementSibling ?? grid)?.focus();
}

function tile(photo) {
  const made = fromTemplate("#tile");
  made.dataset.id = photo.id;
  Object.assign($("img", made), { src: pictureOf(photo.id, "thumbnail"), alt: fileName(photo) });
  $(".open", made).onclick = (event) => (selected.size ? tick(photo, event) : open(photo));
  Object.assign($("input", made), { ariaLabel: `Select ${fileName(photo)}`, checked: selected.has(photo.id), onclick: (event) => tick(photo, event) });
  if (result.subject) wireVerdict(made, photo, result.subject);
  else $(".quick", made).remove();
  return made;
}

function tick(photo, { shiftKey }) {
  const ends = [photo, shiftKey && result.ids.has(lastTicked?.id) ? lastTicked : photo].map((one) => result.photos.findIndex(({ id }) => id === one.id));
  select(result.photos.slice(Math.min(...ends), Math.max(...ends) + 1).map(({ id }) => id), !selected.has(photo.id));
  lastTicked = photo;
}

const tileOf = (id) => $(`[data-id="${id}"]`, grid);

function open(first) {
  view(first, result.photos, (photo) => {
    history.replaceState(null, "", address(result.asked, photo.id));
    result.opened = photo.id;
    if (result.photos.length - result.photos.indexOf(photo) < 10) telling(loadMore)();
  });
}

// New results would move the photos under the user's hand, so they come by themselves only at the top of a quiet page.
// After a change of model, the same number of photos may be other ones.
async function offerNews(label, hasChanged = false) {
  if (!result) return;
  const { total } = await api("GET", `photos?${new URLSearchParams({ ...result.asked, limit: 1 })}`).catch(() => result);
  const isQuiet = !scrollY && !viewer.open && !selected.size && !grid.matches(":hover, :focus-within");
  if (!result.total || (isQuiet && (hasChanged || (total !== result.total && result.total < 100)))) await search(result.asked);
  else if (hasChanged || total !== result.total) Object.assign($("#more-photos"), { hidden: false, textContent: `${label}: show ${counted(total, "photo")}` });
}

const nearEnd = new IntersectionObserver(telling(([{ isIntersecting }]) => isIntersecting && loadMore()), { rootMargin: "1500px" });
const submit = telling(() => goTo({ q: form.elements.q.value.trim(), sort: form.elements.sort.value }));
form.addEventListener("submit", submit);
form.elements.sort.onchange = submit;
completeTags(form.elements.q, submit);
moveByArrows(grid, ".open");
addEventListener("popstate", telling(restore));
$("#weaker").onclick = telling(showWeaker);
$("#more-photos").onclick = telling(() => search(result.asked));
$("#select-all").onclick = telling(async () => select((await api("GET", `photo-ids?${new URLSearchParams(result.asked)}`)).ids, true));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/library?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const q = new URL(link.href).searchParams.get("q");
  telling(() => goTo({ q, sort: q.startsWith("like:") ? "best" : result.asked.sort }))();
});
viewer.addEventListener("close", () => {
  if (viewer.open) return;
  history.replaceState(null, "", address(inAddress()));
  tileOf(result.opened)?.querySelector(".open").focus();
});
// Both shift the result, so the next page starts from the top again, and passes over what is shown.
for (const kind of ["answered", "learned"]) events.addEventListener(kind, () => result?.next && (result.next = 0));
events.addEventListener("answered", telling(async ({ detail }) => {
  if (detail.length > 20) return search(result.asked);
  for (const photo of result.photos.filter(({ id }) => detail.includes(id))) {
    Object.assign(photo, await api("GET", `photos/${photo.id}`));
    if (result.subject && tileOf(photo.id)) wireVerdict(tileOf(photo.id), photo, result.subject);
  }
}));
events.addEventListener("learned", telling(() => offerNews("It has learned")));

telling(async () => {
  await restore();
  await watchIndexing(() => offerNews("New photos"), () => offerNews("The new tagger is ready", true).then(loadTags));
  await loadTags();
})();
