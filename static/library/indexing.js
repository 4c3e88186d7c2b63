// Indexing's progress, and what it could not read.

import { $, api, counted, element, telling } from "./common.js";

const [bar, warnings] = [$("#indexing"), $("#warnings")];
export let isIndexing = false;

export function watchIndexing(onNewPhotos) {
  let timer;
  let lastDone = null;

  async function look(method = "GET") {
    clearTimeout(timer);
    const { indexing, done, total, warnings: texts } = await api(method, "index");
    const hasNews = isIndexing !== indexing || (indexing && done !== lastDone);
    [isIndexing, lastDone] = [indexing, done];
    bar.hidden = !indexing;
    $("#index-again").hidden = indexing;
    $("span", bar).textContent = total ? `Indexing: ${done.toLocaleString("en")} of ${counted(total, "photo")}` : "Looking through the folders…";
    if (total) Object.assign($("progress", bar), { max: total, value: done });
    else $("progress", bar).removeAttribute("value");
    warnings.hidden = !texts.length;
    $("summary", warnings).textContent = `Indexing has ${counted(texts.length, "thing")} to report`;
    $("ul", warnings).replaceChildren(...texts.map((text) => element("li", {}, text)));
    if (indexing) timer = setTimeout(telling(() => look()), 1000);
    if (hasNews) await onNewPhotos();
  }

  $("#index-again").onclick = telling(() => look("POST"));
  return look();
}
