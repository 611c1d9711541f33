// Charts as inline SVG. Their colours are the page's, so they follow light and dark.

import { dot, line, type Markish, type PlotOptions, plot, rectY, ruleY } from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { groupBy } from "../base/grouping.ts";
import { Html, html } from "./html.ts";
import { type Chart, cellText, type Figure } from "./summary.ts";

const COLOURS = ["accent", "second", "third", "quiet"].map((name) => `var(--${name})`);

/** `about` says what it shows, for someone who cannot see it. A histogram's rows have `from` and `to` in place of x. */
export function plotted(about: string, rows: Figure["rows"], chart: Extract<Chart, { x: string }>): Html {
  const { x, y } = chart;
  function draw(marks: Markish[], more: PlotOptions = {}): Html {
    const drawn = plot({
      document: parseHTML("<!doctype html><html><body></body></html>").document,
      ariaLabel: about,
      width: 460,
      height: 280,
      marginLeft: 52,
      marginTop: 28,
      marginBottom: 42,
      x: { label: x, nice: true, ...more.x },
      y: { label: y, nice: true, grid: true, ...more.y },
      marks,
    });
    return new Html(drawn.outerHTML);
  }

  if (chart.type === "histogram")
    return draw([rectY(rows, { x1: "from", x2: "to", y, fill: COLOURS[0], inset: 0.5 }), ruleY([0])], {
      y: { tickFormat: "%" },
    });
  const values = (...names: string[]) => rows.flatMap((row) => names.map((name) => row[name] as number));
  if (chart.type === "curve") {
    const diagonal = [Math.min, Math.max].map((extreme) => extreme(...values(x, y))).map((end) => [end, end]);
    return draw([
      line(diagonal, { stroke: COLOURS[3], strokeDasharray: "4 4" }),
      line(rows, { x, y, stroke: COLOURS[0], strokeWidth: 2 }),
      chart.withDots ? dot(rows, { x, y, fill: COLOURS[0], r: 3.5 }) : null,
    ]);
  }
  const series = [...groupBy(rows, (row) => cellText(row[chart.series]))];
  const colourOf = (place: number) => COLOURS[Math.min(place, COLOURS.length - 1)];
  const marks = series.map(([, own], place) => dot(own, { x, y, fill: colourOf(place), r: 4 }));
  const keys = series.map(
    ([name], place) => html`<span class="key" style="--colour:${colourOf(place)}">${name}</span>`,
  );
  const ticks = Math.min(Math.max(...values(x)), 8);
  return html`${draw(marks, { x: { ticks, tickFormat: "d", inset: 8 }, y: { inset: 6 } })}<p>${keys}</p>`;
}
