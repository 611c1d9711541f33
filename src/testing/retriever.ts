import assert from "node:assert/strict";
import { DAY } from "../base/durations.ts";
import { range } from "../base/grouping.ts";
import type { Settings } from "../base/space.ts";
import { type Histories, type History, historyOf } from "../dataset/histories.ts";
import { interactionMatrix } from "../dataset/interactions.ts";
import type { CatalogueScorer, Retriever, RetrieverData } from "../models/model.ts";
import { Accumulator } from "../models/retrieval/scores/accumulator.ts";
import { topN } from "../models/retrieval/scores/top.ts";
import { AttributeTable, packAttributes } from "../pipeline/attribute-table.ts";
import { asStored, type Contract, endsOf, runOn } from "./contract.ts";

export interface RetrieverChecks {
  /** In place of its defaults, as to make it quicker. */
  readonly options?: Settings;
  /** Whether it should find which items the same users like. One that goes by order or popularity alone cannot. Default true. */
  readonly findsTaste?: boolean;
}

/** Each row is one user's items. Event n is on day n. */
export function historiesOf(rows: readonly (readonly number[])[], itemCount: number): Histories {
  const offsets = new Int32Array(rows.length + 1);
  for (const [user, row] of rows.entries()) offsets[user + 1] = offsets[user] + row.length;
  const item = Int32Array.from(rows.flat());
  const ones = new Float32Array(item.length).fill(1);
  return {
    users: Array.from(range(rows.length), String),
    items: Array.from(range(itemCount), String),
    offsets,
    item,
    time: Float64Array.from(item.keys(), (event) => event * DAY),
    eventWeight: ones,
    quantity: ones,
  };
}

export const scoresOf = (scorer: CatalogueScorer, history: History): Float32Array =>
  scorer.score(history, new Accumulator()).all().slice();

/** An item's attributes and its vector say whether it is odd, and nothing else. */
function dataOf(histories: Histories): RetrieverData {
  const parities = histories.items.map((_, item) => item % 2);
  const columns = [{ name: "kind", meaning: "category", cells: parities.map((parity) => `k${parity}`) }] as const;
  return {
    ...interactionMatrix(histories),
    features: { items: new AttributeTable(packAttributes({ key: "id", ids: histories.items, columns })).features },
    vectors: { values: Float32Array.from(parities.flatMap((parity) => [parity, 1 - parity])), size: 2 },
  };
}

const ITEMS = 40;
const SMALL_LOGS = {
  "three users and three items": [[0, 1], [1], [2]],
  "an idle user and an untouched item": [[0], [], [0, 1]],
  "no positives at all": [[], []],
};

export function contractOfRetriever(retriever: Retriever, checks: RetrieverChecks): Contract {
  // Even users like the even items and odd users the odd ones, each lacking one: the one to recommend.
  const checkerboard = historiesOf(
    Array.from(range(400), (user) =>
      [...range(ITEMS)].filter((item) => item % 2 === user % 2 && item !== user % ITEMS),
    ),
    ITEMS,
  );
  const usual = retriever.options.parse(checks.options ?? {});
  const fit = (histories: Histories, threads: number) => retriever.fit(dataOf(histories), usual, runOn(threads));
  async function scorerOf(histories: Histories, options = usual): Promise<CatalogueScorer> {
    const data = dataOf(histories);
    return retriever.load(await retriever.fit(data, options, runOn(1)), options, data.features?.items);
  }

  const contract: Record<string, () => Promise<void>> = {
    async "fits the same arrays on any number of threads"() {
      assert.deepEqual(await fit(checkerboard, 3), await fit(checkerboard, 1));
    },

    async "scores a history alike once stored, and whatever it scored before"() {
      const fitted = await fit(checkerboard, 1);
      const [fresh, stored] = [fitted, asStored(fitted)].map((arrays) =>
        retriever.load(arrays, usual, dataOf(checkerboard).features?.items),
      );
      scoresOf(stored, historyOf(checkerboard, 1));
      assert.deepEqual(scoresOf(stored, historyOf(checkerboard, 0)), scoresOf(fresh, historyOf(checkerboard, 0)));
    },

    async "can be fitted at both ends of its declared space"() {
      const small = historiesOf([[0, 1, 1], [1, 2], [2]], 3);
      for (const settings of endsOf(retriever.space(dataOf(small)))) {
        const options = { ...retriever.options.parse(settings), ...("iterations" in usual && { iterations: 1 }) };
        assert.ok(scoresOf(await scorerOf(small, options), historyOf(small, 0)).every(Number.isFinite));
      }
    },
  };
  for (const [name, rows] of Object.entries(SMALL_LOGS))
    contract[`gives a finite score to every item with ${name}`] = async () => {
      const scorer = await scorerOf(historiesOf(rows, 3));
      for (const history of [[], [0], [2, 2]]) {
        const scores = scoresOf(scorer, historyOf(historiesOf([history], 3), 0));
        assert.deepEqual(Array.from(scores, Number.isFinite), [true, true, true]);
      }
    };
  if (checks.findsTaste ?? true)
    contract["finds which items the same users like, also for a history that it never saw"] = async () => {
      const scorer = await scorerOf(checkerboard);
      for (let user = 0; user < ITEMS; user++) {
        const history = historyOf(checkerboard, user);
        assert.deepEqual(topN(scoresOf(scorer, history), 1, new Set(history.item)), [user]);
      }
      const areOdd = (scores: Float32Array) => topN(scores, 18, new Set([1, 3])).every((item) => item % 2 === 1);
      assert.ok(areOdd(scoresOf(scorer, historyOf(historiesOf([[1, 3]], ITEMS), 0))));
      if (scorer.similarTo) assert.ok(areOdd(scorer.similarTo([1, 3]).all()));
    };
  return contract;
}
