// How a search was read, as chips that can be removed or changed, and the ways to narrow it at the side.

import { $, element, replaceIfChanged, searchFor } from "./common.js";

const HEADINGS = { album: "Matches by album", person: "People", place: "Places", year: "Years", tag: "Tags", folder: "Folders" };
const FIRST_SHOWN = 8;

export function showReading(interpretation) {
  replaceIfChanged($("#reading"), interpretation.map(({ label, corrected, without, alternatives }) => element("li", {},
    element("span", { className: "chip" }, label, element("a", { href: searchFor(without), ariaLabel: `Remove ${label}`, title: "Remove" }, "✕")),
    corrected ? element("span", { className: "quiet" }, `for "${corrected}"`) : "",
    alternatives.length ? element("span", { className: "quiet" }, "Try instead:") : "",
    ...alternatives.map((other) => element("a", { className: "link", href: searchFor(other.query) }, other.label)))));
}

// `query` is the search so far. The comma keeps a tag from being read as part of a description.
export function showFacets(facets, query) {
  const before = /\bor\b/i.test(query) ? `(${query}) ` : query && `${query}, `;
  const link = (facet) => element("a", { href: searchFor(before + facet.query) }, facet.name, element("span", {}, facet.count.toLocaleString("en")));
  const groups = Object.keys(HEADINGS).map((kind) => [kind, facets.filter((facet) => facet.kind === kind)]).filter(([, some]) => some.length);
  replaceIfChanged($("#counts"), groups.flatMap(([kind, some]) => {
    const links = some.map(link);
    const rest = links.splice(groups.length > 1 && links.length > FIRST_SHOWN + 1 ? FIRST_SHOWN : Infinity);
    const more = element("button", { className: "link", ariaLabel: `More ${HEADINGS[kind].toLowerCase()}` }, `${rest.length} more`);
    more.onclick = () => {
      more.replaceWith(...rest);
      rest[0].focus();
    };
    return [element("h2", {}, HEADINGS[kind]), ...links, ...(rest.length ? [more] : [])];
  }));
}
