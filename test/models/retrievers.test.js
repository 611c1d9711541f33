// What every retriever owes its callers.

import { describe, expect, test } from "vitest";
import { mapValues } from "../../src/base/grouping.ts";
import { settingAt } from "../../src/base/space.ts";
import { historyOf } from "../../src/data/histories.ts";
import { likeMatrix } from "../../src/data/likes.ts";
import { retrievers } from "../../src/models/retrievers.ts";
import { topN } from "../../src/models/scores/top.ts";
import { packSide, Side } from "../../src/recommender/lists/side.ts";
import { makeRun } from "../support/harness.js";
import { historiesOf, scoresOf } from "../support/likes.js";

// Even users like the even items and odd users the odd ones, each lacking one: the one to recommend.
const ITEMS = 40;
const board = historiesOf(
  Array.from({ length: 400 }, (_, user) =>
    [...Array(ITEMS).keys()].filter((item) => item % 2 === user % 2 && item !== user % ITEMS),
  ),
  ITEMS,
);

/** An item's traits say whether it is odd, and nothing else. */
function dataOf(histories) {
  const columns = [{ name: "kind", meaning: "category", cells: histories.items.map((item) => `k${item % 2}`) }];
  return { ...likeMatrix(histories), traits: { items: new Side(packSide({ ids: histories.items, columns })).traits } };
}

describe.each(Object.entries(retrievers))("%s", (name, retriever) => {
  const options = retriever.options.parse(name === "two-tower" ? { factors: 16, iterations: 3 } : {});
  const fit = (histories, run = makeRun({ threads: 1 })) => retriever.fit(dataOf(histories), options, run);
  const scorerOf = async (histories, settings = options) => {
    const data = dataOf(histories);
    return retriever.load(await retriever.fit(data, settings, makeRun({ threads: 1 })), settings, data.traits.items);
  };

  test("fits the same arrays on any number of threads", async () => {
    expect(await fit(board, makeRun({ threads: 3 }))).toEqual(await fit(board, makeRun({ threads: 1 })));
  });

  test("scores a history alike, whatever it scored before", async () => {
    const scorer = await scorerOf(board);
    const first = scoresOf(scorer, historyOf(board, 0));
    scoresOf(scorer, historyOf(board, 1));
    expect(scoresOf(scorer, historyOf(board, 0))).toEqual(first);
  });

  test.each([
    ["three users and three items", [[0, 1], [1], [2]]],
    ["an idle user and an untouched item", [[0], [], [0, 1]]],
    ["no likes at all", [[], []]],
  ])("gives a finite score to every item with %s", async (_, rows) => {
    const scorer = await scorerOf(historiesOf(rows, 3));
    for (const history of [[], [0], [2, 2]]) {
      expect(Array.from(scoresOf(scorer, historyOf(historiesOf([history], 3), 0)), Number.isFinite)).toEqual([
        true,
        true,
        true,
      ]);
    }
  });

  test("can be fitted at both ends of its declared space", async () => {
    const small = historiesOf([[0, 1, 1], [1, 2], [2]], 3);
    for (const place of [0, 1]) {
      const settings = retriever.options.parse(
        mapValues(retriever.space(dataOf(small)), (dimension) => settingAt(dimension, place)),
      );
      const scorer = await scorerOf(small, { ...settings, iterations: 1 });
      expect(scoresOf(scorer, historyOf(small, 0)).every(Number.isFinite)).toBe(true);
    }
  });

  if (name === "popular" || name === "trending") return;
  test("finds the pattern, for known users and for a history that it never saw", async () => {
    const scorer = await scorerOf(board);
    for (let user = 0; user < ITEMS; user++) {
      const history = historyOf(board, user);
      expect(topN(scoresOf(scorer, history), 1, new Set(history.item))).toEqual([user]);
    }
    const odd = (scores) => topN(scores, 18, new Set([1, 3])).every((item) => item % 2 === 1);
    expect(odd(scoresOf(scorer, historyOf(historiesOf([[1, 3]], ITEMS), 0)))).toBe(true);
    expect(odd(scorer.alike([1, 3]))).toBe(true);
  });
});
