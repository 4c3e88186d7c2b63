// What both pages use: the API, making elements, and the message at the foot of the screen.

export const $ = (selector, within = document) => within.querySelector(selector);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const fileName = (photo) => photo.path.split(/[\\/]/).pop();
export const pictureOf = (id, size) => `/api/photos/${id}/${size}`;
export const searchFor = (query) => `/library?${new URLSearchParams({ q: query })}`;

// "answered" and "changed" have the ids of the photos. There are also "learned", "ticked" and "album".
export const events = new EventTarget();

// Children that are strings become text, so nothing that a user named is ever read as HTML.
export function element(kind, properties, ...children) {
  const made = Object.assign(document.createElement(kind), properties);
  made.append(...children);
  return made;
}

// A list that is the same as before keeps its nodes, and so its focus and the click that is under way.
export function replaceIfChanged(list, children) {
  const html = children.map((child) => child.outerHTML).join("");
  if (html !== list.madeFrom) list.replaceChildren(...children);
  list.madeFrom = html;
}

// Shows a dialog until `work` has taken its form's fields without an error. That gives what to do once it is closed.
// It resolves to false if the user cancels.
export function ask(dialog, work) {
  const [form, fault] = [$("form", dialog), $(".fault", dialog)];
  form.reset();
  fault.textContent = "";
  dialog.showModal();
  $("input", form)?.select();
  return new Promise((resolve) => {
    let afterwards = () => false;
    $(".cancel", dialog).onclick = () => dialog.close();
    dialog.onclose = () => resolve(Promise.resolve().then(afterwards));
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (form.ariaBusy) return;
      form.ariaBusy = true;
      try {
        afterwards = await work(Object.fromEntries(new FormData(form, event.submitter)));
        dialog.close();
      } catch (error) {
        fault.textContent = error.message;
      }
      form.ariaBusy = null;
    };
  });
}

export async function api(method, path, body) {
  return (await request(method, path, body)).json();
}

export async function request(method, path, body) {
  const sent = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  for (let tries = 1; ; tries++) {
    // A page whose address holds a password may only fetch whole addresses.
    const response = await fetch(`${location.origin}/api/${path}`, { method, ...sent }).catch(() => {
      throw new Error("The server did not answer. Check that it is running.");
    });
    const seconds = Number(response.headers.get("Retry-After"));
    if (seconds && tries < 10) {
      await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
      continue;
    }
    if (response.ok) return response;
    const answer = await response.json().catch(() => ({ message: `The server answered ${response.status}.` }));
    throw Object.assign(new Error(answer.message), answer, { status: response.status });
  }
}

const toast = $("#toast");
let toastTimer;

export function tell(text, { undo, failed = false, stays = false } = {}) {
  ($(".viewer[open]") ?? $("main")).append(toast); // nothing outside an open dialog can be clicked
  toast.hidden = false;
  toast.classList.toggle("failed", failed);
  $("span", toast).textContent = text;
  Object.assign($("button", toast), { hidden: !undo, onclick: undo && telling(() => ((toast.hidden = true), undo())) });
  clearTimeout(toastTimer);
  if (!stays) toastTimer = setTimeout(() => (toast.hidden = true), undo || failed ? 15000 : 5000);
}

// Adds to the message if it still begins so, and keeps its Undo.
export function tellMore(start, more) {
  if (!toast.hidden && $("span", toast).textContent === start) $("span", toast).append(more);
}

// An Undo is for the last thing that was done, so whatever is done next takes it away.
export function withdrawUndo() {
  if (!$("button", toast).hidden) toast.hidden = true;
}

// For an event's handler: it does not go on to the browser, and its failure is shown.
export const telling = (work) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  try {
    await work(event);
  } catch (error) {
    tell(error.message, { failed: true });
  }
};

export let knownTags = [];

export async function loadTags() {
  const { tags, removed } = await api("GET", "tags");
  const names = tags.filter((tag) => !tag.hidden).map((tag) => tag.name);
  $("#tag-names").replaceChildren(...names.sort().map((value) => element("option", { value })));
  knownTags = tags;
  return { tags, removed };
}

// Arrow keys move between the like controls of a grid's tiles.
export function moveByArrows(grid, selector) {
  grid.addEventListener("keydown", (event) => {
    const across = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    const tiles = [...grid.children].filter((tile) => $(selector, tile));
    const target = step && !event.altKey && tiles[tiles.indexOf(event.target.closest("li")) + step];
    if (!target) return;
    event.preventDefault();
    $(selector, target).focus();
  });
}
