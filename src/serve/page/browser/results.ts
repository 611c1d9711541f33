// What the lists have earned in a period: in all, over time, and by shelf.

import { DAY, HOUR } from "../../../base/durations.ts";
import type { Stats, StatsRow } from "../../../online/lists/stats.ts";
import type { Status } from "../../status/schema.ts";
import { barChart, type Chart, swatch } from "./chart.ts";
import { type Child, card, code, element, empty, table } from "./dom.ts";
import { money, percent, ratio, span, whole } from "./format.ts";

export type Period = Pick<Chart, "every" | "times">;

/** From a choice such as "7 day". The last of its hours or days is the present one. */
export function periodOf(choice: string, now: number): Period {
  const [count, every] = choice.split(" ") as [string, Period["every"]];
  const step = every === "day" ? DAY : HOUR;
  const first = now - (now % step) - (Number(count) - 1) * step;
  return { every, times: Array.from({ length: Number(count) }, (_, place) => first + place * step) };
}

/** The style has so many. With more shelves, the last is for all the smaller ones. */
const COLOURS = 6;

type Count = "lists" | "engaged" | "clicks" | "purchases" | "revenue";
const sum = (rows: readonly StatsRow[], count: Count) => rows.reduce((sofar, row) => sofar + row[count], 0);

function tiles(rows: readonly StatsRow[]): HTMLElement {
  const tile = (name: string, figure: string, aside: string) =>
    element("div.card", element("dt", name), element("dd.figure", figure), element("dd", element("small", aside)));
  const lists = sum(rows, "lists");
  const per100 = (count: Count) => `${ratio(100 * sum(rows, count), lists)} per 100 lists`;
  return element(
    "dl.tiles",
    tile("Revenue", money(sum(rows, "revenue")), per100("revenue")),
    tile("Purchases", whole(sum(rows, "purchases")), per100("purchases")),
    tile("Clicks", whole(sum(rows, "clicks")), per100("clicks")),
    tile("Lists shown", whole(lists), `${percent(sum(rows, "engaged") / (lists || 1))} led to a click or purchase`),
  );
}

export function results({ rows, series = [] }: Stats, period: Period, { lists }: Status): Child[] {
  if (rows.length === 0)
    return [
      empty(
        "No lists were shown in this period",
        "Figures appear as soon as your shop asks for a list, with ",
        code("POST /v1/page"),
        " or ",
        code("/v1/recommend"),
        ", and sends clicks and purchases to ",
        code("/v1/events"),
        ". Until then, try a preview below.",
      ),
    ];
  const shelves = [...new Set(rows.map(({ shelf }) => shelf))]
    .map((name) => ({ name, own: rows.filter(({ shelf }) => shelf === name) }))
    .sort((a, b) => sum(b.own, "revenue") - sum(a.own, "revenue") || sum(b.own, "clicks") - sum(a.own, "clicks"));
  // In the order of their names, so that shelves keep their colours as they overtake each other.
  const named = shelves
    .slice(0, shelves.length > COLOURS ? COLOURS - 1 : COLOURS)
    .map(({ name }) => name)
    .sort();
  const groups = shelves.length > named.length ? [...named, "Other shelves"] : named;
  const groupOf = (shelf: string) => (named.includes(shelf) ? named.indexOf(shelf) : named.length);
  const colourOf = (group: number) => `var(--series${group})`;

  function chart(measure: string, count: Count, format: Chart["format"]): HTMLElement {
    const stacked = groups.map((name, group) => ({ name, colour: colourOf(group), values: period.times.map(() => 0) }));
    for (const row of series) {
      const place = period.times.indexOf(Date.parse(row.time));
      if (place >= 0) stacked[groupOf(row.shelf)].values[place] += row[count];
    }
    return barChart({ ...period, measure, format, series: stacked });
  }
  const lines = shelves.map(({ name, own }) => [
    element("span", swatch(colourOf(groupOf(name))), name),
    money(sum(own, "revenue")),
    whole(sum(own, "purchases")),
    whole(sum(own, "clicks")),
    whole(sum(own, "lists")),
    ratio(100 * sum(own, "clicks"), sum(own, "lists")),
  ]);
  return [
    tiles(rows),
    element(
      "div.pair",
      sum(rows, "revenue") > 0
        ? chart("Revenue", "revenue", money)
        : empty("No revenue yet", "Send each purchase with its ", code("revenue"), " to see what the lists bring in."),
      chart("Clicks", "clicks", whole),
    ),
    card(
      "Shelves",
      table("Shelves", ["Shelf", "Revenue", "Purchases", "Clicks", "Lists", "Clicks per 100 lists"], lines),
      element(
        "small",
        `A list is credited with the events that name it, or that are on one of its items within ${span(lists?.attributionWindow ?? 0)}. Some would have happened anyway: an experiment with a holdout shows how many.`,
      ),
    ),
  ];
}
