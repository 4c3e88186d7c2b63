// The upload page's queue: photos come by drop, paste, picker or camera, and go to the server a few at a time.

const AT_ONCE = 3;
const MOST_TRIES = 60;
const form = document.querySelector("#upload");
const cards = document.querySelector("#cards");
const status = document.querySelector("#status");
const progress = document.querySelector("#progress");
const maxMegabytes = Number(form.dataset.maxMb);

const queue = [];
const counts = { added: 0, tagged: 0, failed: 0, sending: 0 };

function add(files) {
  const waiting = document.createDocumentFragment();
  for (const file of files) {
    const card = document.querySelector("#waiting").content.firstElementChild.cloneNode(true);
    card.querySelector("h2").textContent = file.name;
    waiting.append(card);
    queue.push({ file, card });
  }
  cards.prepend(waiting);
  counts.added += files.length;
  advance();
}

function advance() {
  while (counts.sending < AT_ONCE && queue.length) {
    counts.sending++;
    tag(queue.shift()).then((ok) => {
      counts.sending--;
      counts[ok ? "tagged" : "failed"]++;
      advance();
    });
  }
  const done = counts.tagged + counts.failed;
  Object.assign(progress, { max: counts.added, value: done, hidden: done === counts.added });
  const summary = `${counts.tagged} ${counts.tagged === 1 ? "photo" : "photos"} tagged`;
  status.textContent = progress.hidden
    ? summary + (counts.failed ? `, ${counts.failed} failed` : "")
    : `Tagging ${done + 1} of ${counts.added}…`;
}

async function tag({ file, card }) {
  try {
    if (file.size > maxMegabytes * 2 ** 20) {
      return fail(card, `The file is larger than the limit of ${maxMegabytes} MB.`);
    }
    const body = new FormData();
    body.append("file", file);
    const response = await sendPatiently(body);
    if (!response.ok && response.status !== 422) return fail(card, (await response.json()).message);
    card.outerHTML = await response.text();
    return response.ok;
  } catch {
    return fail(card, "The server did not answer. Check that it is running, and add this photo again.");
  }
}

// A busy server, or a rate limit, says how long to wait.
async function sendPatiently(body) {
  for (let tries = 1; ; tries++) {
    const response = await fetch(`${form.action}?cards`, { method: "POST", body });
    const seconds = Number(response.headers.get("Retry-After"));
    if (!seconds || tries === MOST_TRIES) return response;
    status.textContent = `The server asks to wait ${seconds} s. The rest will follow…`;
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }
}

function fail(card, message) {
  card.className = "card failed";
  card.querySelector("p").textContent = message;
  return false;
}

async function filesBelow(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return new Promise((resolve) => entry.file((file) => resolve([file]), () => resolve([])));
  const reader = entry.createReader();
  const children = [];
  // A folder is read in parts of about a hundred.
  for (let part; (part = await new Promise((resolve) => reader.readEntries(resolve, () => resolve([])))).length; ) {
    children.push(...part);
  }
  children.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  const files = (await Promise.all(children.map(filesBelow))).flat();
  // Browsers give no type to RAW files, and some give none to HEIC.
  return files.filter((file) => file.type.startsWith("image/") || (!file.type && !/\.(xmp|aae|db|ini)$/i.test(file.name)));
}

form.addEventListener("change", ({ target }) => {
  add([...target.files]);
  target.value = "";
});
document.addEventListener("paste", ({ clipboardData }) => clipboardData.files.length && add([...clipboardData.files]));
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
    return entry?.isDirectory ? filesBelow(entry) : item.getAsFile();
  });
  const files = (await Promise.all(found)).flat();
  if (files.length) add(files);
  else status.textContent = "There was no photo in what you dropped.";
});
document.documentElement.classList.add("scripted");
