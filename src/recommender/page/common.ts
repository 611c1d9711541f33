// The sections that every task's report has.

import type { Interval } from "../../metrics/bootstrap.ts";
import { scatter } from "../../report/charts.ts";
import type { Content } from "../../report/html.ts";
import { bars, bullets, captioned, decimal, percent, section, sideBySide, table } from "../../report/parts.ts";
import { type Standing, tunedOptions } from "../../tune/contest.ts";

const SHOWN_FEATURES = 14;

export const between = (interval: Interval | null | undefined): string => interval?.map(decimal).join(" to ") ?? "";

export function leaderboard(
  metric: string,
  standings: readonly Pick<Standing<string>, "model" | "score">[],
  chosen: string,
): Content {
  if (standings.length === 0) return false;
  const rows = standings.map(({ model, score }) => ({
    label: model,
    value: score,
    shown: decimal(score),
    marked: model === chosen,
  }));
  return captioned(`Leaderboard: ${metric} on validation data, best first`, bars(rows));
}

export function tuning(metric: string, standings: readonly Standing<string>[]): Content {
  const tuned = standings.filter(({ trials }) => trials.length > 1);
  if (tuned.length === 0) return false;
  const series = tuned.map(({ model, trials }) => ({
    name: model,
    points: trials.flatMap(({ score, pruned }, trial) => (score === null || pruned ? [] : [[trial, score] as const])),
  }));
  const rows = tuned.map((standing) => ({
    model: standing.model,
    untuned: decimal(standing.trials[0].score),
    tuned: decimal(standing.score),
    changed: tunedOptions(standing).join(", "),
  }));
  return section(
    "Tuning",
    "Trial 0 is a model's defaults. A trial that fell behind early was cut short, and is not drawn.",
    sideBySide(scatter({ about: "Each trial's score on validation data", x: "trial", y: metric }, series), table(rows)),
  );
}

export function importance(importances: readonly { feature: string; importance: number }[] = []): Content {
  const leading = importances.slice(0, SHOWN_FEATURES).filter(({ importance: share }) => share > 0);
  const rows = leading.map(({ feature, importance: share }) => ({
    label: feature,
    value: share,
    shown: percent(share),
  }));
  return rows.length > 0 && captioned("Feature importance: share of what the trees gained", bars(rows));
}

export function assumptions({ notes, seed }: { notes: readonly string[]; seed: number }): Content {
  return section(
    "The data, its split and what was assumed",
    `No choice was made on the test part. It was measured once, and the saved model was then fitted on all the rows. The seed was ${seed}.`,
    bullets(notes),
  );
}
