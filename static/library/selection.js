// The bar for the ticked photos: into an album, a heart, a tag, or a zip file.

import { addToAlbum, takeOut } from "./albums.js";
import { answerByName } from "./answers.js";
import { $, api, ask, counted, events, fileName, knownTags, tell, telling } from "./common.js";
import { setFavourites } from "./favourites.js";
import { tick, ticks } from "./ticks.js";

const bar = $("#selection");

export function wireSelection(page) {
  // The ticks have done their job when the work has been done.
  const using = (work) => telling(async () => {
    const ids = await stillThere();
    if (ids.length && (await work(ids)) !== false) tick(ids, false);
  });
  $(".clear", bar).onclick = () => {
    const ids = [...ticks];
    tick(ids, false);
    if (ids.length > 1) tell(`Cleared ${counted(ids.length, "tick")}`, { undo: () => (tick(ids, true), tell("Undone")) });
  };
  $(".to-album", bar).onclick = using(addToAlbum);
  $(".hearts", bar).onclick = using((ids) => setFavourites(ids, true));
  $(".take-out", bar).onclick = using((ids) => takeOut(page.result.album, ids));
  $(".tag", bar).onclick = using((ids) => {
    $("#give-tag h2").textContent = `Tag ${counted(ids.length, "photo")}`;
    $("#give-tag input").defaultValue = page.result.tags.length === 1 ? page.result.tags[0] : "";
    showIfTaken($("#give-tag input").defaultValue);
    return ask($("#give-tag"), ({ tag, kind, by_examples: byExamples }) => () =>
      answerByName(tag, kind, ids, Boolean(byExamples) && kind === "yes" && !$("#has-tag").hidden));
  });
  $("#give-tag input").oninput = ({ target }) => showIfTaken(target.value);
  $("form", bar).onsubmit = telling(async ({ target }) => {
    const { gone, paths } = await warnOfMissing([...ticks]);
    target.elements.ids.value = [...ticks].join();
    if (paths.length < ticks.size) target.submit();
    tick(Object.keys(gone), false);
  });
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && ticks.size && !$("dialog[open]") && !target.matches("[type=search], select")) $(".clear", bar).click();
  });
  events.addEventListener("ticked", showBar);
  showBar();
  new ResizeObserver(() => document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`)).observe(bar);
}

export async function warnOfMissing(ids) {
  const { gone, unreachable } = await api("POST", "missing", { ids });
  const paths = Object.values({ ...gone, ...unreachable });
  if (paths.length) tell(`The zip file lacks ${counted(paths.length, "photo")} that cannot be found: ${named(paths)}`, { failed: true });
  return { gone, paths };
}

// A pet may have the name of a tag that there is.
function showIfTaken(name) {
  const tag = knownTags.find((one) => one.basis === "words" && one.name.toLowerCase() === name.trim().toLowerCase());
  $("#has-tag").hidden = !tag;
  if (tag) $("#has-tag p").textContent = `${tag.name} is a tag already, and finds ${counted(tag.photos, "photo")} by its words. If yours show something else, choose another name, or:`;
}

async function stillThere() {
  const { gone } = await api("POST", "missing", { ids: [...ticks] });
  const paths = Object.values(gone);
  if (!paths.length) return [...ticks];
  tick(Object.keys(gone), false);
  throw new Error(`${counted(paths.length, "ticked photo")} left the library, and lost the tick: ${named(paths)}. Try again with the rest.`);
}

const named = (paths) => paths.slice(0, 3).map((path) => fileName({ path })).join(", ") + (paths.length > 3 ? " and more" : "");

function showBar() {
  bar.hidden = !ticks.size;
  $("#grid").classList.toggle("selecting", !bar.hidden);
  $("strong", bar).textContent = counted(ticks.size, "photo");
}
