// The retrievers that go by order and time, against their definitions, and following a log against a fresh fit.

import fc from "fast-check";
import { inverse, Matrix } from "ml-matrix";
import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../src/base/durations.ts";
import { seededRandom } from "../../src/base/random.ts";
import { eigensolver } from "../../src/compute/eigen.ts";
import { Workspace } from "../../src/compute/workspace.ts";
import { historyOf, NO_EVENTS } from "../../src/dataset/histories.ts";
import { interactionMatrix } from "../../src/dataset/interactions.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { ItemCounts } from "../../src/models/retrieval/live/item-counts.ts";
import { topPositive } from "../../src/models/retrieval/scores/top.ts";
import { checkProperty, makeRun } from "../support/harness.js";
import { historiesOf, scoresOf } from "../support/interactions.js";

const { transitions, slist, trending, together } = BUILT_IN.retrievers;
const run = makeRun({ threads: 1 });
const ITEMS = 9;
const one = (item) => historyOf(historiesOf([[item]], ITEMS), 0);
const near = (values, digits = 4) => Array.from(values, (value) => expect.closeTo(value, digits));

/** Events in order of time, some minutes or some days apart. */
const logs = fc
  .array(fc.record({ user: fc.nat(3), item: fc.nat(ITEMS - 1), gap: fc.constantFrom(MINUTE, MINUTE, DAY) }), {
    minLength: 12,
    maxLength: 40,
  })
  .map((events) =>
    events.map((event, place) => ({
      ...event,
      time: events.slice(0, place + 1).reduce((sum, { gap }) => sum + gap, 0),
    })),
  );
const byUser = (events) => [0, 1, 2, 3].map((user) => events.filter((event) => event.user === user));

function dataOf(events) {
  const rows = byUser(events);
  const histories = historiesOf(
    rows.map((own) => own.map(({ item }) => item)),
    ITEMS,
  );
  return interactionMatrix({ ...histories, time: Float64Array.from(rows.flat(), ({ time }) => time) });
}

test("transitions count each pair of a user's events by its steps, pause and age", async () => {
  const events = [
    [0, 0],
    [1, MINUTE],
    [2, DAY + MINUTE],
  ].map(([item, time]) => ({ user: 0, item, time }));
  const options = transitions.options.parse({ halfLife: "1d", shrinkage: 1, backward: 0.2, pause: 0.5 });
  const scorer = transitions.load(await transitions.fit(dataOf(events), options, run), options);
  // From 0: to 1 is a day old, and to 2 is two steps on, across a pause. From 1: back to 0, and on to 2.
  expect([...scoresOf(scorer, one(0)).subarray(0, 3)]).toEqual(near([0, 0.5 / 1.75, 0.25 / 1.75]));
  expect([...scoresOf(scorer, one(1)).subarray(0, 3)]).toEqual(near([0.1 / 1.6, 0, 0.5 / 1.6]));
});

test("slist's weights are the ridge regression of each event on those before it", () =>
  checkProperty(10, logs, async (events) => {
    const options = slist.options.parse({ recency: 0.9, pause: 0.95, shrinkage: 20, itemDamping: 0 });
    const sources = [];
    const targets = [];
    for (const own of byUser(events)) {
      let source = new Array(ITEMS).fill(0);
      for (const [place, { item, time }] of own.entries()) {
        sources.push(source);
        targets.push(source.map((_, other) => Number(other === item)));
        const step = time - own[place - 1]?.time > 30 * MINUTE ? 0.9 * 0.95 : 0.9;
        source = source.map((weight, other) => step * weight + Number(other === item));
      }
    }
    const turned = new Matrix(sources).transpose();
    const weights = inverse(turned.mmul(new Matrix(sources)).add(Matrix.eye(ITEMS).mul(20)))
      .mmul(turned)
      .mmul(new Matrix(targets));
    const scorer = slist.load(await slist.fit(dataOf(events), options, run), options);
    for (let item = 0; item < ITEMS; item++)
      expect([...scoresOf(scorer, one(item))]).toEqual(near(weights.getRow(item), 2));
  }));

test.each([
  [
    "transitions",
    transitions,
    (scorer) => Array.from({ length: ITEMS }, (_, item) => [...scoresOf(scorer, one(item))]).flat(),
  ],
  ["trending", trending, (scorer) => [...scoresOf(scorer, NO_EVENTS)].map((count, _, all) => count / Math.max(...all))],
])("%s that follows a log gives what a fit on all of it would", (_, retriever, read) =>
  checkProperty(20, logs, fc.integer({ min: 1, max: 11 }), async (events, cut) => {
    const options = retriever.options.parse({ halfLife: "2d" });
    const live = retriever.follow(await retriever.fit(dataOf(events.slice(0, cut)), options, run), options);
    const scorer = live.scorer(ITEMS);
    for (let place = cut; place < events.length; place++)
      live.observe(events[place], byUser(events.slice(0, place))[events[place].user]);
    expect(read(scorer)).toEqual(
      near(read(retriever.load(await retriever.fit(dataOf(events), options, run), options))),
    );
  }),
);

test("what goes together follows baskets of two as a fit would count them, and keeps a bounded row", async () => {
  const options = together.options.parse({ damping: 0, neighbours: 4 });
  const fit = (rows) => together.fit(interactionMatrix(historiesOf(rows, ITEMS)), options, run);
  const live = together.follow(await fit([[0, 1]]), options);
  function basket(session, first, second) {
    live.observe({ item: first, time: 0, session }, []);
    live.observe({ item: second, time: 0, session }, [{ item: first, time: 0, session }]);
  }
  basket("a", 0, 2);
  basket("b", 2, 0);
  expect([...live.scorer(ITEMS).similarTo([0]).all()]).toEqual(
    near(
      together
        .load(
          await fit([
            [0, 1],
            [0, 2],
            [2, 0],
          ]),
          options,
        )
        .similarTo([0])
        .all(),
    ),
  );
  for (let item = 10; item < 200; item++) basket(`${item}`, 0, item);
  const scores = live.scorer(200).similarTo([0]).all();
  expect([scores.filter(Boolean).length <= 6, scores[2] > 0]).toEqual([true, true]);
});

test("the leaders of a decayed count are those of a full scan, through ties, new items and a long silence", () => {
  const random = seededRandom(1);
  const counts = new ItemCounts(new Float32Array(2000).fill(1), 0, 1000);
  const blocked = { has: (item) => item % 3 === 0 };
  const ties = new Float32Array(3000);
  for (let event = 0; event < 20_000; event++) {
    counts.add(Math.floor(3000 * random() ** 2), 10 * Math.floor(event / 10) + (event > 15_000 ? 1e9 : 0), 1);
    const scores = counts.scores(3000);
    if (event % 500 === 0)
      expect(scores.best(400, blocked, ties)).toEqual(topPositive(scores.all(), 400, blocked, ties));
  }
});

test.each([1, 7, 30])("the eigenpairs of a Gramian of size %d and of low rank give it back", (size) => {
  const factors = Matrix.rand(Math.ceil(0.7 * size), size, { random: seededRandom(size) });
  const gramian = factors.transpose().mmul(factors);
  const { values, vectors } = eigensolver(new Workspace(), size)(gramian.to2DArray());
  const basis = new Matrix(vectors.map((vector) => [...vector]));
  expect(basis.transpose().mmul(Matrix.diag(values)).mmul(basis).to1DArray()).toEqual(near(gramian.to1DArray(), 6));
  expect(basis.mmul(basis.transpose()).to1DArray()).toEqual(near(Matrix.eye(size).to1DArray(), 9));
});
