// The library page. The address holds the search, and each entry of the history remembers how it was left.

import { addToAlbum, listAlbums, pickBest, showAlbum, swapPick, takeOut } from "./albums.js";
import { $, api, counted, element, events, loadTags, telling } from "./common.js";
import { completeTags } from "./completion.js";
import { spanOf } from "./dates.js";
import { Grid } from "./grid.js";
import { followLibrary } from "./indexing.js";
import { showJumps, showPlace } from "./jump.js";
import { loadPhotos, outdatePhotos } from "./photo-cache.js";
import { fetchResult, parametersOf, tilesOf } from "./result.js";
import { warnOfMissing, wireSelection } from "./selection.js";
import { showSummary, wasPicked } from "./summary.js";
import { tick } from "./ticks.js";
import { tileMaker } from "./tiles.js";
import { photoInAddress, view, viewer } from "./viewer.js";

const LIKE = /\blike:[0-9a-f]{32}\b[\s,]*/i; // its chip stands for it, so the box leaves it out
const QUIET = 3000; // milliseconds after a touch or a key
const form = $("#search");
const page = { result: null, tiles: null, open, toggleStack };
const { makeTile, onRender } = tileMaker(page);
const grid = (page.grid = new Grid($("#grid"), {
  makeTile,
  makeHeading: (section) => element("li", { className: "divider" }, element("h2", {}, section.title ?? spanOf(section)), element("span", {}, section.name ?? "")),
  onRender(tiles) {
    onRender(tiles);
    showPlace(grid.inSight()[0]);
    if (left && !grid.list.ariaBusy) remember({ anchor: grid.anchor() });
  },
}));
let left = null; // how this entry of the history was left: its `key`, `anchor`, `opened` stacks, and `weaker`
let turn = 0;
let news = null; // a newer result, which waits because it would move the photos under the user's hand
let isAwaited = false; // the user has made a change, and waits to see it
let lastUsed = -QUIET;

function inAddress() {
  const parameters = new URLSearchParams(location.search);
  return { q: parameters.get("q") ?? "", sort: parameters.get("sort") ?? "" };
}

function remember(changes) {
  sessionStorage.setItem(left.key, JSON.stringify(Object.assign(left, changes)));
}

function goTo(asked, method = "pushState") {
  const address = `/library?${parametersOf(asked)}`.replace(/\?$/, "");
  history[address === location.pathname + location.search ? "replaceState" : method](null, "", address);
  return restore();
}

async function restore() {
  if (!history.state?.key) history.replaceState({ ...history.state, key: `view ${Math.random()}` }, "");
  const [{ key }, asked, id] = [history.state, inAddress(), photoInAddress()];
  if (key !== left?.key) {
    left = { key, opened: [], ...JSON.parse(sessionStorage.getItem(key)) };
    if (form.elements.q.value.trim() !== inBox(asked.q)) form.elements.q.value = inBox(asked.q);
    const searching = search(asked); // first, or closing the large view would note the old place in the new entry
    if (!id) viewer.close();
    if (!(await searching)) return;
  }
  if (id) await openById(id);
  else viewer.close();
}

const inBox = (query) => query.replace(LIKE, "").trim();

async function search(asked) {
  const mine = ++turn;
  const slow = setTimeout(() => mine === turn && ($("#total").textContent = "Searching…"), 250);
  grid.list.ariaBusy = true;
  const [result] = await Promise.all([fetchResult(asked, left.weaker), listAlbums(asked.q).catch(() => {})]);
  clearTimeout(slow);
  if (mine !== turn) return false;
  outdatePhotos();
  grid.clear();
  scrollTo(0, 0);
  show(result, left.anchor);
  grid.list.ariaBusy = null;
  return true;
}

function show(result, anchor = grid.anchor()) {
  [page.result, page.tiles, news] = [result, tilesOf(result, left.opened), null];
  $("#more-photos").hidden = true;
  showSummary(result);
  showAlbum(result, (q) => goTo({ q }, "replaceState"));
  showJumps(page.tiles.sections, page.tiles.trips, (index) => grid.jumpTo(index));
  grid.show(page.tiles, anchor);
}

function toggleStack(top, index) {
  remember({ opened: left.opened.includes(top) ? left.opened.filter((one) => one !== top) : [...left.opened, top] });
  show(page.result, grid.anchor(index));
}

// The list that the large view goes through.
function listOf({ numbers }) {
  const { album } = page.result;
  const thenShow = (index, work) => async () => {
    await work();
    await refresh(true);
    await (page.tiles.numbers.length ? open(Math.min(index, page.tiles.numbers.length - 1)) : viewer.close());
  };
  return {
    actions: (photo, index) => ({
      "Swap": album?.picked.includes(numbers[index]) && thenShow(index, () => swapPick(album, photo)),
      "Take out": album && thenShow(index, () => takeOut(album, [photo.id])),
      "Add to album": !album && (() => addToAlbum([photo.id])),
    }),
    count: numbers.length,
    at: async (index) => (await loadPhotos(numbers.slice(index, index + 1)))[0],
    onClose: (index) => grid.focus(grid.numbers.indexOf(numbers[index])),
  };
}

function open(index) {
  return view(listOf(page.tiles), index);
}

async function openById(id) {
  const photo = await api("GET", `photos/${encodeURIComponent(id)}`).catch((error) => {
    history.replaceState(history.state, "", `/library?${parametersOf(inAddress())}`);
    throw error;
  });
  const top = [...page.tiles.stacks].find(([, others]) => others.includes(photo.number))?.[0];
  if (top && !left.opened.includes(top)) toggleStack(top);
  const index = page.tiles.numbers.indexOf(photo.number);
  if (id === photoInAddress()) await (index < 0 ? view({ count: 1, at: () => photo }, 0) : open(index));
}

// The user's own change to an album shows at once. Any other waits for a moment when it is not in the way.
async function refresh(isAtOnce = false) {
  if (!page.result || grid.list.ariaBusy) return;
  const mine = ++turn;
  isAwaited ||= isAtOnce;
  outdatePhotos();
  grid.render();
  const [result] = await Promise.all([fetchResult(page.result.asked, left.weaker), listAlbums().catch(() => {})]);
  const isAway = result.error && !result.error.status && !page.result.error;
  if (isAway || (mine !== turn && !(isAtOnce && isAwaited && result.asked === page.result.asked))) return;
  news = result;
  if (isAwaited) show(news);
  else offerNews();
  if (mine === turn) isAwaited = false;
}

function offerNews() {
  if (!news) return;
  const [from, to] = grid.inSight();
  const { numbers } = tilesOf(news, left.opened);
  const start = scrollY ? numbers.indexOf(grid.numbers[from]) : 0;
  const looksSame = start >= 0 && grid.numbers.slice(from, to).every((number, step) => number === numbers[start + step]);
  const isInUse = $("dialog[open]") || performance.now() - lastUsed < QUIET || (matchMedia("(hover)").matches && $(".tile:hover"));
  if (looksSame || !(isInUse || (scrollY && news.sort === "best"))) show(news);
  else Object.assign($("#more-photos"), { hidden: false, textContent: `This has changed: show ${counted(news.total, "photo")}` });
}

function submit(sort) {
  const [typed, { q }] = [form.elements.q.value.trim(), inAddress()];
  return goTo({ q: typed === inBox(q) ? q : typed, sort: sort === "album" ? "" : sort });
}

// An order that was chosen lasts from search to search, but an album and a likeness have their own.
const sortFor = (query) => (/^(like|album):/i.test(query) ? "" : inAddress().sort);

history.scrollRestoration = "manual";
const submitWords = telling(() => submit(sortFor(form.elements.q.value)));
form.addEventListener("submit", submitWords);
form.elements.sort.onchange = telling(({ target }) => submit(target.value));
completeTags(form.elements.q, submitWords);
wireSelection(page);
addEventListener("popstate", telling(restore));
for (const kind of ["keydown", "pointerdown", "wheel"]) grid.list.addEventListener(kind, () => (lastUsed = performance.now()), { passive: true });
document.addEventListener("keydown", (event) => {
  if (event.target !== document.body || event.altKey || event.metaKey || !/^Arrow(Left|Right)$/.test(event.key)) return;
  if (!$("dialog[open]")) grid.focus();
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/library?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const q = new URL(link.href).searchParams.get("q");
  telling(() => goTo({ q, sort: link.closest("#albums") ? "" : sortFor(q) }))();
});
$("#skip").onclick = (event) => {
  event.preventDefault();
  grid.focus();
};
$("#more-photos").onclick = () => show(news);
$("#weaker").onclick = telling(async () => {
  const first = grid.numbers.length;
  remember({ weaker: true });
  await refresh(true);
  grid.focus(first);
});
const allIds = async () => (await api("GET", `photo-ids?${parametersOf(page.result.asked)}`)).ids;
$("#select-all").onclick = telling(async () => tick(await allIds(), true));
$("#download-all").onclick = telling(async () => warnOfMissing([...(await allIds()), ...Object.keys(page.result.album?.gone ?? {})]));
$("#pick-best").onclick = telling(() => {
  const { asked, album } = page.result;
  const subject = album?.name ?? inBox(asked.q).replace(/\b\w+:|"/g, "");
  return pickBest(wasPicked(page.result) ? { query: album.picked_from, into: album.name } : { query: asked.q, subject }, (q) => goTo({ q }));
});
events.addEventListener("ticked", () => grid.render());
events.addEventListener("album", telling(({ detail }) => (detail.deleted && detail.deleted === page.result.album?.id ? goTo({}, "replaceState") : refresh(true))));
events.addEventListener("changed", telling(() => refresh()));
events.addEventListener("learned", telling(() => refresh()));

telling(async () => {
  await followLibrary((hasChanged) => (hasChanged ? refresh() : offerNews()));
  await restore();
  await loadTags();
})();
