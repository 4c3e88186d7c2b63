// Hearts.

import { api, counted, events, tell, telling } from "./common.js";

export async function setFavourites(ids, isOn) {
  const undo = await save({ [isOn ? "add" : "remove"]: ids });
  if (ids.length > 1) tell(`${counted(ids.length, "photo")}: ${isOn ? "added to" : "taken out of"} your favourites`, { undo: () => save(undo).then(() => tell("Undone")) });
}

async function save(change) {
  const { undo } = await api("POST", "favourites", change);
  events.dispatchEvent(new CustomEvent("changed", { detail: Object.values(change).flat() }));
  return undo;
}

// It shows the new state at once, so that a quick second click takes the first back.
export function wireHeart(button, photo) {
  button.ariaPressed = photo.favourite;
  button.onclick = telling(async () => {
    button.ariaPressed = photo.favourite = !photo.favourite;
    await setFavourites([photo.id], photo.favourite).catch((error) => {
      button.ariaPressed = photo.favourite = !photo.favourite;
      throw error;
    });
  });
}
