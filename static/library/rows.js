// Justified rows: each fills the width, and every photo in it keeps its shape.

const GAP = 3;
const HEADING = 48;
const [NARROWEST, WIDEST] = [0.5, 3]; // a photo beyond these is cropped, or it would be a sliver

const ratioOf = (shape) => Math.min(WIDEST, Math.max(NARROWEST, shape / 100));

// `shapes` are widths in hundredths of the height. Each of `sections` begins a row, under a heading.
export function layOut(shapes, sections, width, target) {
  const rows = [];
  const headings = new Map(sections.map((section) => [section.start, section]));
  const heightOf = (count, ratios) => (width - GAP * (count - 1)) / ratios;
  for (let start = 0, top = 0; start < shapes.length; ) {
    let [end, ratios] = [start + 1, ratioOf(shapes[start])];
    for (; end < shapes.length && !headings.has(end); end++) {
      const more = ratios + ratioOf(shapes[end]);
      if (heightOf(end - start, ratios) * heightOf(end - start + 1, more) < target ** 2) break; // nearer without it
      ratios = more;
    }
    const full = heightOf(end - start, ratios);
    const isLast = end === shapes.length || headings.has(end);
    const height = isLast && full > 1.15 * target ? target : full;
    const heading = headings.get(start);
    if (heading) top += HEADING;
    rows.push({ start, end, top, height: Math.round(height), scale: height, heading, headingTop: top - HEADING });
    top += Math.round(height) + GAP;
    start = end;
  }
  return rows;
}

// The left edge and the width of each tile of a row.
export function boxesOf(row, shapes) {
  let left = 0;
  return shapes.slice(row.start, row.end).map((shape) => {
    const [from, to] = [left, left + ratioOf(shape) * row.scale];
    left = to + GAP;
    return { left: Math.round(from), width: Math.round(to) - Math.round(from) };
  });
}

// The index of the first row that passes a test which all later ones pass too, or else of the last row.
export function firstRow(rows, test) {
  let [low, high] = [0, rows.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(rows[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
