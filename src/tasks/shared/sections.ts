// The parts that every task's summary has.

import { option } from "../../base/option-names.ts";
import type { Interval } from "../../metrics/bootstrap.ts";
import type { CalibrationBin } from "../../metrics/classification.ts";
import { asShare, decimal, type Figure, type Section } from "../../report/summary.ts";
import { type LeaderboardEntry, tunedOptions } from "../../tune/leaderboard.ts";

const SHOWN_FEATURES = 10;

export const between = (interval: Interval | null | undefined): string => interval?.map(decimal).join(" to ") ?? "";

export function leaderboard(metric: string, entries: readonly LeaderboardEntry<string>[], chosen: string): Figure {
  const isTuned = entries.some(({ trials }) => trials.length > 1);
  return {
    caption: `Leaderboard: ${metric} on validation data, best first (change with ${option("model")}, ${option("trials")} and ${option("metric")})`,
    rows: entries.map((entry) => ({
      model: { text: entry.model, aside: isTuned ? tunedOptions(entry).join(", ") : undefined },
      [metric]: entry.score,
      ...(isTuned && {
        untuned: entry.trials[0].score,
        trials: entry.trials.length - 1,
        "tuned options": tunedOptions(entry).join(","),
      }),
    })),
    chart: { type: "bars", values: [metric], marked: entries.findIndex(({ model }) => model === chosen) },
  };
}

export function trials(metric: string, entries: readonly LeaderboardEntry<string>[]): Figure {
  const tuned = entries.filter((entry) => entry.trials.length > 1);
  return {
    caption: "Tuning: trial 0 is a model's defaults, and a trial that was cut short is not drawn",
    rows: tuned.flatMap(({ model, trials: own }) =>
      own.flatMap(({ score, pruned }, trial) => (score === null || pruned ? [] : { model, trial, [metric]: score })),
    ),
    chart: { type: "scatter", x: "trial", y: metric, series: "model" },
    isDetail: true,
  };
}

export function featureImportance(importances: readonly { feature: string; importance: number }[] = []): Figure {
  const leading = importances.slice(0, SHOWN_FEATURES).filter(({ importance }) => importance > 0);
  return {
    caption: "Feature importance, as a share of what the trees gained",
    rows: leading.map(({ feature, importance }) => ({ feature, gain: asShare(importance) })),
    chart: { type: "bars", values: ["gain"] },
  };
}

export const calibration = (caption: string, bins: readonly CalibrationBin[] = []): Figure => ({
  caption,
  rows: bins.map((bin) => ({ ...bin })),
  chart: { type: "curve", x: "predicted", y: "observed", withDots: true },
});

export const assumptions = ({ notes, seed }: { notes: readonly string[]; seed: number }): Section => ({
  title: "The data, its split and what was assumed",
  intro: `No choice was made on the test part. It was measured once, and the saved model was then fitted on all the rows. The seed was ${seed}.`,
  figures: [{ rows: notes.map((note) => ({ note })), chart: { type: "list" }, isDetail: true }],
});
