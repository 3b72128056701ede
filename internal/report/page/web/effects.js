// How the objective follows each parameter.

import { button, fill, html, panel } from "./dom.js";
import { amount, count, percent } from "./format.js";
import { rangeBar } from "./range.js";
import { scaleOf } from "./scale.js";

/** @import { Scale } from "./scale.js" */
/** @import { Effect, Run, Section } from "./types.js" */

const fewEffects = 9;

/**
 * @param {Run} run
 * @param {Effect} effect
 * @param {Scale} scale
 */
function effectCard(run, { parameter, share, levels }, scale) {
  const top = (run.maximize ? Math.max : Math.min)(...levels.map((level) => level.best));
  const rows = levels.map(({ label, trials, best, median }) =>
    html(
      "tr",
      { title: `${label}: ${count(trials, "trial")}` },
      html("th", {}, html("code", {}, label)),
      html("td", { class: "plot" }, rangeBar(scale, best === top ? "best" : "", best, [best, median])),
      html("td", { class: "number" }, amount(run.objective, best)),
      html("td", { class: "number note" }, amount(run.objective, median)),
    ),
  );
  const heading = html(
    "tr",
    { class: "note" },
    html("td", { colspan: 3, class: "number" }, "best"),
    html("td", { class: "number" }, "median"),
  );
  return html(
    "article",
    {},
    html("h3", {}, html("code", {}, parameter), html("span", {}, percent(share))),
    html("progress", { value: share, "aria-hidden": "true" }),
    html("table", {}, heading, ...rows),
  );
}

/**
 * @param {() => void} redraw
 * @returns {Section}
 */
export function effectsSection(redraw) {
  let all = false;
  const more = button("", () => {
    all = !all;
    redraw();
  });
  const { element, note, body } = panel("effects", "What each parameter does", more);
  body.className = "cards";
  const legend =
    "The percentage is its share of the variation between trials. " +
    "Each bar runs from a value's best trial to its median one, all on one scale.";
  return {
    element,
    show(run) {
      const { effects } = run;
      note.textContent = `${legend} ${run.effectsCaveat}`.trim();
      element.hidden = effects.length === 0;
      more.hidden = effects.length <= fewEffects;
      more.textContent = all ? "Show fewer" : `Show all ${effects.length}`;
      const scale = scaleOf(effects.flatMap(({ levels }) => levels.flatMap(({ best, median }) => [best, median])));
      fill(body, ...(all ? effects : effects.slice(0, fewEffects)).map((effect) => effectCard(run, effect, scale)));
    },
  };
}
