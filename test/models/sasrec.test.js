import { describe, expect, test } from "vitest";
import { normal, seededRandom } from "../../src/base/random.ts";
import { Workspace } from "../../src/compute/workspace.ts";
import { historyOf } from "../../src/dataset/histories.ts";
import { interactionMatrix } from "../../src/dataset/interactions.ts";
import { makeUnits } from "../../src/models/ranking/network/perceptron.ts";
import { GAP_ROWS } from "../../src/models/retrieval/sasrec/contexts.ts";
import { drawWindows, inBatches } from "../../src/models/retrieval/sasrec/corpus.ts";
import { sasrec } from "../../src/models/retrieval/sasrec/sasrec.ts";
import { Transformer, weightCount } from "../../src/models/retrieval/sasrec/transformer.ts";
import { topN } from "../../src/models/retrieval/scores/top.ts";
import { makeRun } from "../support/harness.js";
import { historiesOf, scoresOf } from "../support/interactions.js";
import { batchGradient, raggedData } from "../support/sequences.js";

const shape = { size: 16, layers: 2, heads: 2, length: 7 };
const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);
const plus = (a, b, scale = 1) => a.map((value, at) => value + scale * b[at]);
const zeros = (length) => new Array(length).fill(0);

/** The network, from its definition and in doubles. */
function naiveOutputs(weights, inputs) {
  const { size, heads } = shape;
  const width = size / heads;
  let taken = 0;
  function times(rows, columns) {
    const start = taken;
    taken += rows[0].length * columns;
    return rows.map((row) =>
      zeros(columns).map((_, to) => row.reduce((sum, x, at) => sum + x * weights[start + at * columns + to], 0)),
    );
  }
  const normalized = (rows) => rows.map((row) => row.map((x) => x / Math.sqrt(dot(row, row) / size + 1e-6)));
  const attended = (rows) =>
    rows.map((row, token) =>
      [1 / 64, 1 / 4].flatMap((slope, head) => {
        const part = (of, which) => of.slice(which * size + head * width, which * size + (head + 1) * width);
        const odds = rows
          .slice(0, token + 1)
          .map((other, place) =>
            Math.exp(dot(part(row, 0), part(other, 1)) / Math.sqrt(width) - slope * (token - place)),
          );
        const total = odds.reduce((sum, own) => sum + own);
        return odds.reduce((sum, own, place) => plus(sum, part(rows[place], 2), own / total), zeros(width));
      }),
    );
  let stream = inputs;
  for (let layer = 0; layer < shape.layers; layer++) {
    stream = times(attended(times(normalized(stream), 3 * size)), size).map((row, token) => plus(stream[token], row));
    const hidden = times(normalized(stream), 2 * size).map((row) =>
      row.map((x, at) => (at === 0 ? 1 : Math.max(x, 0))),
    );
    stream = times(hidden, size).map((row, token) => plus(stream[token], row));
  }
  return normalized(stream);
}

/** A transformer with random weights and inputs, on windows of 7 tokens. */
function randomTransformer(rows) {
  const workspace = new Workspace();
  const random = seededRandom(1);
  const input = makeUnits(workspace, rows, shape.size);
  const weights = makeUnits(workspace, 1, weightCount(shape));
  for (const { values } of [input, weights]) values.set(values.map(() => 0.2 * normal(random)));
  const transformer = new Transformer(workspace, shape, input, weights);
  const { starts, ends } = transformer.windows;
  starts.set(starts.map((_, token) => token - (token % 7)));
  ends.set(starts.map((start) => Math.min(start + 7, rows)));
  return { transformer, input, weights, random };
}

test("the outputs are those of the definition", () => {
  const { transformer, input, weights } = randomTransformer(16);
  transformer.forward(16);
  const second = zeros(7).map((_, token) => [...input.values.subarray((7 + token) * 16, (8 + token) * 16)]);
  expect([...transformer.output.values.subarray(7 * 16, 14 * 16)]).toEqual(
    naiveOutputs(weights.values, second)
      .flat()
      .map((value) => expect.closeTo(value, 4)),
  );
});

test("a later event never changes an earlier position's output, nor any of another window", () => {
  const { transformer, input } = randomTransformer(16);
  const outputs = () => {
    transformer.forward(16, 0.2, seededRandom(5));
    return zeros(16).map((_, token) => transformer.output.values.slice(token * 16, (token + 1) * 16).join());
  };
  for (let changed = 0; changed < 16; changed++) {
    const before = outputs();
    input.values.fill(changed + 1, changed * 16, changed * 16 + 5);
    expect(outputs().map((output, token) => output !== before[token])).toEqual(
      before.map((_, token) => token >= changed && token < changed - (changed % 7) + 7),
    );
  }
});

test.each([false, true])("the loss's gradients are its finite differences (repeats: %s)", async (repeats) => {
  const settings = { batch: 128, negatives: 16, dropout: 0, hiddenGaps: 0 };
  const { corpus, weights, gradient, negatives } = await batchGradient(
    new Workspace(),
    raggedData(9, 8, { repeats }),
    shape,
    settings,
  );
  const { item, items, counts, gaps, typeRows } = corpus;
  // Of the two types, only the second makes an item seen.
  const isTop = (event) => typeRows[event] === GAP_ROWS + 1;
  const roots = counts.map(Math.sqrt);
  const chance = (own) => 1 - (1 - roots[own] / roots.reduce((sum, root) => sum + root)) ** settings.negatives;
  function lossAt(all) {
    const row = (index) => [...all.subarray(weightCount(shape) + index * 16, weightCount(shape) + (index + 1) * 16)];
    const vectors = [...counts].map((_, own) =>
      items.indices
        .subarray(items.offsets[own], items.offsets[own + 1])
        .reduce((sum, index, at) => plus(sum, row(index), items.values[items.offsets[own] + at]), zeros(16)),
    );
    let loss = 0;
    for (const { from, to } of corpus.users) {
      const inputs = zeros(to - from).map((_, at) =>
        plus(plus(row(gaps[from + at]), row(typeRows[from + at])), vectors[item[from + at]], 8),
      );
      for (const [at, output] of naiveOutputs(all, inputs).entries()) {
        const next = item[from + at + 1];
        const barred = [
          next,
          ...item.subarray(from, from + at + 1).filter((_, step) => !repeats && isTop(from + step)),
        ];
        const odds = (own) => Math.exp(dot(output, vectors[own]) - dot(output, vectors[next])) / chance(own);
        loss += Math.log1p(negatives.reduce((sum, own) => sum + (barred.includes(own) ? 0 : odds(own)), 0));
      }
    }
    return loss;
  }
  // One direction within each matrix, among the gaps and types, and among the content features and ids.
  const edges = [0, 3, 4, 6, 8, 11, 12, 14, 16].map((squares) => squares * 256).concat(4096 + 23 * 16, weights.length);
  const random = seededRandom(2);
  for (let part = 1; part < edges.length; part++) {
    const direction = Float64Array.from(weights, (_, at) =>
      at >= edges[part - 1] && at < edges[part] ? normal(random) : 0,
    );
    const [less, more] = [-1e-6, 1e-6].map((step) => lossAt(plus(Float64Array.from(weights), direction, step)));
    expect(dot(direction, gradient) / ((more - less) / 2e-6)).toBeCloseTo(1, 3);
  }
});

test("with dropout, the way back drops the same units", () => {
  const { transformer, input, random } = randomTransformer(128);
  const { values, gradients } = transformer.output;
  const [aim, direction] = [0, 1].map(() => values.map(() => normal(random)));
  const backward = transformer.forward(128, 0.3, seededRandom(5));
  gradients.set(aim);
  backward();
  const start = input.values.slice();
  const [less, more] = [-1e-4, 1e-4].map((step) => {
    input.values.set(plus(start, direction, step));
    transformer.forward(128, 0.3, seededRandom(5));
    return dot(aim, values);
  });
  expect(dot(direction, input.gradients) / ((more - less) / 2e-4)).toBeCloseTo(1, 1);
});

test("an epoch's batches have every event once, in windows of one user", () => {
  const users = [0, 1, 5, 23, 7].map((length, user) => ({
    first: 100 * user,
    from: 100 * user,
    to: 100 * user + length,
  }));
  const eventsOf = (windows) =>
    windows.flatMap(({ first, from, to }) => zeros(to - from).map((_, at) => `${first} ${from + at}`));
  const batches = [...inBatches(drawWindows(users, 7, seededRandom(1)), 8, true)];
  expect(batches.map((batch) => eventsOf(batch).length)).toEqual([8, 8, 8, 8, 4]);
  expect(eventsOf(batches.flat()).sort()).toEqual(eventsOf(users).sort());
  expect(Math.max(...batches.flat().map(({ from, to }) => to - from))).toBeLessThanOrEqual(7);
});

describe("on users who walk round a ring, by a step that their last gap and type of event tell", async () => {
  const random = seededRandom(4);
  const HOUR = 3_600_000;
  const stepOf = ({ gap, weight }) => (gap > HOUR ? 2 : 1) + (weight > 1 ? 2 : 0);
  const draw = () => ({ gap: random() < 0.5 ? 100 * HOUR : 1000, weight: random() < 0.5 ? 5 : 1 });
  function historiesFrom(walks) {
    const events = walks.flatMap((walk) => {
      let time = 0;
      return walk.map((event) => {
        time += event.gap;
        return { ...event, time };
      });
    });
    return {
      ...historiesOf(
        walks.map((walk) => walk.map(({ item }) => item)),
        12,
      ),
      time: Float64Array.from(events, ({ time }) => time),
      eventWeight: Float32Array.from(events, ({ weight }) => weight),
    };
  }
  function walk(length, item) {
    const event = { ...draw(), item: item % 12 };
    return length === 0 ? [] : [event, ...walk(length - 1, item + stepOf(event))];
  }
  const options = sasrec.options.parse({
    factors: 32,
    layers: 1,
    length: 6,
    negatives: 32,
    dropout: 0,
    learningRate: 0.005,
  });
  const data = interactionMatrix(historiesFrom(zeros(330).map((_, user) => walk(14, user))));
  const fitted = await sasrec.fit(data, options, makeRun({ threads: 1 }));
  const scorer = sasrec.load(fitted, options);

  test("it stops early, and predicts the next item of histories that it never saw, of any length", () => {
    expect(fitted.iterations[0]).toBeLessThan(options.iterations);
    for (let length = 2; length < 30; length++) {
      const events = walk(length + 1, length);
      const scores = scoresOf(scorer, historyOf(historiesFrom([events.slice(0, -1)]), 0));
      expect(topN(scores, 1, new Set())).toEqual([events.at(-1).item]);
    }
  });

  test("impressions take no place among the events that it reads", () => {
    const events = walk(3, 0);
    const shown = historiesFrom([[...events, ...walk(60, 0)]]);
    const history = historyOf({ ...shown, quantity: shown.quantity.map((_, event) => Number(event < 3)) }, 0);
    expect(scoresOf(scorer, history)).toEqual(scoresOf(scorer, historyOf(historiesFrom([events]), 0)));
  });

  test("an item that training lacked is passed over", () => {
    const events = walk(3, 0);
    const scoresAfter = (walked) => scoresOf(scorer, historyOf(historiesFrom([walked]), 0));
    expect(scoresAfter([...events, { ...draw(), item: 40 }])).toEqual(scoresAfter(events));
  });
});
