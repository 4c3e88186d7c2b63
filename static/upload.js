// The upload page's queue: photos come by drop, paste, picker or camera, and go to the server a few at a time.
// When the user's own tags change, the photos on the page are sent again.

const CONCURRENCY = 3;
const MAX_TRIES = 60;
const UNREADABLE = "The browser could not read it.";
const form = document.querySelector("#upload");
const cards = document.querySelector("#cards");
const status = document.querySelector("#status");
const progress = document.querySelector("#progress");
const untagged = document.querySelector("#untagged");
const fault = document.querySelector("#fault");
const ownTags = form.elements.tags; // a server may have no such field
const maxMegabytes = Number(form.dataset.maxMb);

const queue = [];
const shown = []; // the photos whose cards have their tags
let tags = ""; // those that the server has accepted
let checking = null; // those that it is being asked about
const counts = { added: 0, tagged: 0, failed: 0, skipped: 0, sending: 0 };
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// An item has a `file`, or the `reason` why it cannot be sent. One from a dropped folder also has its `path`.
function add(items) {
  const waiting = document.createDocumentFragment();
  for (const { file, path, reason } of items) {
    if (reason) {
      counts.skipped++;
      report(path, reason);
      continue;
    }
    const card = waitingCard(file);
    waiting.append(card);
    queue.push({ file, path, card });
  }
  cards.prepend(waiting);
  counts.added += items.length;
  applyTags();
}

function waitingCard(file) {
  const card = document.querySelector("#waiting").content.firstElementChild.cloneNode(true);
  card.querySelector("h2").textContent = file.name;
  return card;
}

const tagsInAddress = () => new URLSearchParams(location.search).get("tags")?.trim() ?? "";

// No photo is sent while the list is being checked, or has a mistake.
async function applyTags() {
  const typed = ownTags?.value.trim() ?? "";
  if (typed === checking) return;
  checking = typed;
  fault.textContent = "";
  const message = typed && typed !== tags ? await checkTags(typed) : "";
  if (checking !== typed) return;
  checking = null;
  fault.textContent = message;
  ownTags?.setAttribute("aria-invalid", Boolean(message));
  if (!message && typed !== tags) {
    tags = typed;
    if (tags !== tagsInAddress()) history.pushState(null, "", tags ? `?${new URLSearchParams({ tags })}` : location.pathname);
    const again = shown.splice(0);
    counts.tagged -= again.length;
    for (const { card } of again) card.setAttribute("aria-busy", true);
    queue.push(...again);
  }
  advance();
}

async function checkTags(typed) {
  status.textContent = "Reading your tags, which is slow the first time…";
  try {
    const response = await sendWithRetries(form.dataset.checkTags, new URLSearchParams({ tags: typed }));
    return response.ok ? "" : (await response.json()).message;
  } catch {
    return "The server did not answer. Check that it is running, and apply your tags again.";
  }
}

function advance() {
  if (checking !== null) return;
  if (fault.textContent || !counts.added) {
    status.textContent = tags && !fault.textContent ? "Your tags are ready. Add photos." : "";
    progress.hidden = true;
    return;
  }
  while (counts.sending < CONCURRENCY && queue.length) {
    counts.sending++;
    tag(queue.shift()).then((outcome) => {
      counts.sending--;
      if (outcome) counts[outcome]++;
      advance();
    });
  }
  const done = counts.tagged + counts.failed + counts.skipped;
  Object.assign(progress, { max: counts.added, value: done, hidden: done === counts.added });
  const summary = [
    `${counted(counts.tagged, "photo")} tagged`,
    counts.failed && `${counts.failed} failed`,
    counts.skipped && `${counts.skipped} skipped`,
  ];
  status.textContent = progress.hidden ? summary.filter(Boolean).join(", ") : `Tagging ${done + 1} of ${counts.added}…`;
}

// A folder can hold hundreds of other files, so those get a line each, and not a card.
async function tag(photo) {
  const [{ file, path, card }, asked] = [photo, tags];
  const { html, reason } = await send(file);
  if (asked !== tags) return void queue.push(photo);
  if (html) {
    photo.card = Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
    card.replaceWith(photo.card);
    shown.push(photo);
    return "tagged";
  }
  if (path) {
    card.remove();
    report(path, reason);
    return "skipped";
  }
  const failed = Object.assign(waitingCard(file), { className: "card failed" });
  failed.querySelector("p").textContent = reason;
  card.replaceWith(failed);
  return "failed";
}

// Only the server knows what it can read, so no file is judged by its name or type. Gives a card, or a reason.
async function send(file) {
  if (file.size > maxMegabytes * 2 ** 20) return { reason: `The file is larger than the limit of ${maxMegabytes} MB.` };
  if (!(await file.slice(0, 1).arrayBuffer().catch(() => null))) return { reason: UNREADABLE };
  try {
    const body = new FormData();
    body.append("file", file);
    if (tags) body.append("tags", tags);
    const response = await sendWithRetries(`${form.action}?cards`, body);
    if (!response.ok && response.status !== 422) return { reason: (await response.json()).message };
    const html = await response.text();
    if (response.ok) return { html };
    return { reason: new DOMParser().parseFromString(html, "text/html").querySelector(".frame p").textContent };
  } catch {
    return { reason: "The server did not answer. Check that it is running, and add this photo again." };
  }
}

// A busy server, or a rate limit, says how long to wait.
async function sendWithRetries(url, body) {
  for (let tries = 1; ; tries++) {
    const response = await fetch(url, { method: "POST", body });
    const seconds = Number(response.headers.get("Retry-After"));
    if (!seconds || tries === MAX_TRIES) return response;
    status.textContent = `The server asks to wait ${seconds} s. The rest will follow…`;
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }
}

function report(path, reason) {
  const list = untagged.querySelector("ul");
  const line = document.createElement("li");
  line.append(Object.assign(document.createElement("code"), { textContent: path }), " ", reason);
  list.append(line);
  untagged.querySelector("summary").textContent = `${counted(list.childElementCount, "file")} not tagged`;
  untagged.hidden = false;
}

async function itemsBelow(folder) {
  const reader = folder.createReader();
  const entries = [];
  try {
    // A folder is read in parts of about a hundred.
    for (let part; (part = await new Promise(reader.readEntries.bind(reader))).length; ) entries.push(...part);
  } catch {
    return [{ path: `${pathOf(folder)}/`, reason: UNREADABLE }];
  }
  entries.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  return (await Promise.all(entries.map(itemsOf))).flat();
}

function itemsOf(entry) {
  const path = pathOf(entry) + (entry.isDirectory ? "/" : "");
  if (entry.name.startsWith(".")) return { path, reason: "It is hidden, so it was not sent." };
  if (entry.isDirectory) return itemsBelow(entry);
  return new Promise(entry.file.bind(entry)).then(
    (file) => ({ file, path }),
    () => ({ path, reason: UNREADABLE }),
  );
}

const pathOf = (entry) => entry.fullPath.slice(1);

addEventListener("popstate", () => {
  if (ownTags) ownTags.value = tagsInAddress();
  applyTags();
});
form.noValidate = true; // Enter in the field for tags needs no chosen file
form.addEventListener("submit", (event) => {
  event.preventDefault();
  applyTags();
});
form.addEventListener("change", ({ target }) => {
  if (!target.files) return;
  add([...target.files].map((file) => ({ file })));
  target.value = "";
});
document.addEventListener("paste", ({ clipboardData }) => {
  if (clipboardData.files.length) add([...clipboardData.files].map((file) => ({ file })));
});
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("dragging");
});
document.addEventListener("dragleave", () => form.classList.remove("dragging"));
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  form.classList.remove("dragging");
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? itemsBelow(entry) : { file: item.getAsFile() };
  });
  const all = (await Promise.all(found)).flat();
  if (all.length) add(all);
  else status.textContent = "There was no photo in what you dropped.";
});
document.documentElement.classList.add("scripted");
