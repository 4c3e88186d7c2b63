// The large view of one photo, with its tags. Arrow keys go through the list that it was opened from.

import { answer, events, wireVerdict } from "./answers.js";
import { $, api, fileName, fromTemplate, pictureOf, searchFor, telling } from "./common.js";

export const viewer = $("#viewer");
const DATE_STYLES = {
  year: { year: "numeric" },
  month: { year: "numeric", month: "long" },
  day: { dateStyle: "long" },
  time: { dateStyle: "long", timeStyle: "short" },
};
let shown, list, onShow;

export function view(photo, photos, whenShown = () => {}) {
  [shown, list, onShow] = [photo, photos, whenShown];
  // The thumbnail shows at once, and stays where the photo's drive is unplugged.
  Object.assign($(".small", viewer), { src: pictureOf(photo.id, "thumbnail"), alt: fileName(photo) });
  Object.assign($(".large", viewer), { hidden: true, src: pictureOf(photo.id, "large") });
  $("h2", viewer).textContent = fileName(photo);
  $(".when", viewer).textContent = photo.taken ? new Date(photo.taken).toLocaleString([], DATE_STYLES[photo.precision]) : "No date";
  const place = $(".place", viewer);
  Object.assign(place, { hidden: !photo.place, textContent: photo.place, href: searchFor(`place:${quoted(photo.place ?? "")}`) });
  $(".caption", viewer).textContent = [...new Set([photo.title, photo.caption, "★".repeat(Math.max(0, photo.rating))])].filter(Boolean).join("\n");
  const facts = [photo.camera, photo.width && `${photo.width} × ${photo.height}`].filter(Boolean).join(", ");
  $(".where", viewer).textContent = [facts, photo.path, ...photo.copies].filter(Boolean).join("\n");
  $(".like", viewer).href = searchFor(`like:${photo.id}`);
  $(".original", viewer).href = pictureOf(photo.id, "original");
  $(".previous", viewer).hidden = !neighbour(-1);
  $(".next", viewer).hidden = !neighbour(1);
  showTags(photo);
  if (!viewer.open) viewer.showModal();
  onShow(photo);
}

const neighbour = (step) => list.includes(shown) && list[list.indexOf(shown) + step];
const go = (step) => neighbour(step) && view(neighbour(step), list, onShow);

function showTags(photo) {
  const focused = document.activeElement.ariaLabel;
  const rejected = photo.rejected.map((name) => ({ name, source: "rejected" }));
  const rows = [...photo.tags, ...rejected].map(({ name, score, source }) => {
    const row = fromTemplate("#verdict");
    row.className = source;
    Object.assign($("a", row), { textContent: name, href: searchFor(spelling(name)) });
    $(".source", row).textContent = { model: `${Math.round(100 * score)}%`, keyword: "keyword" }[source] ?? "";
    wireVerdict(row, photo, name);
    return row;
  });
  $(".verdicts", viewer).replaceChildren(...rows);
  [...viewer.querySelectorAll(".verdicts button")].find((button) => button.ariaLabel === focused)?.focus();
}

const quoted = (text) => `"${text.replace(/["“”„\\]/g, "\\$&")}"`;
const spelling = (name) => (/^(?!(or|and|not)$)\p{L}+$/iu.test(name) ? name : `tag:${quoted(name)}`);

$(".large", viewer).onload = ({ target }) => (target.hidden = false);
$(".large", viewer).onerror = ({ target }) => {
  const failed = target.src; // the server may still be busy with the photos that were leafed past
  if (!failed.includes("?")) setTimeout(() => target.src === failed && (target.src = `${failed}?again`), 1000);
};
$(".previous", viewer).onclick = () => go(-1);
$(".next", viewer).onclick = () => go(1);
$(".add-tag", viewer).onsubmit = telling(async ({ target }) => {
  await answer(target.elements.tag.value, "yes", [shown.id]);
  target.reset();
});
document.addEventListener("keydown", ({ key, target, altKey }) => {
  if (viewer.open && !altKey && !target.matches("input") && key.match(/Arrow(Left|Right)/)) go(key === "ArrowLeft" ? -1 : 1);
});
viewer.addEventListener("close", () => $("main").append($("#toast")));
events.addEventListener("answered", telling(async ({ detail }) => {
  const photo = shown;
  if (!viewer.open || !detail.includes(photo.id)) return;
  Object.assign(photo, await api("GET", `photos/${photo.id}`));
  if (photo === shown) showTags(photo);
}));
