// The large view of one photo, with its tags. It is an entry of the history, so Back closes it.

import { answerByName, wireVerdict } from "./answers.js";
import { $, api, element, events, fileName, fromTemplate, pictureOf, searchFor, telling } from "./common.js";
import { dateOf } from "./dates.js";
import { wireHeart } from "./favourites.js";
import { onSwipe } from "./swipe.js";
import { tick, ticks } from "./ticks.js";

export const viewer = $("#viewer");
export const photoInAddress = () => new URLSearchParams(location.search).get("photo");
let shown, list, index;

// `photos` has a `count`, gives the photo `at` an index, and may have `onClose`, which gets the last index, and
// `actions`, which gives further buttons for a photo and its index: their work, by their labels.
export async function view(photos, at) {
  [list, index] = [photos, at];
  const photo = await photos.at(at);
  if (list !== photos || index !== at) return;
  if (!photo) throw new Error("That photo is not in the library any more.");
  const [address, isOpening] = [addressWith(photo.id), !photoInAddress()];
  history[isOpening ? "pushState" : "replaceState"](isOpening ? { ...history.state, isViewer: true } : history.state, "", address);
  // The thumbnail shows at once, and stays where the photo's drive is unplugged.
  Object.assign($(".small", viewer), { src: pictureOf(photo.id, "thumbnail"), alt: fileName(photo) });
  Object.assign($(".large", viewer), { hidden: true, src: pictureOf(photo.id, "large") });
  $(".previous", viewer).hidden = !index;
  $(".next", viewer).hidden = index + 1 >= list.count;
  describe(photo);
  if (!viewer.open) viewer.showModal();
}

function addressWith(id) {
  const parameters = new URLSearchParams(location.search);
  if (id) parameters.set("photo", id);
  else parameters.delete("photo");
  return `${location.pathname}?${parameters}`.replace(/\?$/, "");
}

const go = telling((step) => index + step >= 0 && index + step < list.count && view(list, index + step));

function describe(photo) {
  shown = photo;
  const link = (text, query) => text && element("a", { href: searchFor(query) }, text);
  const folder = photo.path.slice(0, -fileName(photo).length - 1);
  const megapixels = ((photo.width * photo.height) / 1e6).toLocaleString("en", { maximumSignificantDigits: 2 });
  const facts = {
    Date: [dateOf(photo)],
    Place: [link(photo.place, `place:${quoted(photo.place ?? "")}`)],
    Size: [photo.width && `${photo.width} × ${photo.height}, ${megapixels} MP`],
    Camera: [photo.camera],
    Stars: [photo.rating > 0 ? link("★".repeat(photo.rating), `rating:${photo.rating}`) : photo.rating && "Rejected"],
    Albums: photo.albums.map((name) => link(name, `album:${quoted(name)}`)),
    Folder: [link(folder, `folder:"${folder.replace(/["“”„]/g, "\\$&")}"`)],
    Copies: photo.copies,
  };
  $("h2", viewer).textContent = fileName(photo);
  $(".caption", viewer).textContent = [...new Set([photo.title, photo.caption])].filter(Boolean).join("\n");
  $(".facts", viewer).replaceChildren(...Object.entries(facts).filter(([, values]) => values[0]).flatMap(([name, values]) =>
    [element("dt", {}, name), ...values.map((value) => element("dd", {}, value))]));
  $(".like", viewer).href = searchFor(`like:${photo.id}`);
  $(".original", viewer).href = pictureOf(photo.id, "original");
  $(".unread", viewer).hidden = true;
  const actions = Object.entries(list.actions?.(photo, index) ?? {}).filter(([, work]) => work);
  const place = $(".actions-here", viewer);
  if (place.textContent !== actions.map(([label]) => label).join("")) place.replaceChildren(...actions.map(([label]) => element("button", { className: "button" }, label)));
  actions.forEach(([, work], at) => (place.children[at].onclick = telling(work)));
  wireHeart($(".heart", viewer), photo);
  showTick();
  $(".verdicts", viewer).replaceChildren();
  showTags(photo);
}

function showTick() {
  $(".tick input", viewer).checked = ticks.has(shown?.id);
}

// A row keeps its place for as long as the photo is shown, also if its tag has gone, so that a second click meets it.
function showTags(photo) {
  const rows = $(".verdicts", viewer);
  const tags = new Map([...photo.tags, ...photo.rejected.map((name) => ({ name, source: "rejected" }))].map((tag) => [tag.name, tag]));
  const listed = new Set([...rows.children].map((row) => $("a", row).textContent));
  for (const name of [...new Set([photo.subject, ...tags.keys()])].filter((one) => one && !listed.has(one))) {
    Object.assign($("a", rows.appendChild(fromTemplate("#verdict"))), { textContent: name, href: searchFor(spelling(name)) });
  }
  for (const row of rows.children) {
    const name = $("a", row).textContent;
    const { score, source } = tags.get(name) ?? { source: "absent" };
    row.className = source;
    $(".source", row).textContent = { model: `${Math.round(100 * score)}%`, keyword: "keyword" }[source] ?? "";
    wireVerdict(row, photo, name);
  }
}

const quoted = (text) => `"${text.replace(/["“”„\\]/g, "\\$&")}"`;
const spelling = (name) => (/^(?!(or|and|not)$)\p{L}+$/iu.test(name) ? name : `tag:${quoted(name)}`);

$(".large", viewer).onload = async ({ target }) => {
  target.hidden = false;
  const next = index + 1 < list.count && (await Promise.resolve(list.at(index + 1)).catch(() => null));
  if (next) new Image().src = pictureOf(next.id, "large");
};
$(".large", viewer).onerror = ({ target }) => {
  const failed = target.src; // the server may still be busy with the photos that were leafed past
  if (!failed.includes("?")) setTimeout(() => target.src === failed && (target.src = `${failed}?again`), 1000);
  else $(".unread", viewer).hidden = false;
};
$(".previous", viewer).onclick = () => go(-1);
$(".next", viewer).onclick = () => go(1);
$(".tick input", viewer).onchange = ({ target }) => tick([shown.id], target.checked);
$(".add-tag", viewer).onsubmit = telling(async ({ target }) => {
  if ((await answerByName(target.elements.tag.value, "yes", [shown.id])) !== false) target.reset();
});
onSwipe($(".stage", viewer), go);
document.addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
  const isTyping = target.matches("input:not([type=checkbox])");
  if (viewer.open && !altKey && !metaKey && !isTyping && key.match(/Arrow(Left|Right)/)) go(key === "ArrowLeft" ? -1 : 1);
});
viewer.addEventListener("close", () => {
  if (viewer.open) return;
  const [closed, last] = [list, index];
  list = { count: 0 }; // a photo that is still on its way must not open it again
  $("main").append($("#toast"));
  if (photoInAddress() && history.state?.isViewer) history.back();
  else if (photoInAddress()) history.replaceState(history.state, "", addressWith(null));
  closed.onClose?.(last);
});
events.addEventListener("ticked", showTick);
events.addEventListener("answered", telling(async ({ detail }) => {
  const { id } = shown ?? {};
  if (!viewer.open || !detail.includes(id)) return;
  const photo = await api("GET", `photos/${id}`);
  if (id === shown.id) showTags(Object.assign(shown, photo));
}));
