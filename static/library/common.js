// What both pages use: the API, making elements, and the message at the foot of the screen.

export const $ = (selector, within = document) => within.querySelector(selector);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const fileName = (photo) => photo.path.split(/[\\/]/).pop();
export const pictureOf = (id, size) => `/api/photos/${id}/${size}`;
export const searchFor = (query) => `/library?${new URLSearchParams({ q: query })}`;

// Children that are strings become text, so nothing that a user named is ever read as HTML.
export function element(kind, properties, ...children) {
  const made = Object.assign(document.createElement(kind), properties);
  made.append(...children);
  return made;
}

export async function api(method, path, body) {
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
    const answer = await response.json();
    if (!response.ok) throw Object.assign(new Error(answer.message), answer);
    return answer;
  }
}

const toast = $("#toast");
let toastTimer;

export function tell(text, { undo, failed = false, stays = false } = {}) {
  ($("dialog[open]") ?? $("main")).append(toast); // nothing outside an open dialog can be clicked
  toast.hidden = false;
  toast.classList.toggle("failed", failed);
  $("span", toast).textContent = text;
  Object.assign($("button", toast), { hidden: !undo, onclick: undo && telling(undo) });
  clearTimeout(toastTimer);
  if (!stays) toastTimer = setTimeout(() => (toast.hidden = true), undo || failed ? 15000 : 5000);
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

export async function loadTags() {
  const { tags } = await api("GET", "tags");
  const names = tags.filter((tag) => !tag.hidden).map((tag) => tag.name);
  $("#tag-names").replaceChildren(...names.sort().map((value) => element("option", { value })));
  return tags;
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
