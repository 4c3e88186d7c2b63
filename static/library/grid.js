// A grid of any length, of which only the rows near the screen are in the page. Arrow keys move through it.

import { $ } from "./common.js";
import { boxesOf, firstRow, layOut } from "./rows.js";

const AHEAD = 800; // pixels above and below the screen

export class Grid {
  numbers = []; // of the tiles' photos
  #shapes = [];
  #sections = [];
  #rows = [];
  #nodes = new Map(); // by a photo's number, or by a section
  #current = 0; // the one tile that Tab stops at
  #width = 0;
  #isRoomy = false;

  // `makeTile` takes a number, and `makeHeading` a section. `onRender` gets the tiles that are in the page.
  constructor(list, { makeTile, makeHeading, onRender }) {
    Object.assign(this, { list, makeTile, makeHeading, onRender });
    addEventListener("scroll", () => this.render(), { passive: true });
    addEventListener("resize", () => this.render());
    new ResizeObserver(() => list.clientWidth !== this.#width && requestAnimationFrame(() => this.#layOut(this.anchor()))).observe(list);
    list.addEventListener("keydown", (event) => this.#move(event));
    list.addEventListener("focusin", ({ target }) => {
      this.#current = target.closest(".tile")?.index ?? this.#current;
      this.render();
    });
  }

  // The photo at `anchor` stays where it is on the screen.
  show({ numbers, shapes, sections, isRoomy = false }, anchor) {
    const current = this.numbers[this.#current];
    [this.numbers, this.#shapes, this.#sections, this.#isRoomy] = [numbers, shapes, sections, isRoomy];
    const found = numbers.indexOf(current);
    this.#current = found < 0 ? Math.max(0, Math.min(this.#current, numbers.length - 1)) : found;
    this.#layOut(anchor);
  }

  clear() {
    this.#nodes.clear();
    this.list.replaceChildren();
    [this.numbers, this.#current] = [[], 0];
  }

  // What `show` needs to bring the screen back to here. At the top of the page there is none.
  anchor(index = this.inSight()[0]) {
    if (!this.#rows.length || !scrollY) return null;
    return { number: this.numbers[index], index, offset: this.#rowOf(index).top - this.#scrolled() };
  }

  // The index of the first tile on the screen, and of the one after the last.
  inSight(margin = 0) {
    const [first, last] = this.#rowsInSight(margin);
    return [this.#rows[first]?.start ?? 0, this.#rows[last]?.end ?? 0];
  }

  jumpTo(index) {
    const row = this.#rowOf(index);
    scrollBy(0, (row.heading ? row.headingTop : row.top) - this.#scrolled());
    this.#current = index;
    this.render();
  }

  focus(index = this.#current) {
    if (!(index in this.numbers)) return;
    this.#current = index;
    this.render();
    const tile = this.#nodes.get(this.numbers[index]);
    $(".open", tile).focus({ preventScroll: true });
    tile.scrollIntoView({ block: "nearest" });
    this.render();
  }

  render() {
    const [first, last] = this.#rowsInSight(AHEAD);
    const rows = new Set(this.#rows.slice(first, last + 1));
    const [from, to] = this.inSight();
    if (!this.list.matches(":focus-within") && !$("dialog[open]") && this.#isFar(from, to)) this.#current = from;
    if (this.#rows.length) rows.add(this.#rowOf(this.#current));
    const nodes = new Map();
    for (const row of [...rows].sort((one, other) => one.start - other.start)) {
      if (row.heading) this.#place(nodes, row.heading, this.makeHeading, { top: row.headingTop });
      boxesOf(row, this.#shapes).forEach((box, step) => {
        const index = row.start + step;
        const tile = this.#place(nodes, this.numbers[index], this.makeTile, { ...box, top: row.top, height: row.height });
        Object.assign(tile, { index, ariaPosInSet: index + 1, ariaSetSize: this.numbers.length });
        if (tile.isCurrent === (index === this.#current)) return;
        tile.isCurrent = index === this.#current;
        for (const control of tile.querySelectorAll("button, input")) control.tabIndex = tile.isCurrent ? 0 : -1;
      });
    }
    this.#mount(nodes);
    this.onRender([...nodes.values()].filter((node) => "index" in node));
  }

  #isFar(from, to) {
    return this.#current < from - (to - from) || this.#current >= to + (to - from);
  }

  #place(nodes, key, make, box) {
    const node = this.#nodes.get(key) ?? make(key);
    for (const [side, pixels] of Object.entries(box)) node.style[side] = `${pixels}px`;
    nodes.set(key, node);
    return node;
  }

  // In their order, and moving as few as it can: a node that is moved loses the focus.
  #mount(nodes) {
    const focused = this.list.contains(document.activeElement) && document.activeElement;
    const before = this.#nodes;
    this.#nodes = nodes;
    for (const [key, node] of before) if (!nodes.has(key)) node.remove();
    let next = this.list.firstElementChild;
    for (const node of nodes.values()) {
      if (node === next) next = node.nextElementSibling;
      else this.list.insertBefore(node, next);
    }
    if (!focused || focused === document.activeElement) return;
    (focused.isConnected ? focused : nodes.get(this.numbers[this.#current])?.querySelector(".open"))?.focus({ preventScroll: true });
  }

  #layOut(anchor) {
    this.#width = this.list.clientWidth;
    const target = Math.min(220, 85 + this.#width / 9) * (this.#isRoomy ? 1.3 : 1);
    this.#rows = layOut(this.#shapes, this.#sections, this.#width, target);
    const last = this.#rows.at(-1);
    this.list.style.height = `${last ? last.top + last.height : 0}px`;
    if (anchor && last) {
      const found = this.numbers.indexOf(anchor.number);
      scrollBy(0, this.#rowOf(found < 0 ? anchor.index : found).top - this.#scrolled() - anchor.offset);
    }
    this.render();
  }

  #scrolled() {
    return -this.list.getBoundingClientRect().top;
  }

  #rowOf(index) {
    return this.#rows[firstRow(this.#rows, (row) => row.end > index)];
  }

  #rowsInSight(margin) {
    const top = this.#scrolled();
    return [top - margin, top + innerHeight + margin].map((y) => firstRow(this.#rows, (row) => row.top + row.height > y));
  }

  #move(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || !this.#rows.length) return;
    const [index, rows] = [this.#current, this.#rows];
    const at = firstRow(rows, (row) => row.end > index);
    const middles = (row) => boxesOf(row, this.#shapes).map(({ left, width }) => left + width / 2);
    const nearestIn = (row) => {
      const distances = middles(row).map((x) => Math.abs(x - middles(rows[at])[index - rows[at].start]));
      return row.start + distances.indexOf(Math.min(...distances));
    };
    const away = (pixels) => nearestIn(rows[firstRow(rows, (row) => row.top >= rows[at].top + pixels)]);
    const target = {
      ArrowLeft: () => index - 1,
      ArrowRight: () => index + 1,
      ArrowUp: () => nearestIn(rows[at - 1] ?? rows[at]),
      ArrowDown: () => nearestIn(rows[at + 1] ?? rows[at]),
      PageUp: () => away(-0.8 * innerHeight),
      PageDown: () => away(0.7 * innerHeight),
      Home: () => 0,
      End: () => this.numbers.length - 1,
    }[event.key];
    if (!target) return;
    event.preventDefault();
    this.focus(target());
  }
}
