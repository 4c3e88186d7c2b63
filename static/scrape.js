// The scrape page: images appear as the server finishes them, and a row of the tally filters them.
// The URL holds the address, the tags and the filter, so reload, Back and Forward bring a view back.

const ids = ["scrape", "fault", "status", "progress", "stop", "summary", "shown", "all", "cards"];
const [form, fault, status, progress, stop, summary, shown, showAll, cards] = ids.map((id) => document.getElementById(id));
const { url: field, tags: ownTags } = form.elements; // a server may have no field for tags
let running = null; // the query and the AbortController of the scrape under way
let chosen = null;

async function* lines(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const whole = (rest + chunk.value).split("\n");
    rest = whole.pop();
    yield* whole;
  }
}

function queryOf(url, tags) {
  return new URLSearchParams({ url: url?.trim() ?? "", ...(tags?.trim() && { tags: tags.trim() }) });
}

const typedQuery = () => queryOf(field.value, ownTags?.value);

// Gives the server's message if it refuses.
async function scrape(query, signal) {
  const response = await fetch(`${form.action}?stream`, { method: "POST", body: query, signal });
  if (!response.ok) return (await response.json()).message;
  const done = new Set();
  for await (const line of lines(response.body)) {
    signal.throwIfAborted();
    const step = JSON.parse(line);
    if ("index" in step) {
      done.add(step.index);
      showCard(step.index, step.card);
    }
    showSummary(step.summary);
    if (step.finished) return "";
    Object.assign(progress, { max: step.total, value: done.size });
    status.textContent = `${done.size} of ${step.total} images…`;
  }
  throw new Error("cut short");
}

async function start(query) {
  clear();
  const controller = new AbortController();
  running = { query, controller };
  status.textContent = query.has("tags") ? "Reading your tags, which is slow the first time…" : "Fetching the page…";
  progress.removeAttribute("value");
  progress.hidden = stop.hidden = false;
  const message = await scrape(query, controller.signal).catch(() => "The server stopped answering. Try again.");
  if (controller.signal.aborted) return;
  fault.textContent = message;
  end(message ? "" : "Done");
}

// Closing the connection is what tells the server to cancel.
function end(text) {
  running?.controller.abort();
  running = null;
  status.textContent = text;
  progress.hidden = stop.hidden = true;
}

function clear() {
  end("");
  for (const part of [fault, summary, cards]) part.replaceChildren();
}

function showCard(index, html) {
  cards.querySelector(`[data-index="${index}"]`)?.remove();
  if (!html) return;
  const template = Object.assign(document.createElement("template"), { innerHTML: html });
  const card = template.content.firstElementChild;
  card.dataset.index = index;
  cards.insertBefore(card, [...cards.children].find((other) => Number(other.dataset.index) > index) ?? null);
}

const rowButton = (tag) => [...summary.querySelectorAll("button")].find((button) => button.value === tag);

function showSummary(html) {
  const focused = summary.contains(document.activeElement) && document.activeElement.value;
  const scrolled = summary.querySelector(".rows")?.scrollTop;
  summary.innerHTML = html;
  form.classList.add("compact"); // for good, so that it does not move during the next scrape
  if (scrolled) summary.querySelector(".rows")?.scrollTo(0, scrolled);
  rowButton(focused)?.focus({ preventScroll: true });
  filter();
}

function filter() {
  for (const button of summary.querySelectorAll("button")) button.setAttribute("aria-pressed", button.value === chosen);
  for (const tag of cards.querySelectorAll("[data-counted]")) tag.classList.toggle("chosen", tag.dataset.counted === chosen);
  for (const card of cards.children) card.hidden = chosen !== null && !card.querySelector(".chosen");
  const total = cards.childElementCount;
  const images = `${total} ${total === 1 ? "image" : "images"}`;
  const visible = cards.querySelectorAll(".card:not([hidden])").length;
  shown.textContent = chosen === null ? images : `${visible} of ${images}: ${chosen}`;
  showAll.hidden = chosen === null;
}

function choose(tag) {
  chosen = tag;
  const query = new URLSearchParams(location.search);
  if (tag === null) query.delete("tag");
  else query.set("tag", tag);
  history.replaceState(history.state, "", `?${query}`);
  filter();
}

function toggleRow(target) {
  const button = target.closest("button");
  if (button) choose(chosen === button.value ? null : button.value);
}

// Only an entry that this page made starts by itself. A link from another site just fills in the address.
function restore() {
  const query = new URLSearchParams(location.search);
  field.value = query.get("url") ?? "";
  if (ownTags) ownTags.value = query.get("tags") ?? "";
  chosen = query.get("tag");
  if (history.state?.submitted) start(typedQuery());
  else clear();
}

// While images arrive, the table is replaced between a press and its release, and a click would be lost.
summary.addEventListener("mousedown", ({ target, button }) => button === 0 && toggleRow(target));
summary.addEventListener("click", ({ target, detail }) => detail === 0 && toggleRow(target));
showAll.addEventListener("click", () => {
  rowButton(chosen)?.focus({ preventScroll: true });
  choose(null);
});
stop.addEventListener("click", () => end("Stopped"));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const [query, current] = [typedQuery(), new URLSearchParams(location.search)];
  if (`${query}` === `${running?.query}`) return;
  const isSame = `${query}` === `${queryOf(current.get("url"), current.get("tags"))}`;
  history[isSame ? "replaceState" : "pushState"]({ submitted: true }, "", `?${query}`);
  chosen = null;
  start(query);
});
addEventListener("popstate", restore);
addEventListener("pagehide", () => running?.controller.abort());
addEventListener("pageshow", ({ persisted }) => persisted && running && restore());
if (history.state?.submitted) restore();
document.documentElement.classList.add("scripted");
