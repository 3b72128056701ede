// Writes numbers for people.

const fourDigits = new Intl.NumberFormat("en-US", { minimumSignificantDigits: 4, maximumSignificantDigits: 4 });
const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} x */
export function figure(x) {
  const size = Math.abs(x);
  if (x !== 0 && (size < 1e-4 || size >= 1e9)) return x.toExponential(3).replace(/\.?0*e/, "e");
  return (size >= 1000 || Number.isInteger(x) ? whole : fourDigits).format(x);
}

/**
 * Drops the zeros that end a figure's fraction, which a round number does not need.
 * @param {string} text
 */
export function trimmed(text) {
  return text.replace(/\.0+\b|(\.\d*[1-9])0+\b/, "$1");
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
  return `${figure(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percent(share) {
  return `${(100 * share).toFixed(Math.abs(share) < 0.0995 ? 1 : 0)}%`;
}

/**
 * Whether a metric is in milliseconds. With several workloads, its name starts with the workload's.
 * @param {string} metric
 */
function isTime(metric) {
  return /^(time|build_time)$|: time$/.test(metric);
}

/**
 * @param {string} metric
 * @param {number | null} x
 */
export function amount(metric, x) {
  if (x === null) return "";
  if (!isTime(metric) || x === 0) return figure(x);
  if (x < 1) return `${figure(x * 1000)} µs`;
  return x < 1000 ? `${figure(x)} ms` : `${figure(x / 1000)} s`;
}

/** @param {number} s */
export function seconds(s) {
  return amount("time", s * 1000);
}
