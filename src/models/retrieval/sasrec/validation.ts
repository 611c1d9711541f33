// When to stop: some users' last events are held out, and ranked among the commonest items after each epoch.

import { range } from "../../../base/grouping.ts";
import { type Random, shuffle } from "../../../base/random.ts";
import { Matrix, roundUp } from "../../../compute/matrix.ts";
import { compressed, copySparse } from "../../../compute/sparse.ts";
import type { Device } from "../../../compute/workspace.ts";
import { type Corpus, inBatches, type Window } from "./corpus.ts";
import { Encoder } from "./encoder.ts";
import { BLOCK_TOKENS } from "./layers.ts";
import { type Shape, weightCount } from "./transformer.ts";

/** Fewer users could not tell one epoch from the next. */
const LEAST_USERS = 100;
const MOST_USERS = 2000;
const MOST_SHARE = 1 / 3;
const MOST_RIVALS = 8192;
const BATCH_TOKENS = 1024;

/** The users' windows for training, and those whose last token predicts a held-out event. */
export function holdOut({ users }: Corpus, length: number, random: Random): { training: Window[]; held: Window[] } {
  const count = Math.min(MOST_USERS, Math.floor(MOST_SHARE * users.length));
  const chosen = new Set(shuffle(range(users.length), random).subarray(0, count < LEAST_USERS ? 0 : count));
  return {
    training: users.map((user, place) => (chosen.has(place) ? { ...user, to: user.to - 1 } : user)),
    held: [...chosen].map((place) => ({
      ...users[place],
      from: Math.max(users[place].from, users[place].to - length),
    })),
  };
}

/** Gives the function from the table, as JavaScript sees it, to every item's vector. */
export function itemVectors(
  device: Device,
  { items, counts }: Corpus,
  table: Float32Array,
  size: number,
): () => Matrix {
  const { host } = device;
  const entries = compressed(copySparse(host, items));
  const vectors = new Matrix(host, counts.length, size);
  return () => {
    host.run("multiplySparse", vectors.rows, BLOCK_TOKENS, ...entries, table, size, vectors.data);
    return vectors;
  };
}

/** Gives the function that works out the NDCG of these weights, with no cut-off. */
export function validator(
  device: Device,
  corpus: Corpus,
  shape: Shape,
  weights: Float32Array,
  held: readonly Window[],
  vectorsOf: () => Matrix,
): () => Promise<number> {
  const { host } = device;
  const { item, counts, hides } = corpus;
  const { size } = shape;
  const encoder = new Encoder(device, corpus, shape, { values: weights, gradients: new Float32Array() }, BATCH_TOKENS);
  const { values } = encoder.transformer.output;
  const commonest = range(counts.length)
    .sort((a, b) => counts[b] - counts[a] || a - b)
    .subarray(0, MOST_RIVALS);
  const places = new Map(Array.from(commonest, (rival, place) => [rival, place]));
  const rivals = new Matrix(host, commonest.length, size);
  const scores = host.allocate(Float32Array, roundUp(rivals.rows, 4));

  function rankOf({ first, to }: Window, vector: Float32Array, vectors: Matrix): number {
    host.run("dotRows", rivals.groups, rivals.groups, rivals.data, size, vector, scores);
    for (let event = first; event <= to; event++)
      if ((event === to || hides[event]) && places.has(item[event]))
        scores[places.get(item[event]) as number] = Number.NEGATIVE_INFINITY;
    const own = vectors.row(item[to]).reduce((sum, value, at) => sum + value * vector[at], 0);
    let rank = 1;
    for (let place = 0; place < rivals.rows; place++) if (scores[place] >= own) rank++;
    return Number.isNaN(own) ? own : rank;
  }
  return async () => {
    await device.download(weights.subarray(weightCount(shape)));
    const vectors = vectorsOf();
    for (const [place, rival] of commonest.entries()) rivals.row(place).set(vectors.row(rival));
    let gain = 0;
    for (const batch of inBatches(held, BATCH_TOKENS, false)) {
      encoder.forward(batch);
      await device.download(values);
      let end = 0;
      for (const window of batch) {
        end += window.to - window.from;
        gain += 1 / Math.log2(1 + rankOf(window, values.subarray((end - 1) * size, end * size), vectors));
      }
    }
    return gain / held.length;
  };
}
