// Following the server: indexing's progress, what it changed or could not read, and whether the server is there.

import { $, api, counted, element, replaceIfChanged, tell, telling } from "./common.js";

const [bar, warnings] = [$("#indexing"), $("#warnings")];
const [BUSY_PAUSE, IDLE_PAUSE] = [1000, 2000]; // milliseconds
export let isIndexing = false;

// It resolves after its first look. `onLook` is told at each later one whether the library has changed.
export function followLibrary(onLook) {
  let last = null;
  let wasAway = false;
  let untold = null;
  let timer;

  async function look(method = "GET") {
    clearTimeout(timer);
    const started = performance.now();
    const status = document.hidden && last ? last : await api(method, "index").catch(() => null);
    if (status) {
      showStatus(status);
      if (last && status.changes?.time !== last.changes?.time) untold = status.changes;
      if (untold && !$("#toast:not([hidden]) button:not([hidden])")) { // it waits for an Undo to pass
        tell(sentenceFor(untold));
        untold = null;
      }
      const hasChanged = wasAway || status.revision !== last?.revision || status.indexing !== last.indexing;
      const isFirst = !last && !wasAway;
      last = status;
      if (!isFirst) await telling(() => onLook(hasChanged))();
    } else showProgress("The server does not answer. This page goes on when it is back.");
    wasAway = !status;
    clearTimeout(timer);
    timer = setTimeout(look, Math.max(isIndexing ? BUSY_PAUSE : IDLE_PAUSE, status ? 4 * (performance.now() - started) : 0));
  }

  $("#index-again").onclick = () => look("POST");
  return look();
}

function sentenceFor({ added, edited, removed }) {
  const parts = Object.entries({ added, changed: edited, removed }).filter(([, count]) => count);
  return `In your folders: ${parts.map(([what, count]) => `${counted(count, "photo")} ${what}`).join(", ")}`;
}

function showStatus({ indexing, done, total, warnings: texts, new_model: isChanging }) {
  isIndexing = indexing;
  const count = `${done.toLocaleString("en")} of ${counted(total, "photo")}`;
  showProgress(!indexing ? ""
    : !total ? "Looking through the folders…"
    : done === total ? (isChanging ? "Teaching the new tagger what you taught…" : "Finding similar photos…")
    : isChanging ? `A new tagger is looking at your photos: ${count}. Searches use the old one meanwhile.` : `Indexing: ${count}`, done, total);
  warnings.hidden = !texts.length;
  $("summary", warnings).textContent = `Indexing has ${counted(texts.length, "thing")} to report`;
  const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));
  replaceIfChanged($("ul", warnings), texts.map((text) => element("li", {}, ...withCode(text))));
}

function showProgress(text, done = 0, total = 0) {
  bar.hidden = !text;
  $("span", bar).textContent = text;
  if (done < total) Object.assign($("progress", bar), { max: total, value: done });
  else $("progress", bar).removeAttribute("value");
}
