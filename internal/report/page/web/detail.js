// Shows all that is known of one trial.

import { button, html } from "./dom.js";
import { amount, seconds } from "./format.js";

/** @import { Coded, Run } from "./types.js" */

/**
 * @template T
 * @param {Coded<T>} column
 * @param {number} index
 * @returns {T | undefined}
 */
export function cellOf(column, index) {
  return column.values[column.index[index]];
}

/**
 * Reads "a=1 b=2".
 * @param {Run} run
 * @param {number} index
 */
export function settings(run, index, most = Infinity) {
  const params = run.trials.params.filter((param) => param.index[index] >= 0);
  const words = params.slice(0, most).map((param) => `${param.name}=${cellOf(param, index)}`);
  return words.join(" ") + (params.length > most ? " …" : "");
}

/** @param {string} status */
export function statusTag(status) {
  return html("span", { class: "status", "data-status": status }, status.replaceAll("_", " "));
}

/** @param {{label: string, lines: string[]}[]} facts */
export function factList(facts) {
  return html("dl", {}, ...facts.flatMap(({ label, lines }) => [html("dt", {}, label), html("dd", {}, lines.join("\n"))]));
}

/**
 * @param {Run} run
 * @param {number} index
 */
export function openTrial(run, index) {
  const { status, metrics, elapsed, remarks } = run.trials;
  const remark = cellOf(remarks, index);
  const facts = metrics
    .filter(({ values }) => values[index] !== null)
    .map(({ metric, values }) => ({ label: metric, lines: [amount(metric, values[index])] }));
  const close = button("Close", () => dialog.close());
  const dialog = html(
    "dialog",
    { closedby: "any" },
    html("header", {}, html("h2", {}, `Trial ${index + 1} `, statusTag(cellOf(status, index) ?? "")), close),
    html("pre", { class: "settings" }, settings(run, index) || "(no parameters)"),
    remark && html("p", {}, remark.message),
    Boolean(remark?.log) && html("pre", { class: "log" }, remark?.log),
    factList([...facts, { label: "finished at", lines: [seconds(elapsed[index])] }]),
  );
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {Run} run
 * @param {number} trial is its number, or 0 if the run does not hold it
 */
export function trialLink(run, trial, label = String(trial)) {
  return trial > 0 && button(label, () => openTrial(run, trial - 1), { class: "link" });
}
