import { normal, seededRandom } from "../../src/base/random.ts";
import { interactionMatrix } from "../../src/dataset/interactions.ts";
import { corpusOf } from "../../src/models/retrieval/sasrec/corpus.ts";
import { Loss } from "../../src/models/retrieval/sasrec/loss.ts";
import { weightCount } from "../../src/models/retrieval/sasrec/transformer.ts";
import { AttributeTable, packAttributes } from "../../src/pipeline/attribute-table.ts";
import { historiesOf } from "./interactions.js";

/** Users of 0 to `longest` events, of two types and at uneven times. Items have a kind, and the last has no event. */
export function raggedData(users, longest, { repeats = false, items = 31 } = {}) {
  const rows = Array.from({ length: users }, (_, user) =>
    Array.from({ length: user % (longest + 1) }, (_, step) => (user * 5 + (repeats ? step >> 1 : step) * 3) % items),
  );
  const plain = historiesOf(rows, items + 1);
  const histories = {
    ...plain,
    time: plain.time.map((_, event) => event ** 3 * 500),
    eventWeight: plain.eventWeight.map((_, event) => (event % 3 === 0 ? 4 : 1)),
  };
  const columns = [{ name: "kind", meaning: "category", cells: histories.items.map((item) => `k${item % 4}`) }];
  const { features } = new AttributeTable(packAttributes({ ids: histories.items, columns }));
  return { ...interactionMatrix(histories), features: { items: features }, seen: repeats ? [] : [4] };
}

/** The gradient of one batch of all the users, by every one of some random weights. */
export async function batchGradient(device, data, shape, settings) {
  const corpus = corpusOf(data, 1);
  const random = seededRandom(3);
  const dense = weightCount(shape);
  const weights = device.copy(new Float32Array(dense + corpus.tableRows * shape.size).map(() => 0.2 * normal(random)));
  const gradients = device.allocate(Float32Array, dense);
  const loss = new Loss(device, corpus, shape, { values: weights, gradients }, settings, random);
  const table = loss.gradientsOf(corpus.users);
  await device.download(gradients, table.gradients);
  const gradient = new Float32Array(weights.length);
  gradient.set(gradients);
  for (const [place, row] of table.touched.entries())
    gradient.set(table.gradients.subarray(place * shape.size, (place + 1) * shape.size), dense + row * shape.size);
  return { corpus, weights, gradient, negatives: loss.negatives.items.filter((item) => item >= 0) };
}
