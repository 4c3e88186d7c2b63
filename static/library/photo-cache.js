// The photos of a grid, by their numbers. They are fetched as they come into sight.

import { api } from "./common.js";

const AT_ONCE = 300;
const MAX_KEPT = 20000;
const known = new Map(); // null for a photo that has left the library
const fresh = new Set();
let generation = 0;

export const photoOf = (number) => known.get(number);
export const isFresh = (number) => fresh.has(number);

// What is known stays in use until it has been fetched again.
export function outdatePhotos() {
  generation++;
  fresh.clear();
}

export async function loadPhotos(numbers) {
  if (known.size > MAX_KEPT) {
    known.clear();
    fresh.clear();
  }
  const wanted = numbers.filter((number) => !fresh.has(number));
  for (let start = 0; start < wanted.length; start += AT_ONCE) {
    const [some, asOf] = [wanted.slice(start, start + AT_ONCE), generation];
    const { photos } = await api("GET", `tiles?numbers=${some}`);
    for (const number of some) {
      if (asOf !== generation && fresh.has(number)) continue;
      known.set(number, photos[number] ?? null);
      if (asOf === generation) fresh.add(number);
    }
  }
  return numbers.map(photoOf);
}
