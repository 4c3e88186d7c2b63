// Dates in the reader's own language, and no more exact than they are known.

const STYLES = {
  year: { year: "numeric" },
  month: { year: "numeric", month: "long" },
  day: { dateStyle: "medium" },
  time: { dateStyle: "long", timeStyle: "short" },
};
const formats = {};
const formatFor = (precision) => (formats[precision] ??= new Intl.DateTimeFormat([], { ...STYLES[precision], timeZone: "UTC" }));
const asShown = (iso) => new Date(`${iso}Z`); // as the camera's clock had it, wherever the reader is

export const dateOf = ({ taken, precision }) => (taken ? formatFor(precision).format(asShown(taken)) : "No date");
export const spanOf = ({ first, last, precision }) => (first ? formatFor(precision).formatRange(asShown(first), asShown(last)) : "No date");
