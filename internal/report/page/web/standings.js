// The winner against its ties, the other finalists and the default.

import { trialLink } from "./detail.js";
import { button, fill, grid, html, panel } from "./dom.js";
import { amount, figure, percent } from "./format.js";
import { rangeBar } from "./range.js";
import { scaleOf } from "./scale.js";

/** @import { Run, Section } from "./types.js" */

const fewStandings = 8;

/**
 * @param {number} value
 * @param {number} best
 */
function gap(value, best) {
  const ratio = value / best;
  if (!(ratio > 0 && ratio < Infinity)) return "";
  return ratio >= 2 ? `${ratio.toFixed(2)}×` : `${ratio < 1 ? "−" : "+"}${percent(Math.abs(ratio - 1))}`;
}

/**
 * @param {() => void} redraw
 * @returns {Section}
 */
export function standingsSection(redraw) {
  let all = false;
  const more = button("", () => {
    all = !all;
    redraw();
  });
  const { element, note, body } = panel("standings", "Winner, ties and default", more);

  /** @param {Run} run */
  function show(run) {
    const { standings, objective } = run;
    element.hidden = standings.length < 2;
    if (element.hidden) return;
    const few = standings.filter(({ roles }, i) => i < fewStandings || roles.includes("default"));
    more.hidden = few.length === standings.length;
    more.textContent = all ? "Show fewer" : `Show all ${standings.length}`;
    const shown = all ? standings : few;
    // A default that is far behind would squeeze all the others into one spot.
    const best = standings[0].value;
    const near = shown.filter(({ value }) => !(Math.max(value / best, best / value) > 2));
    const scale = scaleOf(near.flatMap(({ value, interval }) => [value, ...interval]));
    const rows = shown.map((standing, i) => {
      const { roles, value, interval, samples } = standing;
      const bar = near.includes(standing) ? rangeBar(scale, roles[0], value, interval) : "off the scale";
      return html(
        "tr",
        {},
        html("th", { class: roles[0] }, roles.join(", ")),
        html("td", { class: "number" }, amount(objective, value)),
        html("td", { class: "number" }, i > 0 && gap(value, best)),
        html("td", { class: "plot note", title: interval.map((x) => amount(objective, x)).join(" to ") }, bar),
        html("td", { class: "number" }, samples > 0 && figure(samples)),
        html("td", { class: "number" }, trialLink(run, standing.trial)),
        html("td", { class: "differences" }, html("code", {}, standing.differences)),
      );
    });
    const heading = ["", objective, "gap", "interval", "samples", "trial", "differs in"];
    const aligned = (/** @type {number} */ column) => ([1, 2, 4, 5].includes(column) ? "number" : "");
    fill(
      body,
      grid(
        heading.map((text, i) => html("th", { class: aligned(i) }, text)),
        rows,
      ),
    );
    note.textContent =
      standings[0].roles[0] === "winner"
        ? "From the finals. A bar is the median's 95% interval, or the range of fewer than six samples. " +
          "A tie cannot be told from the winner. Other finalists lost the rounds that they shared with it."
        : "From the search. No finals have confirmed these figures.";
  }
  return { element, show };
}
