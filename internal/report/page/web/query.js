// Picks and orders the rows of the table of trials.

import { cellOf } from "./detail.js";
import { amount, seconds } from "./format.js";

/** @import { Coded, Trials } from "./types.js" */

/**
 * @typedef {object} Column
 * @property {string} id
 * @property {string} title
 * @property {(index: number) => string} text
 * @property {() => (number | null)[]} ranks orders the trials; those with null come last
 * @property {boolean} [descending] is the way that it sorts at first
 */

const collator = new Intl.Collator("en", { numeric: true });

/** @param {Coded<string>} column */
function ranksOf({ values, index }) {
  const sorted = values.toSorted((a, b) => Number(a) - Number(b) || collator.compare(a, b));
  const rank = new Map(sorted.map((value, i) => [value, i]));
  return index.map((i) => rank.get(values[i]) ?? null);
}

/**
 * The columns of the table. A parameter or metric that never varies has none.
 * @param {Trials} trials
 * @returns {Column[]}
 */
export function columnsOf({ status, metrics, params, elapsed }) {
  /** @type {Column[]} */
  const [objective, ...others] = metrics
    .filter(({ varies }, i) => varies || i === 0)
    .map(({ metric, maximize, values }, i) => ({
      id: i === 0 ? "objective" : `metric ${metric}`,
      title: metric,
      text: (index) => amount(metric, values[index]),
      ranks: () => values,
      descending: maximize,
    }));
  /** @type {Column[]} */
  const varied = params
    .filter((param) => param.values.length > 1)
    .map((param) => ({
      id: `param ${param.name}`,
      title: param.name,
      text: (index) => cellOf(param, index) ?? "",
      ranks: () => ranksOf(param),
    }));
  return [
    { id: "trial", title: "trial", text: (index) => String(index + 1), ranks: () => [...elapsed.keys()] },
    { id: "status", title: "status", text: (index) => cellOf(status, index) ?? "", ranks: () => ranksOf(status) },
    objective,
    ...varied,
    ...others,
    { id: "elapsed", title: "finished at", text: (index) => seconds(elapsed[index]), ranks: () => elapsed },
  ];
}

/**
 * Returns the trials that match every word: "tile=4" exactly, and any other as part of a status, remark or value.
 * @param {Trials} trials
 * @param {string} filter
 */
export function matching({ status, params, remarks, elapsed }, filter) {
  const words = { ...status, values: status.values.map((value) => value.replaceAll("_", " ")) };
  const messages = { ...remarks, values: remarks.values.map(({ message }) => message) };
  let indices = [...elapsed.keys()];
  for (const word of filter.split(/\s+/).filter(Boolean)) {
    const named = params.find(({ name }) => word.startsWith(`${name}=`));
    const fits = (/** @type {string} */ value) =>
      named ? `${named.name}=${value}` === word : value.toLowerCase().includes(word.toLowerCase());
    const hits = (named ? [named] : [words, messages, ...params])
      .map(({ values, index }) => ({ index, hit: values.map(fits) }))
      .filter(({ hit }) => hit.includes(true));
    indices = indices.filter((i) => hits.some(({ index, hit }) => hit[index[i]]));
  }
  return indices;
}

/**
 * @param {number[]} indices
 * @param {Column} column
 * @param {boolean} descending
 */
export function ordered(indices, column, descending) {
  const keys = Float64Array.from(column.ranks(), (rank) => (rank === null ? Infinity : rank * (descending ? -1 : 1)));
  return indices.toSorted((a, b) => keys[a] - keys[b] || a - b);
}
