// Puts the page together, and keeps it in step with its data and its window.

import { fill, html } from "./dom.js";
import { effectsSection } from "./effects.js";
import { failuresSection } from "./failures.js";
import { frontSection } from "./front.js";
import { follow } from "./live.js";
import { overviewSection } from "./overview.js";
import { progressSection } from "./progress.js";
import { rooflineSection } from "./roofline.js";
import { standingsSection } from "./standings.js";
import { tablesSection } from "./tables.js";
import { trialsSection } from "./trials.js";

/** @import { Run, Section, Update } from "./types.js" */

/** @type {Run[]} */
let runs = [];
/** The run that the reader picked, or -1 to follow the newest. */
let pickedRun = -1;

const currentRun = () => runs.at(pickedRun);

/** @param {(redraw: () => void) => Section} make */
function mount(make) {
  const section = make(() => {
    const run = currentRun();
    if (run) section.show(run);
  });
  section.element.hidden = true;
  return section;
}

const [overview, progress, roofline, front] = [overviewSection, progressSection, rooflineSection, frontSection].map(mount);
const [tables, standings, effects, failures, trialTable] = [
  tablesSection,
  standingsSection,
  effectsSection,
  failuresSection,
  trialsSection,
].map(mount);
// The roofline comes before the front, whose width depends on it.
const charts = [progress, roofline, front];
const notice = html("p", { class: "note", role: "status" });
const runMenu = html("select", { "aria-label": "Job", hidden: "" });

function draw() {
  const run = currentRun();
  if (!run) return;
  document.title = `${run.name} · tunerd`;
  const sections = [overview, tables, standings, effects, failures, trialTable, ...charts];
  for (const section of sections) section.element.hidden = section === front && !run.front;
  for (const section of sections) section.show(run);
}

/** @param {Update} update */
function take(update) {
  const before = currentRun();
  runs = update.runs.map((run, i) => run ?? runs[i]);
  if (runs.length !== runMenu.length) {
    fill(runMenu, ...runs.map(({ name }, i) => html("option", {}, `${i + 1}. ${name}`)));
    runMenu.selectedIndex = pickedRun < 0 ? runs.length - 1 : pickedRun;
    runMenu.hidden = runs.length < 2;
  }
  // A tab that nobody sees draws nothing.
  if (currentRun() !== before && !document.hidden) draw();
}

async function start() {
  const pair = html("div", { class: "pair" }, front.element, roofline.element);
  const parts = [overview, progress, standings, tables, effects, { element: pair }, failures, trialTable];
  const main = html(
    "main",
    {},
    html("nav", {}, html("b", {}, "tunerd"), notice, runMenu),
    ...parts.map(({ element }) => element),
  );
  document.body.append(main);
  runMenu.addEventListener("change", () => {
    pickedRun = runMenu.selectedIndex;
    draw();
  });
  document.addEventListener("visibilitychange", () => document.hidden || draw());

  /** @type {Update} */
  const first = JSON.parse(document.getElementById("data")?.textContent ?? "");
  if (first.done) pickedRun = 0;
  take(first);
  let width = main.clientWidth;
  new ResizeObserver(() => {
    if (width === main.clientWidth) return;
    width = main.clientWidth;
    requestAnimationFrame(() => {
      const run = currentRun();
      for (const chart of charts) if (run) chart.show(run);
    });
  }).observe(main);
  if (first.done) return;
  notice.textContent = "Live. This page follows the run.";
  notice.textContent = await follow(first.version, take);
}

start();
