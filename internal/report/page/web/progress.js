// The best so far over time, above every trial that worked.

import { Chart } from "./chart.js";
import { menu, panel } from "./dom.js";
import { amount, figure, seconds } from "./format.js";
import { scaleOf } from "./scale.js";

/** @import { Place } from "./chart.js" */
/** @import { Run, Section } from "./types.js" */

/**
 * @param {() => void} redraw
 * @returns {Section}
 */
export function progressSection(redraw) {
  const by = menu("Horizontal axis", redraw, ["by time", "by trial"]);
  const { element, title, note, body } = panel("progress", "Best so far", by);

  /** @param {Run} run */
  function show(run) {
    const { elapsed, metrics } = run.trials;
    const values = metrics[0].values;
    const worked = [...values.keys()].filter((i) => values[i] !== null);
    element.hidden = run.state === "imported" ? worked.length === 0 : run.progress.length === 0;
    if (element.hidden) return;
    const timed = elapsed.some((s) => s > 0);
    by.hidden = !timed;
    const byTime = timed && by.selectedIndex === 0;
    const xs = byTime ? elapsed : elapsed.map((_, i) => i + 1);
    /** @type {(index: number) => Place} */
    const placeOf = (i) => [xs[i], values[i] ?? 0];

    const clock = run.replayed ? "modelled time" : "time into the search";
    const scale = scaleOf(xs, { log: false, whole: !byTime });
    const chart = new Chart(body, byTime ? { scale, title: clock, format: seconds } : { scale, title: "trial", format: figure }, {
      scale: scaleOf(values),
      title: run.objective,
      format: (y) => amount(run.objective, y),
    });
    chart.cloud("trial", worked, placeOf);
    const last = run.progress.at(-1);
    const steps = run.progress.map((step) => placeOf(step.trial - 1));
    if (last) chart.line("leading", [...steps, [xs.reduce((a, b) => Math.max(a, b)), last.value]], "steps");
    chart.markRoles(run, placeOf, worked);
    chart.inspect(run, placeOf);
    title.textContent = last ? "Best so far" : "Trials in order";
    note.textContent =
      `Each dot is a trial as the search measured it; ${run.maximize ? "higher" : "lower"} is better.` +
      (last ? ` The last gain came at trial ${figure(last.trial)} of ${figure(xs.length)}.` : "");
  }
  return { element, show };
}
