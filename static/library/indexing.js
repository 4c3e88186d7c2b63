// Indexing's progress, and what it could not read.

import { $, api, counted, element, telling } from "./common.js";

const [bar, warnings] = [$("#indexing"), $("#warnings")];
export let isIndexing = false;

export function watchIndexing(onNewPhotos, onNewModel) {
  let timer;
  let lastDone = null;
  let wasChanging = false;

  async function look(method = "GET") {
    clearTimeout(timer);
    const { indexing, done, total, warnings: texts, new_model: isChanging } = await api(method, "index");
    const hasNews = isIndexing !== indexing || (indexing && done !== lastDone);
    [isIndexing, lastDone] = [indexing, done];
    bar.hidden = !indexing;
    $("#index-again").hidden = indexing;
    const count = `${done.toLocaleString("en")} of ${counted(total, "photo")}`;
    $("span", bar).textContent = !total ? "Looking through the folders…"
      : done === total ? (isChanging ? "Teaching the new tagger what you taught…" : "Finishing…")
      : isChanging ? `A new tagger is looking at your photos: ${count}. Searches use the old one meanwhile.` : `Indexing: ${count}`;
    if (done < total) Object.assign($("progress", bar), { max: total, value: done });
    else $("progress", bar).removeAttribute("value");
    warnings.hidden = !texts.length;
    $("summary", warnings).textContent = `Indexing has ${counted(texts.length, "thing")} to report`;
    $("ul", warnings).replaceChildren(...texts.map((text) => element("li", {}, text)));
    if (indexing) timer = setTimeout(telling(() => look()), 1000);
    const hasChanged = wasChanging && !isChanging;
    wasChanging = isChanging;
    if (hasChanged) await onNewModel();
    else if (hasNews) await onNewPhotos();
  }

  $("#index-again").onclick = telling(() => look("POST"));
  return look();
}
