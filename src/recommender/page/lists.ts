import { counted } from "../../base/words.ts";
import { type Content, html } from "../../report/html.ts";
import {
  bars,
  bullets,
  captioned,
  decimal,
  opening,
  page,
  percent,
  section,
  sideBySide,
  table,
  type Verdict,
  whole,
} from "../../report/parts.ts";
import { type ListEvaluation, type ListReport, type Showcase, TWO_STAGE } from "../lists/contents.ts";
import type { ListMetric } from "../lists/metrics.ts";
import { assumptions, between, importance, leaderboard, tuning } from "./common.ts";

const MEANINGS: Partial<Record<ListMetric, string>> = {
  ndcg: "hits, the higher in the list the better",
  precision: "share of the list that was a hit",
  recall: "share of the user's later likes that it found",
  hitRate: "share of users with any hit",
};
const VARIETY: Partial<Record<ListMetric, string>> = {
  coverage: "share of all items that are in some list",
  diversity: "how unlike a list's items are, from 0 to 1",
  novelty: "how rare they are, in bits",
  serendipity: "hits that popularity missed, as a share of the list",
};

function verdictOf({ k, users, metrics, baseline, intervals, gain }: ListEvaluation, aim?: readonly string[]): Verdict {
  if (!metrics || !baseline) {
    const detail =
      "No user has both earlier events and a held-out like, so nothing says how good the lists are. Try --split random.";
    return { tone: "unsure", headline: "These lists could not be measured", detail };
  }
  const detail = `Of ${counted(users, "user")} in the test, ${percent(metrics.hitRate)} went on to ${aim ? `have a ${aim.join(" or ")} event with` : "like"} something in their top ${k}, against ${percent(baseline.hitRate)} for the most popular items. NDCG@${k} is ${decimal(metrics.ndcg)} against ${decimal(baseline.ndcg)}. With 95% confidence it is ${between(intervals?.ndcg)}, and the lead is ${between(gain)}.`;
  const times = baseline.ndcg > 0 ? `${(metrics.ndcg / baseline.ndcg).toFixed(1)} times as good as` : "better than";
  if (gain && gain[0] > 0 && users >= 30)
    return {
      tone: "good",
      headline: `These lists are ${metrics.ndcg < 1.1 * baseline.ndcg ? "a little better than" : times} showing everyone the most popular items`,
      detail,
    };
  if (gain && gain[1] < 0)
    return { tone: "bad", headline: "These lists are worse than showing everyone the most popular items", detail };
  return {
    tone: "unsure",
    headline: "These lists cannot be told from showing everyone the most popular items",
    detail,
  };
}

function metricTable({ k, metrics, baseline, intervals }: ListEvaluation, meanings: typeof MEANINGS): Content {
  if (!metrics || !baseline) return false;
  const names = (Object.keys(meanings) as ListMetric[]).filter((name) => name in metrics);
  return table(
    names.map((name) => ({
      metric: `${name}@${k}`,
      meaning: meanings[name] ?? "",
      "this model": decimal(metrics[name]),
      "95% interval": between(name === "coverage" ? undefined : intervals?.[name]),
      "most popular": decimal(baseline[name]),
    })),
  );
}

function byActivity({ k, byActivity: groups }: ListEvaluation): Content {
  const rows = groups.flatMap(({ likes, users, metrics, baseline }) => [
    {
      label: `${[...new Set(likes)].map(whole).join(" to ")} (${counted(users, "user")})`,
      value: metrics.ndcg,
      shown: decimal(metrics.ndcg),
      marked: true,
    },
    { label: html`<small>most popular</small>`, value: baseline.ndcg, shown: decimal(baseline.ndcg) },
  ]);
  return groups.length > 1 && captioned(`NDCG@${k} by how many likes the user had`, bars(rows));
}

function secondStage({ recalls, importances }: ListReport): Content {
  if (!recalls) return false;
  const rows = recalls.map(({ source, recall, candidates }, place) => ({
    label: html`${source} <small>${Math.round(candidates)} items</small>`,
    value: recall,
    shown: percent(recall),
    marked: place === recalls.length - 1,
  }));
  return section(
    "How a list is made",
    "Each source offers candidates, and a weighted sum of the sources, corrected by boosted trees, puts them in order. An item that no source offers comes after them all.",
    sideBySide(
      captioned("Candidate recall: share of the test's likes that were offered", bars(rows)),
      importance(importances),
    ),
  );
}

const named = ({ item, title }: { item: string; title?: string }): Content =>
  title ? html`<bdi>${title}</bdi> <small>${item}</small>` : html`<bdi>${item}</bdi>`;

function samples({ samples: users }: Showcase): Content {
  const reason = (because: readonly { item: string; title?: string }[] = []) =>
    because.length > 0 && html`<small class="why">because of <bdi>${because[0].title ?? because[0].item}</bdi></small>`;
  const shown = users.map(({ user, likes, latest, list }) =>
    sideBySide(
      captioned(`User ${user}: the latest of ${counted(likes, "like")}`, bullets(latest.map(named))),
      captioned(
        "Recommended",
        html`<ol>${list.map((entry) => html`<li>${named(entry)}${reason(entry.because)}</li>`)}</ol>`,
      ),
    ),
  );
  return users.length > 0 && section("Sample users", "Drawn at random, from the least active to the most.", shown);
}

export function listPage(report: ListReport): string {
  const { model, test, showcase, validation, metric } = report;
  const commonest = showcase?.commonest.map((entry) => ({
    label: named(entry),
    value: entry.share,
    shown: percent(entry.share),
  }));
  return page(
    "recsmith: recommendations",
    opening(`recsmith report · ${model === TWO_STAGE ? "two-stage recommender" : model}`, verdictOf(test, report.aim), {
      ...(test.metrics &&
        test.baseline && {
          [`NDCG@${test.k}`]: test.metrics.ndcg.toFixed(3),
          "Most popular": test.baseline.ndcg.toFixed(3),
        }),
      Events: whole(report.events),
      Users: whole(report.users),
      Items: whole(report.items),
    }),
    section(
      "Accuracy",
      `On held-out events that no choice and no fit had seen. ${counted(test.coldUsers, "user")} had no earlier event, and could not be measured.`,
      metricTable(test, MEANINGS),
      sideBySide(leaderboard(metric, validation, model), byActivity(test)),
    ),
    secondStage(report),
    section(
      "Coverage and diversity",
      "A model that shows everyone the same few items can still be accurate.",
      metricTable(test, VARIETY),
      commonest &&
        captioned(
          `Most recommended: share of ${counted(showcase?.users ?? 0, "sampled list")} that have the item`,
          bars(commonest),
        ),
    ),
    showcase && samples(showcase),
    tuning(metric, validation),
    assumptions(report),
  );
}
