// How numbers, floors and devices are shown.

const COLOURS = [
  "#2563eb",
  "#db2777",
  "#0d9488",
  "#c2570c",
  "#7c3aed",
  "#15803d",
  "#0e7490",
  "#b91c1c",
];
const colours = new Map();

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;
export const metres = (value) => `${value.toFixed(value < 100 ? 1 : 0)} m`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const coordinates = (x, y) => `${x.toFixed(1)}, ${y.toFixed(1)} m`;

/** A bare number or letter gets its noun; a name such as "Annex" speaks for itself. */
const titled = (noun, name) => name && (name.length <= 3 ? `${noun} ${name}` : name);

export const levelName = ({ building, floor }) =>
  joined(titled("Building", building), titled("Floor", floor));

export function colourOf(device) {
  if (!colours.has(device)) colours.set(device, COLOURS[colours.size % COLOURS.length]);
  return colours.get(device);
}
