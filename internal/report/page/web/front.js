// The trade-off between two metrics that the reader picks.

import { Chart } from "./chart.js";
import { settings, trialLink } from "./detail.js";
import { fill, grid, html, menu, offer, panel } from "./dom.js";
import { amount, count } from "./format.js";
import { scaleOf } from "./scale.js";

/** @import { Place } from "./chart.js" */
/** @import { Metric, Run, Section } from "./types.js" */

const mostFrontRows = 50;

/**
 * Returns the trials that no other beats on both metrics, the best by the first metric first.
 * @param {number[]} indices
 * @param {Metric[]} pair
 */
function unbeaten(indices, pair) {
  const [first, second] = pair.map(({ values, maximize }) => Float64Array.from(values, (x) => (x ?? 0) * (maximize ? -1 : 1)));
  let least = Infinity;
  return indices
    .toSorted((a, b) => first[a] - first[b] || second[a] - second[b])
    .filter((i) => {
      const better = second[i] < least;
      least = Math.min(least, second[i]);
      return better;
    });
}

/**
 * @param {Run} run
 * @param {number[]} front
 * @param {Metric[]} pair
 */
function frontTable(run, front, pair) {
  const rows = front
    .slice(0, mostFrontRows)
    .map((i) =>
      html(
        "tr",
        {},
        html("td", { class: "number" }, trialLink(run, i + 1)),
        ...pair.map(({ metric, values }) => html("td", { class: "number" }, amount(metric, values[i]))),
        html("td", {}, html("code", {}, settings(run, i, 12))),
      ),
    );
  const heading = ["trial", ...pair.map(({ metric }) => metric)].map((text) => html("th", { class: "number" }, text));
  return grid([...heading, html("th")], rows);
}

/**
 * @param {() => void} redraw
 * @returns {Section}
 */
export function frontSection(redraw) {
  let picked = false;
  const pickers = ["First", "Second"].map((which) => {
    const picker = {
      /** Set until the reader says which way is better for the metric. */
      guessed: true,
      metric: menu(`${which} metric`, () => pick(true)),
      way: menu(`${which} metric's goal`, () => pick(false), ["least", "most"]),
    };
    /** @param {boolean} guessed */
    function pick(guessed) {
      [picked, picker.guessed] = [true, guessed];
      redraw();
    }
    return picker;
  });
  const { element, note, body } = panel("front", "Trade-off", ...pickers.map(({ way, metric }) => html("span", {}, way, metric)));
  const [caption, listed] = [html("summary"), html("div")];
  const list = html("details", {}, caption, listed);
  element.append(list);

  /**
   * @param {Run} run
   * @returns {Metric[]}
   */
  function chosenPair({ front = [], trials: { metrics } }) {
    const names = metrics.map(({ metric }) => metric);
    return pickers.map(({ metric, way, guessed }, i) => {
      offer(metric, names);
      if (!picked) metric.value = front[i].metric;
      const column = metrics[metric.selectedIndex];
      const goal = front.find((known) => known.metric === column.metric) ?? column;
      if (guessed) way.value = goal.maximize ? "most" : "least";
      return { ...column, maximize: way.value === "most" };
    });
  }

  /** @param {Run} run */
  function show(run) {
    element.hidden = !run.front;
    if (element.hidden) return;
    const pair = chosenPair(run);
    const [up, across] = pair;
    const unmet = new Set(run.trials.unmet);
    const both = [...up.values.keys()].filter((i) => up.values[i] !== null && across.values[i] !== null && !unmet.has(i + 1));
    list.hidden = both.length === 0;
    if (list.hidden) {
      note.textContent = "No trial has both metrics.";
      fill(body);
      return;
    }
    /** @type {(index: number) => Place} */
    const placeOf = (i) => [across.values[i] ?? 0, up.values[i] ?? 0];
    const axisOf = (/** @type {Metric} */ { metric, values }) => ({
      scale: scaleOf(both.map((i) => values[i])),
      title: metric,
      format: (/** @type {number} */ x) => amount(metric, x),
    });
    const front = unbeaten(both, pair);
    const chart = new Chart(body, axisOf(across), axisOf(up));
    chart.cloud("trial", both, placeOf);
    chart.line("leading", front.toReversed().map(placeOf), "steps");
    chart.cloud("leading", front, placeOf);
    chart.markRoles(run, placeOf, both);
    chart.inspect(run, placeOf);
    note.textContent = "The front is the trials that no other beats on both metrics.";
    caption.textContent = `${count(front.length, "trial")} on the front${front.length > mostFrontRows ? `; the first ${mostFrontRows}` : ""}`;
    fill(listed, frontTable(run, front, pair));
  }
  return { element, show };
}
