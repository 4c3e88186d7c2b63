// The tiles of the library page: what each shows, and what its controls do.

import { wireAlbumControls } from "./album-order.js";
import { wireVerdict } from "./answers.js";
import { $, counted, fileName, fromTemplate, pictureOf, telling } from "./common.js";
import { wireHeart } from "./favourites.js";
import { isFresh, loadPhotos, photoOf } from "./photo-cache.js";
import { tick, ticks } from "./ticks.js";

const MAX_STACK_AHEAD = 30; // of a stack's photos are fetched with its top, to count their ticks

// `page` has the `result`, its `tiles` and the `grid`, and can `open` a photo and `toggleStack`.
export function tileMaker(page) {
  let lastTicked = null;
  let isLoading = false;
  const stackOf = (number) => (page.tiles.topOf.has(number) ? [] : (page.tiles.stacks.get(number) ?? []));
  const withStack = (number) => [number, ...stackOf(number).slice(0, MAX_STACK_AHEAD)];

  function makeTile(number) {
    const tile = Object.assign(fromTemplate("#tile"), { number });
    $(".open", tile).onclick = telling(() => page.open(tile.index));
    $(".stack", tile).onclick = () => page.toggleStack(number, tile.index);
    $("input", tile).onclick = telling(({ shiftKey, target }) => tickTo(tile, target.checked, shiftKey));
    return tile;
  }

  // A tick takes the top of a stack alone. Taking it away clears the whole stack, since the rest are out of sight.
  async function tickTo(tile, isOn, isRange) {
    const from = isRange ? page.tiles.numbers.indexOf(lastTicked) : -1;
    const ends = [from < 0 ? tile.index : from, tile.index];
    const numbers = page.tiles.numbers.slice(Math.min(...ends), Math.max(...ends) + 1).flatMap((number) => [number, ...(isOn ? [] : stackOf(number))]);
    lastTicked = tile.number;
    const photos = numbers.every(photoOf) ? numbers.map(photoOf) : await loadPhotos(numbers);
    tick(photos.filter(Boolean).map(({ id }) => id), isOn);
  }

  function fill(tile) {
    const photo = photoOf(tile.number);
    tile.classList.toggle("gone", photo === null);
    if (!photo) return;
    if (tile.photo !== photo || tile.tiles !== page.tiles) describe(tile, photo);
    $("input", tile).checked = ticks.has(photo.id);
    const size = 1 + (page.tiles.stacks.get(tile.number)?.length ?? 0);
    const ticked = size > 1 ? withStack(tile.number).filter((number) => ticks.has(photoOf(number)?.id)).length : 0;
    const text = ticked > ticks.has(photo.id) && ticked <= MAX_STACK_AHEAD ? `✓ ${ticked} of ${size}` : `${size}`;
    if ($(".stack", tile).textContent !== text) $(".stack", tile).textContent = text;
  }

  function describe(tile, photo) {
    const [name, others, { tags }] = [fileName(photo), page.tiles.stacks.get(tile.number), page.result];
    if (tile.dataset.id !== photo.id) $("img", tile).src = pictureOf(photo.id, "thumbnail");
    Object.assign(tile, { photo, tiles: page.tiles });
    tile.dataset.id = photo.id;
    tile.classList.toggle("in-stack", page.tiles.topOf.has(tile.number));
    $(".open", tile).ariaLabel = name;
    $("input", tile).ariaLabel = `Select ${name}`;
    Object.assign($(".stars", tile), { hidden: photo.rating < 1, textContent: `★ ${photo.rating}`, title: counted(photo.rating, "star") });
    const label = others && `${1 + others.length} similar photos`;
    Object.assign($(".stack", tile), { hidden: !others, ariaLabel: label, title: label, ariaExpanded: page.tiles.topOf.has(tile.number) });
    wireHeart($(".heart", tile), photo);
    wireAlbumControls(tile, page);
    $(".quick", tile).hidden = tags.length !== 1 || Boolean(page.result.album);
    if (tags.length === 1) wireVerdict($(".quick", tile), photo, tags[0]);
  }

  // One request at a time, for what is in sight by then, so that dragging the scrollbar asks for little.
  async function onRender(tiles) {
    tiles.forEach(fill);
    const wanted = tiles.flatMap(({ number }) => withStack(number)).filter((number) => !isFresh(number));
    if (isLoading || !wanted.length) return;
    isLoading = true;
    await loadPhotos(wanted).catch(() => new Promise((resolve) => setTimeout(resolve, 2000)));
    isLoading = false;
    page.grid.render();
  }

  return { makeTile, onRender };
}
