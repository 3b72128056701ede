// The top of the page: what won, by how much, and whether to believe it.

import { factList } from "./detail.js";
import { button, fill, html } from "./dom.js";

/** @import { Section } from "./types.js" */

/** @returns {Section} */
export function overviewSection() {
  const [heading, tiles, rest] = [html("div"), html("div", { class: "tiles" }), html("div")];
  const flags = html("pre", { class: "settings" });
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(flags);
    await navigator.clipboard.writeText(flags.textContent ?? "");
    copy.textContent = "Copied";
  });
  const winner = html("div", { class: "winning" }, flags, copy);
  return {
    element: html("section", { id: "overview" }, heading, tiles, winner, rest),
    show({ name, origin, state, brief }) {
      const badge = state !== "finished" && html("span", { class: `badge ${state}` }, state);
      fill(heading, html("h1", {}, html("span", {}, name), badge), html("p", { class: "note" }, origin));
      fill(
        tiles,
        ...brief.tiles.map(({ label, value, note, doubtful }) =>
          html(
            "div",
            {},
            html("h2", {}, label),
            html("b", doubtful ? { class: "doubtful" } : {}, value),
            html("p", { class: "note" }, note),
          ),
        ),
      );
      winner.hidden = !brief.winner;
      if (flags.textContent !== brief.winner) {
        flags.textContent = brief.winner;
        copy.textContent = "Copy";
      }
      fill(rest, ...brief.warnings.map((text) => html("p", { class: "warning" }, text)), factList(brief.facts));
    },
  };
}
