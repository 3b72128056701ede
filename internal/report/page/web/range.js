// Draws a span of values and a dot, as one row of a table.

import { svg } from "./dom.js";

/** @import { Scale } from "./scale.js" */

/**
 * @param {Scale} scale
 * @param {string} kind
 * @param {number} value
 * @param {[number, number]} span
 */
export function rangeBar(scale, kind, value, span) {
  const at = (/** @type {number} */ x) => `${(100 * scale.at(x)).toFixed(2)}%`;
  return svg(
    "svg",
    { class: `range ${kind}`, "aria-hidden": "true" },
    svg("line", { class: "rule", x1: 0, x2: "100%", y1: 8, y2: 8 }),
    svg("line", { class: "span", x1: at(span[0]), x2: at(span[1]), y1: 8, y2: 8 }),
    svg("circle", { cx: at(value), cy: 8, r: 3.5 }),
  );
}
