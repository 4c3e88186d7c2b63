// The ticked photos. The browser keeps them, so they outlast a search, a reload and a visit to another page.

import { $, events, tell } from "./common.js";

const KEY = `ticks ${$("[data-library]")?.dataset.library}`;
const stored = () => localStorage.getItem(KEY)?.split(",").filter(Boolean) ?? [];

export const ticks = new Set(stored());

export function tick(ids, isOn) {
  for (const id of ids) ticks[isOn ? "add" : "delete"](id);
  try {
    localStorage.setItem(KEY, [...ticks].join());
  } catch {
    localStorage.removeItem(KEY);
    tell("The browser cannot keep so many ticks through a reload. An album can.");
  }
  events.dispatchEvent(new Event("ticked"));
}

function readAgain() {
  ticks.clear();
  for (const id of stored()) ticks.add(id);
  events.dispatchEvent(new Event("ticked"));
}

addEventListener("storage", ({ key }) => key === KEY && readAgain()); // from another tab
addEventListener("pageshow", ({ persisted }) => persisted && readAgain());
