// The list of years and trips above the grid. It shows where the screen is, and goes where it is told.

import { $, element } from "./common.js";
import { spanOf } from "./dates.js";

const select = $("#jump");
let places = [];

export function showJumps(sections, trips, onChoice) {
  const yearOf = ({ first }) => first?.slice(0, 4) ?? "No date";
  const years = sections.filter((section, at) => section.precision !== undefined && (!at || yearOf(section) !== yearOf(sections[at - 1])));
  const found = [
    ...years.map((section) => ({ start: section.start, end: Infinity, label: yearOf(section) })),
    ...trips.map((trip) => ({ ...trip, label: `\u2003${trip.name}, ${spanOf({ ...trip, precision: "month" })}` })),
  ].sort((one, other) => one.start - other.start);
  // While it is open, the same options must stay the same nodes.
  if (`${found.map(({ label }) => label)}` !== `${places.map(({ label }) => label)}`) select.replaceChildren(...found.map(({ label }) => element("option", {}, label)));
  places = found;
  select.hidden = places.length < 2;
  select.onchange = () => {
    const chosen = select.selectedIndex;
    onChoice(places[chosen].start);
    chosenAt = scrollY;
    select.selectedIndex = chosen;
  };
}

let chosenAt = null; // a choice stays shown until the page is scrolled: the last rows never reach the top

export function showPlace(index) {
  if (scrollY !== chosenAt) select.selectedIndex = places.findLastIndex(({ start, end }) => start <= index && index < end);
}
