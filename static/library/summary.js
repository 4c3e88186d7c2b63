// What stands around a result: its count, its actions, its chips and side counts, and the notice when it is empty.

import { $, counted, element, searchFor } from "./common.js";
import { isIndexing } from "./indexing.js";
import { showFacets, showReading } from "./reading.js";
import { parametersOf } from "./result.js";

export const wasPicked = ({ album }) => Boolean(album?.is_whole && album.picked.length);

export function showSummary(result) {
  const { asked, total, numbers, ranked, counts, facets, interpretation, tags, album, sort, error } = result;
  const subject = tags.length === 1 && tags[0];
  document.title = `${album?.name ?? (interpretation.map(({ label }) => label).join(", ") || "Library")} · tagwell`;
  $("#total").textContent = error ? "" : `${ranked && total ? "The best " : ""}${counted(total, "photo")}`;
  $("#stacked").textContent = numbers.length < total ? `${counted(total - numbers.length, "similar one")} in stacks` : "";
  $("#select-all").hidden = !total;
  Object.assign($("#pick-best"), { hidden: total < 2 && !wasPicked(result), textContent: wasPicked(result) ? "Pick more…" : "Pick the best…" });
  $("#selection .take-out").hidden = !album;
  Object.assign($("#download-all"), { hidden: !total, href: `/api/album.zip?${parametersOf(asked)}` });
  Object.assign($("#teach-link"), { hidden: !subject, textContent: `Teach ${subject}`, href: `/teach?${new URLSearchParams({ tag: subject })}` });
  Object.assign($("#weaker"), { hidden: !result.described || Boolean(result.weaker) });
  $("#no-weaker").hidden = result.weaker?.total !== 0;
  const order = $("#search").elements.sort;
  $("[value=album]", order).hidden = $("[value=album]", order).disabled = !album;
  if (sort) order.value = sort;

  showReading(album?.is_whole && interpretation.length === 1 ? [] : interpretation);
  const named = new Set(facets.filter(({ kind }) => kind === "person").map(({ name }) => name));
  const ofTags = counts.filter(({ name }) => !named.has(name)).map((one) => ({ ...one, kind: "tag" }));
  const narrows = ({ name, count, kind }) => (kind !== "album" || asked.q) && (count < total || (kind === "tag" && !tags.includes(name)));
  showFacets([...facets, ...ofTags].filter(narrows), asked.q);

  const [heading, text] = error ? ["That search did not work", error.message]
    : album && !album.photos ? ["This album is empty", "Tick photos in any search, and choose Add to album."]
    : asked.q === "is:favourite" ? ["No favourites yet", "Click the heart on a photo that you love."]
    : asked.q ? ["No photo matches", isIndexing ? "Indexing is not finished. Matches show here as they are found." : "Take a part out above, or try other words."]
    : isIndexing ? ["Your photos are on their way", "They show here as they are indexed."]
    : ["No photos yet", "There are none in the library's folders."];
  $("#empty").hidden = total > 0 || result.weaker?.total > 0;
  $("#empty h2").textContent = heading;
  $("#empty p").textContent = text;
  $("#empty .line").replaceChildren(...(error?.suggestions ?? []).map((query) => element("a", { className: "button", href: searchFor(query) }, query)));
}
