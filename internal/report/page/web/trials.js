// The table of trials. It draws one page of rows at a time, so any number is quick.

import { statusTag, trialLink } from "./detail.js";
import { button, fill, grid, html, panel } from "./dom.js";
import { count, figure } from "./format.js";
import { columnsOf, matching, ordered } from "./query.js";

/** @import { Column } from "./query.js" */
/** @import { Run, Section } from "./types.js" */

const pageRows = 20;

/**
 * @param {Run} run
 * @param {Column[]} columns
 * @param {number} index
 */
function trialRow(run, columns, index) {
  const role = run.standings.find(({ trial }) => trial === index + 1)?.roles.find((name) => name !== "finalist");
  const remark = run.trials.unmet.includes(index + 1) ? "misses a requirement" : role;
  const cells = columns.map(({ id, text }) => {
    if (id === "trial") return html("td", { class: "number" }, trialLink(run, index + 1));
    if (id !== "status") return html("td", { class: "number" }, text(index));
    return html("td", {}, statusTag(text(index)), remark && html("span", { class: `role ${role ?? ""}` }, remark));
  });
  return html("tr", {}, ...cells);
}

/**
 * @param {() => void} redraw
 * @returns {Section}
 */
export function trialsSection(redraw) {
  const sort = { id: "objective", reversed: false };
  let page = 0;
  /** @param {number} to */
  function turn(to) {
    page = to;
    redraw();
  }
  const filter = html("input", { type: "search", placeholder: "name=value, or any word", "aria-label": "Filter" });
  filter.addEventListener("input", () => turn(0));
  const [previous, next] = [button("Previous", () => turn(page - 1)), button("Next", () => turn(page + 1))];
  const { element, note, body } = panel("trials", "Trials", filter, previous, next);

  /**
   * @param {Column} column
   * @param {string} order
   */
  function headingCell({ id, title }, order) {
    const control = button(title, () => {
      Object.assign(sort, { id, reversed: sort.id === id && !sort.reversed });
      turn(0);
      /** @type {HTMLElement | null} */ (body.querySelector("th:not([aria-sort=none]) button"))?.focus({ preventScroll: true });
    });
    return html("th", { class: id === "status" ? "" : "number", "aria-sort": order }, control);
  }

  /** @param {Run} run */
  function show(run) {
    element.hidden = run.trials.elapsed.length === 0;
    const columns = columnsOf(run.trials);
    const sorted = columns.find(({ id }) => id === sort.id) ?? columns[0];
    const descending = Boolean(sorted.descending) !== sort.reversed;
    const indices = ordered(matching(run.trials, filter.value), sorted, descending);
    page = Math.max(0, Math.min(page, Math.ceil(indices.length / pageRows) - 1));
    const first = page * pageRows;
    const shown = indices.slice(first, first + pageRows);
    previous.disabled = page === 0;
    next.disabled = first + pageRows >= indices.length;
    note.textContent = shown.length
      ? `${figure(first + 1)} to ${figure(first + shown.length)} of ${count(indices.length, "trial")}. A heading sorts, and a trial's number opens it.`
      : "No trial matches.";
    const order = descending ? "descending" : "ascending";
    const heading = columns.map((column) => headingCell(column, column === sorted ? order : "none"));
    const scrolled = body.firstElementChild?.scrollLeft ?? 0;
    const table = grid(
      heading,
      shown.map((index) => trialRow(run, columns, index)),
    );
    fill(body, table);
    table.scrollLeft = scrolled;
  }
  return { element, show };
}
