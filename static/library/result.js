// A search's result as the grid shows it: with its open stacks, and perhaps its weaker matches.

import { api } from "./common.js";

const NOTHING = { total: 0, numbers: [], shapes: [], stacks: {}, sections: [], trips: [], counts: [], facets: [], tags: [], interpretation: [] };

export const parametersOf = (asked) => new URLSearchParams(Object.entries(asked).filter(([, value]) => value));

// A search that the server refuses is a result too, with an `error`.
export async function fetchResult(asked, withWeaker) {
  const grid = (more) => api("GET", `grid?${parametersOf({ ...asked, ...more })}`);
  try {
    const [found, weaker] = await Promise.all([grid(), withWeaker && grid({ weaker: 1, sort: "best" })]);
    return { ...found, asked, weaker };
  } catch (error) {
    return { ...NOTHING, asked, error };
  }
}

// The tiles, where `opened` has the numbers of the stacks' tops.
export function tilesOf(result, opened) {
  const tiles = { numbers: [], shapes: [], stacks: new Map(), topOf: new Map(), sections: [], trips: [], isRoomy: result.sort === "album" };
  for (const part of [result, result.weaker].filter(Boolean)) {
    if (part !== result) tiles.sections.push({ start: tiles.numbers.length, title: "Weaker matches" });
    const starts = [];
    part.numbers.forEach((top, at) => {
      starts.push(tiles.numbers.length);
      const others = part.stacks[top];
      if (others) tiles.stacks.set(top, others.numbers);
      tiles.numbers.push(top);
      tiles.shapes.push(part.shapes[at]);
      if (!others || !opened.includes(top)) return;
      tiles.numbers.push(...others.numbers);
      tiles.shapes.push(...others.shapes);
      for (const number of [top, ...others.numbers]) tiles.topOf.set(number, top);
    });
    starts.push(tiles.numbers.length);
    for (const kind of ["sections", "trips"]) tiles[kind].push(...part[kind].map((span) => ({ ...span, start: starts[span.start], end: starts[span.end] })));
  }
  return tiles;
}
