// The controls on an album's tiles: moving a photo by button or by dragging, swapping a pick, and taking one out.

import { changeAlbum, swapPick, takeOut } from "./albums.js";
import { $, telling } from "./common.js";
import { loadPhotos } from "./photo-cache.js";
import { ticks } from "./ticks.js";

const MIN_PRINT_PIXELS = 1e6; // about a postcard at 240 dots per inch
let dragged = null; // a tile

export function wireAlbumControls(tile, page) {
  const { album, sort } = page.result;
  const [{ id, width, height }, canMove] = [tile.photo, sort === "album"];
  $(".in-album", tile).hidden = !album;
  $(".small-print", tile).hidden = !album || !(width && width * height < MIN_PRINT_PIXELS);
  tile.draggable = canMove;
  if (!album) return;

  async function moveBefore(index, ids) {
    const [next] = index in page.tiles.numbers ? await loadPhotos([page.tiles.numbers[index]]) : [];
    await changeAlbum(album, { move: ids, before: next?.id }, () => "Moved");
  }

  const wire = (selector, hidden, work) => Object.assign($(selector, tile), { hidden, onclick: telling(work) });
  wire(".earlier", !canMove, () => tile.index && moveBefore(tile.index - 1, [id]));
  wire(".later", !canMove, () => moveBefore(tile.index + 2, [id]));
  wire(".swap", !album.picked.includes(tile.number), () => swapPick(album, tile.photo));
  wire(".take-out", false, () => takeOut(album, [id]));

  const isAfter = ({ clientX }) => clientX > tile.getBoundingClientRect().left + tile.clientWidth / 2;
  tile.ondragstart = ({ dataTransfer }) => {
    dragged = tile;
    dataTransfer.effectAllowed = "move";
    dataTransfer.setData("application/x-tagwell-photo", id); // Safari drags nothing that has no data
  };
  tile.ondragend = () => (dragged = null);
  tile.ondragleave = () => delete tile.dataset.drop;
  tile.ondragover = (event) => {
    if (!dragged || dragged === tile) return;
    event.preventDefault();
    tile.dataset.drop = isAfter(event) ? "after" : "before";
  };
  // A ticked photo takes the album's other ticked ones along.
  tile.ondrop = telling(async (event) => {
    event.preventDefault();
    delete tile.dataset.drop;
    const [index, { photo }] = [tile.index + isAfter(event), dragged];
    const photos = ticks.has(photo.id) ? (await loadPhotos(page.tiles.numbers)).filter((one) => ticks.has(one?.id)) : [photo];
    await moveBefore(index, photos.map((one) => one.id));
  });
}
