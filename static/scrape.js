// The scrape page: images appear as the server finishes them, and a row of the tally filters them.

const [form, fault, status, progress, summary, cards] = ["scrape", "fault", "status", "progress", "summary", "cards"].map(
  (id) => document.getElementById(id),
);
let running = new AbortController();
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

async function scrape(signal) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(`${form.action}?stream`, { method: "POST", body, signal });
  if (!response.ok) return (await response.json()).message;
  const done = new Set();
  for await (const line of lines(response.body)) {
    const step = JSON.parse(line);
    if ("place" in step) {
      done.add(step.place);
      showCard(step.place, step.card);
    }
    showSummary(step.summary);
    if (step.finished) return "";
    Object.assign(progress, { max: step.total, value: done.size });
    status.textContent = `${done.size} of ${step.total} images…`;
  }
  throw new Error("cut short");
}

function showCard(place, html) {
  cards.querySelector(`[data-place="${place}"]`)?.remove();
  if (!html) return;
  const template = Object.assign(document.createElement("template"), { innerHTML: html });
  const card = template.content.firstElementChild;
  card.dataset.place = place;
  cards.insertBefore(card, [...cards.children].find((other) => Number(other.dataset.place) > place) ?? null);
}

function showSummary(html) {
  const focused = summary.contains(document.activeElement) && document.activeElement.value;
  summary.innerHTML = html;
  [...summary.querySelectorAll("button")].find((button) => button.value === focused)?.focus();
  filter();
}

function filter() {
  for (const button of summary.querySelectorAll("button")) button.setAttribute("aria-pressed", button.value === chosen);
  for (const card of cards.children) {
    const counted = [...card.querySelectorAll("[data-counted]")].map((tag) => tag.dataset.counted);
    card.hidden = chosen !== null && !counted.includes(chosen);
  }
}

function choose(target) {
  const button = target.closest("button");
  if (!button) return;
  chosen = chosen === button.value ? null : button.value;
  filter();
}

// While images arrive, the table is replaced between a press and its release, and a click would be lost.
summary.addEventListener("mousedown", ({ target, button }) => button === 0 && choose(target));
summary.addEventListener("click", ({ target, detail }) => detail === 0 && choose(target));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  running.abort();
  const { signal } = (running = new AbortController());
  chosen = null;
  for (const part of [fault, summary, cards]) part.replaceChildren();
  status.textContent = "Fetching the page…";
  progress.removeAttribute("value");
  progress.hidden = false;
  const message = await scrape(signal).catch(() => "The server stopped answering. Try again.");
  if (signal.aborted) return;
  fault.textContent = message;
  status.textContent = message ? "" : "Done";
  progress.hidden = true;
});
document.documentElement.classList.add("scripted");
