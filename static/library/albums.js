// Albums: their list at the side, an album's own heading, and the dialogs that fill one.

import { $, api, ask, counted, element, events, fileName, pictureOf, replaceIfChanged, searchFor, tell, telling } from "./common.js";

let albums = [];
let lastQuery = "";
let lastUsed = "";

export async function listAlbums(query = lastQuery) {
  lastQuery = query;
  const listed = await api("GET", "albums");
  albums = listed.albums;
  const link = (name, to, count, cover) => element("a", { href: searchFor(to), ariaCurrent: to === lastQuery ? "page" : null },
    ...(cover ? [element("img", { src: pictureOf(cover, "thumbnail"), alt: "", loading: "lazy" })] : []),
    element("bdi", {}, name), element("span", {}, count?.toLocaleString("en") ?? ""));
  replaceIfChanged($("#albums"), [
    link("All photos", ""),
    link("Favourites", "is:favourite", listed.favourites),
    ...(albums.length ? [element("h2", {}, "Albums")] : []),
    ...albums.map((album) => link(album.name, album.query, album.photos, album.cover)),
  ]);
}

export const swapPick = (album, photo) => changeAlbum(album, { swap: photo.id }, () => `Swapped ${fileName(photo)} for the next best`);
export const takeOut = (album, ids) => changeAlbum(album, { remove: ids }, (photos) => `Took ${photos} out of ${album.name}`);

// `said` makes the message, from the count of the photos that were changed.
export async function changeAlbum(album, change, said) {
  const { undo } = await api("PATCH", `albums/${album.id}`, change);
  announce();
  if (change.remove && !undo.restore.length) throw new Error(`That is not in ${album.name}.`);
  if (said) tell(said(counted(undo.restore.length, "photo")), { undo: () => changeAlbum(album, undo).then(() => tell("Undone")) });
}

export async function addToAlbum(ids) {
  const dialog = $("#add-to-album");
  $("h2", dialog).textContent = `Add ${counted(ids.length, "photo")} to an album`;
  const first = albums.toSorted((one, other) => (other.name === lastUsed) - (one.name === lastUsed));
  $(".choices", dialog).replaceChildren(...first.map(({ name, photos }) =>
    element("button", { name: "chosen", value: name, formNoValidate: true }, element("bdi", {}, name), element("span", {}, photos.toLocaleString("en")))));
  return ask(dialog, async ({ name, chosen }) => {
    const filled = await api("POST", "albums", { name: chosen ?? name, add: ids });
    lastUsed = filled.album.name;
    const there = filled.added < ids.length ? `. It had ${ids.length - filled.added} already` : "";
    return () => report(filled, `Added ${counted(filled.added, "photo")} to ${lastUsed}${there}`);
  });
}

// `subject` is what to name a new album after. With `into`, it adds a few to that album.
export async function pickBest({ query, subject, into }, goTo) {
  const dialog = $("#pick");
  const [base, taken] = [subject ? `Best of ${subject}`.slice(0, 90) : "Best photos", new Set(albums.map(({ name }) => name.toLowerCase()))];
  let name = base;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${base} ${number}`;
  $("[name=album]", dialog).defaultValue = into ?? name;
  $("[name=n]", dialog).defaultValue = into ? 5 : 30;
  $("h2", dialog).textContent = into ? `Pick more from ${query || "all photos"}` : "Pick the best";
  $("datalist", dialog).replaceChildren(...albums.map((album) => element("option", { value: album.name })));
  await ask(dialog, async ({ n, album }) => {
    const picked = await api("POST", "pick", { q: query, n: Number(n), album });
    if (!picked.album) throw new Error("The search has no photo that this album has not had.");
    const count = picked.photos.length;
    const said = count < n ? `Picked ${counted(count, "photo")}. The search has no other different ones.` : `Picked ${counted(count, "photo")}`;
    return () => goTo(picked.album.query).then(() => report(picked, said));
  });
}

export function showAlbum({ album }, replaceSearch) {
  const head = $("#album");
  head.hidden = !album;
  if (!album) return;
  $("h2", head).textContent = album.name;
  $(".how", head).hidden = !album.photos;
  $(".can-swap", head).hidden = !album.picked.length;
  const gone = Object.entries(album.gone);
  $(".missing", head).hidden = !gone.length;
  $(".missing summary", head).textContent = `${counted(gone.length, "photo")} of this album cannot be found`;
  $(".missing ul", head).replaceChildren(...gone.slice(0, 100).map(([, path]) => element("li", {}, path)));
  $(".missing button", head).onclick = telling(() => takeOut(album, Object.keys(album.gone)));
  $(".rename", head).onclick = telling(() => {
    $("#rename input").defaultValue = album.name;
    return ask($("#rename"), async ({ name }) => {
      const renamed = await api("PATCH", `albums/${album.id}`, { name });
      return () => replaceSearch(renamed.album.query);
    });
  });
  $(".delete", head).onclick = telling(async () => {
    const { undo } = await api("DELETE", `albums/${album.id}`);
    await replaceSearch("");
    tell(`Deleted the album ${album.name}. Its photos stay.`, { undo: async () => replaceSearch((await api("POST", "albums", undo)).album.query).then(() => tell("Undone")) });
  });
}

function report({ album, undo, is_new: isNew }, said) {
  announce();
  tell(said, {
    undo: async () => {
      await (isNew ? api("DELETE", `albums/${album.id}`) : api("PATCH", `albums/${album.id}`, undo));
      announce(isNew && album.id);
      tell("Undone");
    },
  });
}

const announce = (deleted) => events.dispatchEvent(new CustomEvent("album", { detail: { deleted } }));
