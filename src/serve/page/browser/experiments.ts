// Each experiment's verdict, its lifts with their intervals, and its variants' totals.

import type { ExperimentResult, VariantComparison } from "../../../online/lists/verdict.ts";
import type { Status } from "../../status/schema.ts";
import { roundStep } from "./chart.ts";
import { type Child, card, code, disclosure, element, empty, notice, styled, type Tone, table } from "./dom.ts";
import { change, date, money, percent, ratio, whole } from "./format.ts";

const MEASURES = [
  ["revenue", "Revenue"],
  ["purchases", "Purchases"],
  ["clicks", "Clicks"],
] as const;

type Lift = VariantComparison["clicks"];

function toneOf({ interval }: Lift): Tone {
  if (interval && interval[0] > 0) return "good";
  return interval && interval[1] !== null && interval[1] < 0 ? "bad" : "plain";
}

/** The server's intervals decide the winner. This only puts that in words. */
function verdictOf(comparison: VariantComparison, nameOf: (variant: string) => string): HTMLElement {
  const { variant, against, winner } = comparison;
  const having = (tone: Tone) =>
    new Intl.ListFormat("en-GB").format(MEASURES.flatMap(([key]) => (toneOf(comparison[key]) === tone ? key : [])));
  const [better, worse] = [having("good"), having("bad")];
  const beats = (first: string, second: string) => `${nameOf(first)} beats ${nameOf(second)}`.replace(/^y/, "Y");
  const pair = `${nameOf(variant)} and ${nameOf(against)}`;
  if (winner === variant) return notice("good", beats(variant, against), `It brings more ${better} per user.`);
  if (winner === against) return notice("bad", beats(against, variant), `It brings more ${worse} per user.`);
  if (better && worse)
    return notice(
      "unsure",
      `Mixed results between ${pair}`,
      `The first brings more ${better}, the second more ${worse}.`,
    );
  if (MEASURES.some(([key]) => comparison[key].interval))
    return notice("plain", `No winner so far between ${pair}`, "The differences could be chance. Let it run longer.");
  return notice("plain", `Too early to tell between ${pair}`, "Too few users have clicked or bought.");
}

/** On one scale, which has zero. An interval with no upper end runs to the edge. */
function liftChart(comparison: VariantComparison, pair: string): HTMLElement | undefined {
  if (!MEASURES.some(([key]) => comparison[key].interval)) return undefined;
  const ends = MEASURES.flatMap(([key]) => [comparison[key].lift ?? 0, ...(comparison[key].interval ?? [])]);
  const least = Math.min(-0.01, ...ends.map(Number));
  const most = Math.max(0.01, ...ends.map(Number));
  const step = roundStep((most - least) / 4);
  const [first, last] = [Math.floor(least / step), Math.ceil(most / step)];
  // Nothing can fall by more than all of it.
  const [from, to] = [Math.max(-1, first * step), last * step];
  const at = (lift: number) => `${(100 * (Math.max(lift, from) - from)) / (to - from)}%`;
  const rows = MEASURES.map(([key, name]) => {
    const { lift, interval } = comparison[key];
    const [low, high] = interval ?? [0, 0];
    const marks = interval && [
      styled(element(high === null ? "i.span.open" : "i.span"), {
        left: at(low),
        right: `calc(100% - ${at(high ?? to)})`,
      }),
      lift !== null && styled(element("i.point"), { left: at(lift) }),
    ];
    const tone = toneOf(comparison[key]);
    const range = high === null ? `${change(low)} or above` : `${change(low)} to ${change(high)}`;
    // An estimate whose interval has zero is not given as a result.
    const size = tone === "plain" ? "Not clear yet" : lift === null ? "Higher" : change(lift);
    return element(
      `div.lift.${tone}`,
      element("span", `${name} per user`),
      element("div.range", styled(element("i.zero"), { left: at(0) }), ...(marks ?? [])),
      element("div.size", element("b", size), element("small", interval ? range : "too few to tell")),
    );
  });
  const ticks = Array.from({ length: last - first + 1 }, (_, place) => (first + place) * step)
    .filter((tick) => tick >= from)
    .map((tick) => styled(element("span", tick === 0 ? "Same" : change(tick)), { left: at(tick) }));
  return element(
    "div",
    element("small", `The change with ${pair}. A dot is the estimate, and a bar is its range.`),
    ...rows,
    element("div.lift", element("div.scale", ...ticks)),
  );
}

function experimentCard(experiment: ExperimentResult, running: Status["variants"]): HTMLElement {
  const { from, to, variants, comparisons, warning } = experiment;
  const nameOf = (name: string) => (name === "default" ? "your model" : `“${name}”`);
  const holdouts = running.filter(({ model }) => model === undefined).map(({ variant }) => variant);
  const roleOf = (name: string) =>
    name === "default" ? "Your model" : holdouts.includes(name) && "The most popular items";
  const rows = variants.map(({ variant, share, users, clicks, purchases, revenue }) => [
    element("span", variant, element("small", roleOf(variant))),
    percent(share),
    whole(users),
    ratio(revenue, users),
    money(revenue),
    whole(purchases),
    whole(clicks),
  ]);
  const findings = comparisons.flatMap((comparison) => [
    verdictOf(comparison, nameOf),
    liftChart(comparison, `${nameOf(comparison.variant)}, against ${nameOf(comparison.against)}`),
  ]);
  return card(
    running.length > 0 ? `Running since ${date(from)}` : `Ran from ${date(from)} to ${date(to)}`,
    ...(warning ? [notice("bad", "No verdict: users are not shared out as they should be", warning)] : findings),
    table("Variants", ["Variant", "Share", "Users", "Revenue per user", "Revenue", "Purchases", "Clicks"], rows),
    element(
      "small",
      "This counts all that users did after their first list, over the whole experiment. The ranges hold with 95% confidence, however often you look.",
    ),
  );
}

export function experiments(all: readonly ExperimentResult[], { variants }: Status): Child[] {
  const keyOf = (shares: readonly { variant: string; share: number }[]) =>
    shares.map(({ variant, share }) => `${variant}:${share}`).join();
  const running = all.find((one) => keyOf(one.variants) === keyOf(variants));
  const earlier = all.filter((one) => one !== running).map((one) => experimentCard(one, []));
  const shares = variants.map(({ variant, share }) => `${percent(share)} get “${variant}”`).join(", ");
  const none =
    variants.length > 0
      ? empty("The experiment is waiting for its first users", `Of the users who are shown a list, ${shares}.`)
      : empty(
          "No experiment is running",
          "To learn what recommendations add, show a tenth of your users only the most popular items. Start the server with ",
          code("--variant holdout=popular:0.1"),
          ".",
        );
  return [
    running ? experimentCard(running, variants) : none,
    earlier.length > 0 && disclosure(`Earlier experiments (${earlier.length})`, element("div.stack", ...earlier)),
  ];
}
