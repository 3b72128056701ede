// Failed trials by cause, each with one example.

import { statusTag, trialLink } from "./detail.js";
import { fill, html, panel } from "./dom.js";
import { figure } from "./format.js";

/** @import { Section } from "./types.js" */

/** @returns {Section} */
export function failuresSection() {
  const { element, note, body } = panel("failures", "Failures");
  note.textContent = "A parameter is named where no trial worked with those values of it.";
  let drawn = "";
  return {
    element,
    show(run) {
      element.hidden = run.failures.length === 0;
      // Drawing them again would lose the reader's place in a log.
      const key = JSON.stringify([run.name, run.origin, run.failures]);
      if (key === drawn) return;
      drawn = key;
      fill(
        body,
        ...run.failures.map(({ status, count, where, trial, message, log }) =>
          html(
            "article",
            {},
            html("h3", {}, `${figure(count)} `, statusTag(status), ` ${where}`),
            html("p", {}, trialLink(run, trial, `Trial ${trial}`), `: ${message}`),
            log !== "" && html("pre", { class: "log" }, log),
          ),
        ),
      );
    },
  };
}
