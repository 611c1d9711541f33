// What every retriever owes its callers.

import { describe, expect, test } from "vitest";
import { mapValues } from "../../src/base/grouping.ts";
import { settingAt } from "../../src/base/space.ts";
import { historyOf } from "../../src/dataset/histories.ts";
import { interactionMatrix } from "../../src/dataset/interactions.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { topN } from "../../src/models/retrieval/scores/top.ts";
import { AttributeTable, packAttributes } from "../../src/pipeline/attribute-table.ts";
import { makeRun } from "../support/harness.js";
import { historiesOf, scoresOf } from "../support/interactions.js";

const { retrievers } = BUILT_IN;
// Even users like the even items and odd users the odd ones, each lacking one: the one to recommend.
const ITEMS = 40;
const checkerboard = historiesOf(
  Array.from({ length: 400 }, (_, user) =>
    [...Array(ITEMS).keys()].filter((item) => item % 2 === user % 2 && item !== user % ITEMS),
  ),
  ITEMS,
);

/** An item's traits say whether it is odd, and nothing else. */
function dataOf(histories) {
  const columns = [{ name: "kind", meaning: "category", cells: histories.items.map((item) => `k${item % 2}`) }];
  return {
    ...interactionMatrix(histories),
    features: { items: new AttributeTable(packAttributes({ ids: histories.items, columns })).features },
  };
}

describe.each(Object.entries(retrievers))("%s", (name, retriever) => {
  const options = retriever.options.parse(["two-tower", "sasrec"].includes(name) ? { factors: 16, iterations: 3 } : {});
  const fit = (histories, run = makeRun({ threads: 1 })) => retriever.fit(dataOf(histories), options, run);
  const scorerOf = async (histories, settings = options) => {
    const data = dataOf(histories);
    return retriever.load(await retriever.fit(data, settings, makeRun({ threads: 1 })), settings, data.features.items);
  };

  test("fits the same arrays on any number of threads", async () => {
    expect(await fit(checkerboard, makeRun({ threads: 3 }))).toEqual(await fit(checkerboard, makeRun({ threads: 1 })));
  });

  test("scores a history alike, whatever it scored before", async () => {
    const scorer = await scorerOf(checkerboard);
    const first = scoresOf(scorer, historyOf(checkerboard, 0));
    scoresOf(scorer, historyOf(checkerboard, 1));
    expect(scoresOf(scorer, historyOf(checkerboard, 0))).toEqual(first);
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

  // Those that go by order have their own patterns, in order.test.js and sasrec.test.js.
  if (["popular", "trending", "transitions", "slist", "sasrec"].includes(name)) return;
  test("finds the pattern, for known users and for a history that it never saw", async () => {
    const scorer = await scorerOf(checkerboard);
    for (let user = 0; user < ITEMS; user++) {
      const history = historyOf(checkerboard, user);
      expect(topN(scoresOf(scorer, history), 1, new Set(history.item))).toEqual([user]);
    }
    const odd = (scores) => topN(scores, 18, new Set([1, 3])).every((item) => item % 2 === 1);
    expect(odd(scoresOf(scorer, historyOf(historiesOf([[1, 3]], ITEMS), 0)))).toBe(true);
    expect(odd(scorer.similarTo([1, 3]).all())).toBe(true);
  });
});
