// Draws axes, lines and clouds of trials as SVG.

import { openTrial, settings } from "./detail.js";
import { fill, html, svg } from "./dom.js";
import { trimmed } from "./format.js";

/** @import { Scale } from "./scale.js" */
/** @import { Run } from "./types.js" */

/** @typedef {{scale: Scale, title: string, format: (value: number) => string}} Axis */
/** @typedef {[x: number, y: number]} Place */

const inset = { top: 24, right: 14, bottom: 42, left: 64 };

/** How near the pointer must be to a trial, in pixels. */
const reach = 14;

/** More dots than this would hide each other. */
const crowd = 3000;

export class Chart {
  /** @type {{x: number, y: number, index: number}[]} */
  #drawn = [];

  /**
   * Replaces what the holder shows.
   * @param {HTMLElement} holder
   * @param {Axis} across
   * @param {Axis} up
   */
  constructor(holder, across, up) {
    this.across = across;
    this.up = up;
    this.right = Math.max(holder.clientWidth, 240) - inset.right;
    this.bottom = 300 - inset.bottom;
    const size = `0 0 ${this.right + inset.right} ${this.bottom + inset.bottom}`;
    this.image = svg("svg", { viewBox: size, role: "img", "aria-label": `${up.title} against ${across.title}` });
    this.tip = html("div", { class: "tip", hidden: "" });
    this.#drawAxes();
    fill(holder, html("div", { class: "chart" }, this.image, this.tip));
  }

  /** @param {Place} place */
  #pixel([x, y]) {
    return {
      x: Math.round(10 * (inset.left + this.across.scale.at(x) * (this.right - inset.left))) / 10,
      y: Math.round(10 * (this.bottom - this.up.scale.at(y) * (this.bottom - inset.top))) / 10,
    };
  }

  #drawAxes() {
    const { across, up, right, bottom } = this;
    const titled = (/** @type {Axis} */ axis) => axis.title + (axis.scale.log ? " (log scale)" : "");
    for (const tick of across.scale.ticks(Math.max(3, Math.floor(right / 100)))) {
      const { x } = this.#pixel([tick, 1]);
      this.image.append(
        svg("path", { class: "axis", d: `M${x} ${bottom}v4` }),
        svg("text", { x, y: bottom + 18, "text-anchor": "middle" }, trimmed(across.format(tick))),
      );
    }
    for (const tick of up.scale.ticks(6)) {
      const { y } = this.#pixel([1, tick]);
      this.image.append(
        svg("path", { class: "rule", d: `M${inset.left} ${y}H${right}` }),
        svg("text", { x: inset.left - 8, y: y + 4, "text-anchor": "end" }, trimmed(up.format(tick))),
      );
    }
    this.image.append(
      svg("path", { class: "axis", d: `M${inset.left} ${bottom}H${right}` }),
      svg("text", { x: right, y: bottom + 37, "text-anchor": "end" }, titled(across)),
      svg("text", { x: 0, y: 11 }, titled(up)),
    );
  }

  /**
   * @param {string} kind
   * @param {Place[]} places
   * @param {"straight" | "steps"} path
   */
  line(kind, places, path = "straight") {
    const moves = places.map((place, i) => {
      const { x, y } = this.#pixel(place);
      if (i === 0) return `M${x} ${y}`;
      return path === "steps" ? `H${x}V${y}` : `L${x} ${y}`;
    });
    this.image.append(svg("path", { class: `line ${kind}`, d: moves.join("") }));
  }

  /**
   * Draws a dot for each trial, or for a crowd of them a grid that is darker where they are dense.
   * @param {string} kind
   * @param {number[]} indices
   * @param {(index: number) => Place} placeOf
   */
  cloud(kind, indices, placeOf) {
    const crowded = indices.length > crowd;
    const side = crowded ? 4 : 1;
    /** @type {Map<number, {x: number, y: number, index: number, trials: number}>} */
    const cells = new Map();
    let fullest = 1;
    for (const index of indices) {
      const exact = this.#pixel(placeOf(index));
      const [x, y] = [side * Math.round(exact.x / side), side * Math.round(exact.y / side)];
      const cell = cells.get(x * 4096 + y) ?? { x, y, index, trials: 0 };
      cells.set(x * 4096 + y, cell);
      fullest = Math.max(fullest, ++cell.trials);
    }
    const shades = Array(crowded ? 6 : 1).fill("");
    for (const cell of cells.values()) {
      shades[Math.floor((shades.length * Math.log(cell.trials)) / Math.log(fullest + 1))] += `M${cell.x} ${cell.y}h0`;
      this.#drawn.push(cell);
    }
    const look = `cloud ${kind}${crowded ? " crowded" : ""}`;
    this.image.append(...shades.map((d, i) => svg("path", { class: look, d, opacity: (i + 1.5) / (shades.length + 0.5) })));
  }

  /**
   * @param {string} role
   * @param {Place} place
   */
  mark(role, place) {
    const { x, y } = this.#pixel(place);
    const leftward = x > this.right - 80;
    this.image.append(
      svg("circle", { class: `mark ${role}`, cx: x, cy: y, r: 5 }),
      svg(
        "text",
        { class: `label ${role}`, x: x + (leftward ? -8 : 8), y: y - 8, "text-anchor": leftward ? "end" : "start" },
        role,
      ),
    );
  }

  /**
   * Marks the winner and the default.
   * @param {Run} run
   * @param {(index: number) => Place} placeOf
   * @param {number[]} indices are the trials that have a place
   */
  markRoles(run, placeOf, indices) {
    for (const { roles, trial } of run.standings) {
      const role = roles.find((name) => ["winner", "best", "default"].includes(name));
      if (role && indices.includes(trial - 1)) this.mark(role, placeOf(trial - 1));
    }
  }

  /**
   * Names the trial under the pointer, and opens it on a click.
   * @param {Run} run
   * @param {(index: number) => Place} placeOf
   */
  inspect(run, placeOf) {
    const nearest = (/** @type {MouseEvent} */ event) => {
      const box = this.image.getBoundingClientRect();
      const far = (/** @type {{x: number, y: number}} */ dot) =>
        Math.hypot(dot.x + box.x - event.clientX, dot.y + box.y - event.clientY);
      const dot = this.#drawn.reduce((a, b) => (far(b) <= far(a) ? b : a));
      return far(dot) <= reach ? dot : undefined;
    };
    this.image.addEventListener("pointermove", (event) => {
      const dot = nearest(event);
      this.tip.hidden = !dot;
      if (!dot) return;
      const [x, y] = placeOf(dot.index);
      const title = `Trial ${dot.index + 1}: ${this.up.format(y)} at ${this.across.format(x)}`;
      fill(this.tip, html("b", {}, title), html("code", {}, settings(run, dot.index, 12)));
      this.tip.style.top = `${dot.y + 12}px`;
      this.tip.style.left = `${Math.max(0, Math.min(dot.x + 12, this.right - this.tip.offsetWidth))}px`;
    });
    this.image.addEventListener("pointerleave", () => {
      this.tip.hidden = true;
    });
    this.image.addEventListener("click", (event) => {
      const dot = nearest(event);
      if (dot) openTrial(run, dot.index);
    });
  }
}
