// The winner and the default under the device's peak bandwidth and arithmetic rate.

import { Chart } from "./chart.js";
import { fill, panel } from "./dom.js";
import { figure } from "./format.js";
import { scaleOf } from "./scale.js";

/** @import { Section } from "./types.js" */

/** @returns {Section} */
export function rooflineSection() {
  const { element, note, body } = panel("roofline", "Roofline");
  return {
    element,
    show({ roofline, roofNotes, progress }) {
      const points = roofline.flatMap(({ role, intensity, gflops }) =>
        intensity && gflops ? [{ role, intensity, gflops }] : [],
      );
      const { peak_gflops: rate = 0, peak_bandwidth: bandwidth = 0 } = roofline.at(0) ?? {};
      const drawable = points.length > 0 && rate > 0 && bandwidth > 0;
      element.hidden = progress.length === 0;
      element.classList.toggle("missing", !drawable);
      note.textContent = roofNotes.join(" ");
      fill(body);
      if (!drawable) return;
      const ridge = rate / bandwidth;
      const intensities = [ridge, ...points.map((point) => point.intensity)];
      const [left, right] = [Math.min(...intensities) / 8, Math.max(...intensities) * 8];
      const rates = [left * bandwidth, rate * 1.5, ...points.map((point) => point.gflops)];
      const chart = new Chart(
        body,
        { scale: scaleOf([left, right], { log: true }), title: "FLOP a byte", format: figure },
        { scale: scaleOf(rates, { log: true }), title: "GFLOP/s", format: figure },
      );
      chart.line("roof", [
        [left, left * bandwidth],
        [ridge, rate],
        [right, rate],
      ]);
      for (const { role, intensity, gflops } of points) chart.mark(role, [intensity, gflops]);
    },
  };
}
