// Maps values to places along an axis.

/**
 * @typedef {object} Scale
 * @property {(value: number) => number} at gives 0 at one end and 1 at the other
 * @property {(most: number) => number[]} ticks
 * @property {boolean} log
 */

/**
 * @param {number} low
 * @param {number} high
 * @param {number} most
 * @param {number} leastStep
 */
function evenTicks(low, high, most, leastStep) {
  const rough = Math.max((high - low) / most, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const all = Array.from({ length: most + 1 }, (_, i) => Number(((first + i) * step).toPrecision(12)));
  return all.filter((tick) => tick <= high);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} most
 */
function logTicks(low, high, most) {
  const first = Math.floor(Math.log10(low));
  const powers = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, i) => 10 ** (first + i));
  const within = (/** @type {number[]} */ factors) =>
    powers.flatMap((power) => factors.map((factor) => factor * power)).filter((tick) => low <= tick && tick <= high);
  const decades = within([1]);
  const fitting = [within([1, 2, 5]), within([1, 3])].find((ticks) => ticks.length <= most + 1);
  return fitting ?? decades.filter((_, i) => i % Math.ceil(decades.length / most) === 0);
}

/**
 * A scale that holds all the values. It is logarithmic where they span more than a factor of ten.
 * @param {Iterable<number | null>} values
 * @param {{log?: boolean, whole?: boolean}} options
 * @returns {Scale}
 */
export function scaleOf(values, options = {}) {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) {
    if (value === null) continue;
    least = Math.min(least, value);
    most = Math.max(most, value);
  }
  const log = least > 0 && (options.log ?? most > 10 * least);
  const warp = log ? Math.log : Number;
  const margin = 0.04 * (warp(most) - warp(least) || Math.abs(warp(most)) || 1);
  const [low, high] = [warp(least) - margin, warp(most) + margin];
  return {
    log,
    at: (value) => (warp(value) - low) / (high - low),
    ticks: (n) => (log ? logTicks(Math.exp(low), Math.exp(high), n) : evenTicks(low, high, n, options.whole ? 1 : 0)),
  };
}
