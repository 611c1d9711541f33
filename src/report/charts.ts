// Charts as inline SVG. Their colours are the page's, so they follow light and dark.

import { dot, line, type Markish, type PlotOptions, plot, rectY, ruleY } from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { Html, html } from "./html.ts";

type Point = readonly [x: number, y: number];

interface Axes {
  /** What it shows, for someone who cannot see it. */
  readonly about: string;
  readonly x: string;
  readonly y: string;
}

const COLOURS = ["accent", "second", "third", "quiet"].map((name) => `var(--${name})`);

function draw({ about, x, y }: Axes, marks: Markish[], more: PlotOptions = {}): Html {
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

/** Points joined in order, against the diagonal. */
export function againstDiagonal(axes: Axes, points: readonly Point[], withDots: boolean): Html {
  const [least, most] = [Math.min, Math.max].map((extreme) => extreme(...points.flat()));
  return draw(axes, [
    line(
      [
        [least, least],
        [most, most],
      ],
      { stroke: COLOURS[3], strokeDasharray: "4 4" },
    ),
    line(points, { stroke: COLOURS[0], strokeWidth: 2 }),
    withDots ? dot(points, { fill: COLOURS[0], r: 3.5 }) : null,
  ]);
}

export function histogram(axes: Axes, bins: readonly { from: number; to: number; share: number }[]): Html {
  return draw(axes, [rectY(bins, { x1: "from", x2: "to", y: "share", fill: COLOURS[0], inset: 0.5 }), ruleY([0])], {
    y: { tickFormat: "%" },
  });
}

/** A set of dots for each series, whose x are whole numbers. */
export function scatter(axes: Axes, series: readonly { name: string; points: readonly Point[] }[]): Html {
  const colourOf = (place: number) => COLOURS[Math.min(place, COLOURS.length - 1)];
  const marks = series.map(({ points }, place) => dot(points, { fill: colourOf(place), r: 4 }));
  const keys = series.map(
    ({ name }, place) => html`<span class="key" style="--colour:${colourOf(place)}">${name}</span>`,
  );
  const last = Math.max(...series.flatMap(({ points }) => points.map(([x]) => x)));
  return html`${draw(axes, marks, { x: { ticks: Math.min(last, 8), tickFormat: "d", inset: 8 }, y: { inset: 6 } })}<p>${keys}</p>`;
}
