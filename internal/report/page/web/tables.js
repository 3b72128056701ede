// The tables that come as text: workloads and fusion decisions.

import { fill, grid, html, panel } from "./dom.js";

/** @import { Section } from "./types.js" */

/** @returns {Section} */
export function tablesSection() {
  const element = html("div", { id: "tables" });
  return {
    element,
    show({ tables }) {
      const sections = tables.map(({ title, heading, rows }, i) => {
        const { element: section, body } = panel(`table-${i + 1}`, title);
        const lines = rows.map((row) =>
          html("tr", {}, ...row.map((text) => html("td", { class: text.length > 24 ? "prose" : "" }, text))),
        );
        fill(
          body,
          grid(
            heading.map((text) => html("th", {}, text)),
            lines,
          ),
        );
        return section;
      });
      fill(element, ...sections);
    },
  };
}
