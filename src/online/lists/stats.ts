// What the lists have earned. It reads only the counts by hour, so its time does not grow with the number of lists.

import { z } from "zod";
import { DAY, HOUR } from "../../base/durations.ts";
import { keysOf } from "../../base/grouping.ts";
import { madeOnce } from "../../base/lazy.ts";
import { parseOptions } from "../../base/options.ts";
import { compareTexts } from "../../base/sorted.ts";
import { type Moment, momentField } from "../../dataset/splits.ts";
import { type PluginOptions, pluginsField } from "../../models/plugins/plugins.ts";
import { processLists } from "../../store/lists/process.ts";
import { experimentsIn, talliesIn } from "../../store/lists/read.ts";
import { noCounts, type Tally } from "../../store/lists/tallies.ts";
import { usualStore, withStore } from "../../store/open.ts";
import type { Store } from "../../store/store.ts";
import { type ExperimentResult, resultOf, roundedMoney } from "./verdict.ts";

export interface StatsOptions extends PluginOptions {
  /** Default: the folder beside the model's. */
  readonly store?: string;
  /** Only the lists of the hours that this period touches. Experiments are always whole. */
  readonly from?: Moment;
  readonly to?: Moment;
  /** Adds a series, by the UTC hour or day. */
  readonly every?: "hour" | "day";
}

export interface StatsRow extends Readonly<Tally> {
  /** Clicks for each list. */
  readonly clickRate: number;
}

export interface Stats {
  /** By shelf and variant. */
  readonly rows: readonly StatsRow[];
  readonly series?: readonly (StatsRow & { readonly time: string })[];
  /** The latest first. */
  readonly experiments: readonly ExperimentResult[];
}

export const statsQuery = z.strictObject({
  from: momentField.optional(),
  to: momentField.optional(),
  every: z.enum(["hour", "day"]).optional(),
});

const COUNTS = keysOf(noCounts());

function summed(tallies: readonly Tally[]): StatsRow[] {
  const sums = new Map<string, Tally>();
  for (const tally of tallies) {
    const { shelf, variant } = tally;
    const sum = madeOnce(sums, `${variant} ${shelf}`, () => ({ shelf, variant, ...noCounts() }));
    for (const name of COUNTS) sum[name] += tally[name];
  }
  return [...sums.values()]
    .sort((a, b) => compareTexts(a.shelf, b.shelf) || compareTexts(a.variant, b.variant))
    .map((sum) => ({ ...sum, revenue: roundedMoney(sum.revenue), clickRate: sum.clicks / sum.lists || 0 }));
}

export async function readStats(store: Store, { every, ...period }: z.output<typeof statsQuery>): Promise<Stats> {
  const [hours, experiments] = await Promise.all([talliesIn(store, period), experimentsIn(store)]);
  const step = every === "day" ? DAY : HOUR;
  const steps = new Map<number, Tally[]>();
  for (const { time, tallies } of hours) madeOnce(steps, time - (time % step), () => []).push(...tallies);
  const seriesOf = ([time, tallies]: [number, Tally[]]) =>
    summed(tallies).map((row) => ({ time: new Date(time).toISOString(), ...row }));
  return {
    rows: summed([...steps.values()].flat()),
    ...(every && { series: [...steps].flatMap(seriesOf) }),
    experiments: experiments.sort(([, a], [, b]) => b.to - a.to).map(([key, sums]) => resultOf(key, sums)),
  };
}

/** The figures of the lists that were served from a model's folder. */
export async function listStats(folder: string, given: StatsOptions = {}): Promise<Stats> {
  const {
    store: address,
    plugins,
    ...query
  } = parseOptions(statsQuery.extend({ store: z.string().min(1).optional(), plugins: pluginsField }), given, "options");
  return withStore(
    address ?? usualStore(folder),
    async (store) => {
      await processLists(store);
      return readStats(store, query);
    },
    { plugins },
  );
}
