// Stacked bars over time, from zero. They are plain elements, so that their text keeps its size at any width.

import { card, disclosure, element, styled, table, withAttributes } from "./dom.ts";
import { compact, day, hour } from "./format.ts";

export interface Series {
  readonly name: string;
  readonly colour: string;
  /** One for each time. */
  readonly values: readonly number[];
}

export interface Chart {
  readonly measure: string;
  readonly every: "hour" | "day";
  readonly times: readonly number[];
  readonly series: readonly Series[];
  format(value: number): string;
}

const MOST_LABELS = 5;

/** The least of 1, 2 and 5 times a power of ten that is at least this. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

export const swatch = (colour: string) => styled(element("i.swatch"), { background: colour });

export function barChart({ measure, every, times, series, format }: Chart): HTMLElement {
  const totals = times.map((_, place) => series.reduce((sum, { values }) => sum + values[place], 0));
  const highest = Math.max(1, ...totals);
  const step = roundStep(Math.max(1, highest / 5));
  const ticks = Array.from({ length: Math.ceil(highest / step) + 1 }, (_, place) => place * step);
  const top = ticks[ticks.length - 1];
  const tickOf = every === "day" ? day : hour;
  const nameOf = (place: number) =>
    `${day(times[place])}${every === "hour" ? ` ${hour(times[place])}` : ""}${place === times.length - 1 ? " (so far)" : ""}`;

  const bars = times.map((_, place) => {
    const parts = series.map(({ colour, values }) =>
      styled(element("i"), { height: `${(100 * values[place]) / top}%`, background: colour }),
    );
    const lines = series.map(({ name, values }) => `${name}: ${format(values[place])}`);
    return withAttributes(element("div.bar", ...parts), { title: [nameOf(place), ...lines].join("\n") });
  });
  const stride = Math.ceil(times.length / MOST_LABELS);
  const labels = times.map((time, place) => element("span", place % stride === Math.floor(stride / 2) && tickOf(time)));
  const chart = element(
    "div.chart",
    element("div.y-title", `${measure} per ${every}`),
    element("div.y-ticks", ...ticks.map((tick) => element("span", compact(tick)))),
    element("div.plot", element("div.rules", ...ticks.map(() => element("i"))), ...bars),
    element("div.x-ticks", ...labels),
    element("div.x-title", every === "day" ? "Day (UTC). Today is not over." : "Hour (UTC). The last is not over."),
  );
  const label = `${measure} per ${every}, by shelf`;
  const rows = times.map((_, place) => [
    nameOf(place),
    ...series.map(({ values }) => format(values[place])),
    format(totals[place]),
  ]);
  return card(
    `${measure} by shelf`,
    element("ul.legend", ...series.map(({ name, colour }) => element("li", swatch(colour), name))),
    withAttributes(chart, { role: "img", "aria-label": `${label}. The table after it has the figures.` }),
    disclosure("Show as a table", table(label, ["UTC", ...series.map(({ name }) => name), "Total"], rows.reverse())),
  );
}
