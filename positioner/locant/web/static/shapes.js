// A little geometry of room outlines, which may be L-shaped.

/** The stretches of the horizontal line at `y` that lie inside an outline, as [left, right]. */
function spans(outline, y) {
  const crossings = outline
    .flatMap(([x0, y0], index) => {
      const [x1, y1] = outline.at(index - 1);
      return y0 > y === y1 > y ? [] : [x0 + ((x1 - x0) * (y - y0)) / (y1 - y0)];
    })
    .sort((a, b) => a - b);
  return crossings.flatMap((left, index) => (index % 2 ? [] : [[left, crossings[index + 1]]]));
}

export const contains = (outline, [x, y]) => spans(outline, y).some(([a, b]) => a <= x && x <= b);

/** A point inside, `belowTopM` down or else halfway, and how wide the outline is there. */
export function inside(outline, belowTopM = Infinity) {
  const heights = outline.map(([, y]) => y);
  const [bottom, top] = [Math.min(...heights), Math.max(...heights)];
  const y = Math.max(top - belowTopM, (top + bottom) / 2);
  const [left, right] = spans(outline, y).sort((a, b) => b[1] - b[0] - (a[1] - a[0]))[0] ?? [0, 0];
  return { point: [(left + right) / 2, y], widthM: right - left };
}
