import { keysOf } from "../../base/grouping.ts";
import { option } from "../../base/option-names.ts";
import { counted } from "../../base/words.ts";
import type { ListIntervals, ListMetricName } from "../../metrics/lists.ts";
import type { Recommendation } from "../../pipeline/pipeline.ts";
import {
  asShare,
  type Cell,
  decimal,
  type Figure,
  percent,
  type Section,
  type Summary,
  type Verdict,
} from "../../report/summary.ts";
import { asImported } from "../shared/imported.ts";
import { assumptions, between, featureImportance, leaderboard, trials } from "../shared/sections.ts";
import type { Comparison, GivenListsEvaluation, ListEvaluation, ListReport, SampleLists } from "./report.ts";

const MEANINGS: Partial<Record<ListMetricName, string>> = {
  ndcg: "hits, the higher in the list the better",
  precision: "share of the list that was a hit",
  recall: "share of the user's later positives that it found",
  hitRate: "share of users with any hit",
  f1: "precision and recall in one",
  map: "mean precision at each hit",
  mrr: "one over the first hit's rank",
  popularityBias: "how much more popular than the user's own items",
  coverage: "share of all items that are in some list",
  diversity: "how unlike a list's items are, from 0 to 1",
  novelty: "how rare they are, in bits",
  serendipity: "hits that popularity missed, as a share of the list",
};

/** A report of format 3 compared with popularity alone. */
function againstRules({ againstRules: own, users, metrics, baseline, gain }: ListEvaluation): Comparison | undefined {
  if (own || !metrics || !baseline || !gain) return own;
  return { ...metrics, requests: users, rules: [{ ...baseline, name: "the most popular items" }], gain };
}

function verdictOf(test: ListEvaluation, aim?: readonly string[]): Verdict {
  const { k, intervals, replay, withRepeats, isOfSessions } = test;
  const comparison = againstRules(test);
  if (!comparison) {
    const detail = `No user has both earlier events and a held-out positive, so nothing says how good the lists are. Try ${option("split", { by: "random" })}.`;
    return { tone: "unsure", headline: "These lists could not be measured", detail };
  }
  const {
    requests,
    ndcg,
    hitRate,
    gain,
    rules: [rule],
  } = comparison;
  const detail = [
    `Of ${counted(requests, isOfSessions ? "session" : "user")} in the test, ${percent(hitRate)} went on to ${aim ? `have a ${aim.join(" or ")} event with` : "choose"} something in their top ${k}, against ${percent(rule.hitRate)} for ${rule.name}, the best simple rule. NDCG@${k} is ${decimal(ndcg)} against ${decimal(rule.ndcg)}. With 95% confidence it is ${between(intervals?.ndcg)}, and the lead is ${between(gain)}.`,
    replay &&
      `Served live, it is ${decimal(replay.ndcg)} for the next event, against ${decimal(replay.rules[0].ndcg)} for ${replay.rules[0].name}.`,
    withRepeats &&
      withRepeats.gain[1] < 0 &&
      `Users often return to an item. If those count too, ${withRepeats.rules[0].name} score ${decimal(withRepeats.rules[0].ndcg)} and these lists ${decimal(withRepeats.ndcg)}, so ${option("repeats", true)} would do better.`,
  ]
    .filter(Boolean)
    .join(" ");
  const times = rule.ndcg > 0 ? `${(ndcg / rule.ndcg).toFixed(1)} times as good as` : "better than";
  if (replay && replay.gain[1] < 0 && replay.ndcg < replay.rules[0].ndcg / 2)
    return {
      tone: "bad",
      headline: `Served live, these lists are far worse than showing ${replay.rules[0].name}`,
      detail,
    };
  if (gain[0] > 0 && requests >= 30)
    return {
      tone: "good",
      headline: `These lists are ${ndcg < 1.1 * rule.ndcg ? "a little better than" : times} showing ${rule.name}`,
      detail,
    };
  if (gain[1] < 0) return { tone: "bad", headline: `These lists are worse than showing ${rule.name}`, detail };
  return { tone: "unsure", headline: `These lists cannot be told from showing ${rule.name}`, detail };
}

/** What was measured, by name, and its figures. */
type Measured = { readonly model: string; readonly test: ListEvaluation };

function simpleRules({ model, test }: Measured): Section[] {
  const comparisons = {
    [test.isOfSessions ? "each session's last item" : "a batch of lists"]: test.againstRules,
    "live, the next event": test.replay,
    "similar to the last item": test.similar,
    "together with a basket's first": test.together,
    "a batch, with repeats as hits": test.withRepeats,
  };
  const rows = Object.entries(comparisons).flatMap(([asked, own]) =>
    own
      ? {
          "asked for": { text: asked, aside: counted(own.requests, "request") },
          [model]: own.ndcg,
          "best rule": own.rules[0].ndcg,
          "which is": own.rules[0].name,
          "lead, at 95%": between(own.gain),
        }
      : [],
  );
  return rows.length > 0
    ? [{ title: "Against simple rules", intro: `NDCG@${test.k} of each kind of request.`, figures: [{ rows }] }]
    : [];
}

function accuracy({ model, test }: Measured): Section {
  const { k, users, coldUsers, metrics, baseline, gain, byActivity } = test;
  const intro = `On held-out data: ${counted(users, "user")} evaluated${coldUsers > 0 ? ` (${counted(coldUsers, "new user")} left out)` : ""}.`;
  if (!metrics || !baseline) return { title: "Accuracy", intro: `${intro} ${verdictOf(test).detail}`, figures: [] };
  const BASELINE = "popularity baseline";
  const rows = keysOf(metrics).flatMap((name) =>
    [test, ...(test.otherK ?? [])].map((own) => ({
      metric: { text: `${name}@${own.k}`, aside: MEANINGS[name] },
      [model]: own.metrics?.[name] ?? "",
      [BASELINE]: own.baseline?.[name] ?? "",
      [`95% interval of ${model}`]: between(own.intervals?.[name as keyof ListIntervals]),
    })),
  );
  const groups = byActivity.map((group) => ({
    positives: { text: [...new Set(group.likes)].join(" to "), aside: counted(group.users, "user") },
    users: group.users,
    [model]: group.metrics.ndcg,
    [BASELINE]: group.baseline.ndcg,
  }));
  const caption = `The lead in ndcg@${k} over the baseline is ${between(gain)}, at 95%. By how many positives the user has`;
  return {
    title: "Accuracy",
    intro,
    figures: [{ rows }, { caption, rows: groups, chart: { type: "bars", values: [model, BASELINE] } }],
  };
}

function secondStage({ recalls = [], importances }: ListReport): Section {
  const rows = recalls.map(({ source, recall, candidates }) => ({
    source: { text: source, aside: `${Math.round(candidates)} items` },
    recall: asShare(recall),
  }));
  return {
    title: "How a list is made",
    intro:
      "Each source offers candidates, and a weighted sum of the sources, corrected by boosted trees, puts them in order. An item that no source offers comes after them all.",
    figures: [
      {
        caption: "Candidate recall: share of the test's positives that were offered",
        rows,
        chart: { type: "bars", values: ["recall"], marked: rows.length - 1 },
        isDetail: true,
      },
      { ...featureImportance(importances), isDetail: true },
    ],
  };
}

const named = ({ item, title }: { item: string; title?: string }) =>
  title ? { text: title, aside: item } : { text: item };

function samples({ users, commonest, samples: drawn }: SampleLists): Section[] {
  const list = (caption: string, cells: readonly Cell[], isOrdered = false): Figure => ({
    caption,
    rows: cells.map((item) => ({ item })),
    chart: { type: "list", isOrdered },
    isDetail: true,
  });
  function withReason({ because: [first] = [], ...entry }: Recommendation): Cell {
    const { text, aside } = named(entry);
    return { text, aside: [aside, first && `because of ${named(first).text}`].filter(Boolean).join(", ") };
  }
  return [
    {
      title: "Coverage",
      intro: "A model that shows everyone the same few items can still be accurate.",
      figures: [
        {
          caption: `Most recommended: share of ${counted(users, "sampled list")} that have the item`,
          rows: commonest.map((entry) => ({ item: named(entry), share: asShare(entry.share) })),
          chart: { type: "bars", values: ["share"] },
          isDetail: true,
        },
      ],
    },
    {
      title: "Sample users",
      intro: "Drawn at random, from the least active to the most.",
      figures: drawn.flatMap((sample) => [
        list(`User ${sample.user}: the latest of ${counted(sample.likes, "positive")}`, sample.latest.map(named)),
        list("Recommended", sample.list.map(withReason), true),
      ]),
    },
  ].filter(({ figures }) => figures.length > 0) as Section[];
}

export function listSummary(report: ListReport): Summary {
  const { model, test, showcase, validation, metric, catalogued } = report;
  const { k, metrics, baseline } = test;
  const [low, high] = test.gain ?? [0, 0];
  const summary: Summary = {
    title: "recommendations",
    model,
    trainedOn: `${counted(report.events, "event")}, ${counted(report.users, "user")} and ${counted(report.items, "item")}`,
    sizes: {
      event: report.events,
      user: report.users,
      item: report.items,
      ...(catalogued !== undefined && { "catalogue item": catalogued }),
    },
    verdict: verdictOf(test, report.aim),
    ...(metrics &&
      baseline && {
        headline: { [`NDCG@${k}`]: metrics.ndcg, "Most popular": baseline.ndcg },
        lead: { metric: "NDCG", value: metrics.ndcg - baseline.ndcg, margin: (high - low) / 2 },
      }),
    evaluation: [accuracy(report), ...simpleRules(report)],
    training: [
      { title: "The model", figures: [leaderboard(metric, validation, model), trials(metric, validation)] },
      secondStage(report),
      ...(showcase ? samples(showcase) : []),
      assumptions(report),
    ],
  };
  return report.imported ? asImported(summary, report.imported, report, test.users > 0 || !!test.replay) : summary;
}

function againstModel({ k, metrics, against }: GivenListsEvaluation, given: string): Section[] {
  if (!against || !metrics) return [];
  const { model, lead } = against;
  const [low, high] = lead.ndcg;
  const standing = low > 0 ? "are better than" : high < 0 ? "are worse than" : "cannot be told from";
  const rows = keysOf(metrics).map((name) => ({
    metric: `${name}@${k}`,
    [given]: metrics[name],
    [model]: against.metrics[name],
    "lead, at 95%": between(lead[name as keyof ListIntervals]),
  }));
  const intro = `By NDCG@${k}, on the same users, the ${given} ${standing} the model's.`;
  return [{ title: "Against the model", intro, figures: [{ rows }] }];
}

export function givenListsSummary(test: GivenListsEvaluation): Section[] {
  const measured = { model: "given lists", test };
  return [accuracy(measured), ...simpleRules(measured), ...againstModel(test, measured.model)];
}
