// word2vec, for words in sentences and for items in sessions alike. kernels/word2vec.ts has the steps.

import { range } from "../../base/grouping.ts";
import { nextSeed, seededRandom, shuffle, weightedSampler } from "../../base/random.ts";
import type { Run } from "../../base/run.ts";
import { Matrix } from "../../compute/matrix.ts";
import { Workspace } from "../../compute/workspace.ts";
import { runEpochs } from "../epochs.ts";
import type { Sequences } from "./sequences.ts";

export interface Word2vecOptions {
  readonly size: number;
  /** How many tokens on each side count as near. */
  readonly window: number;
  /** By default, enough for about two million tokens in all, and from 5 to 50. */
  readonly iterations?: number;
}

const NEGATIVES = 5;
const NOISE_TOKENS = 2 ** 18;
const FIRST_RATE = 0.04;
/** A token with more than this share of the text, or than ten average tokens' if that is more, is often skipped. */
const COMMON_SHARE = 1e-3;

/** A vector of `size` for each token, end to end. Their mean is taken off, or all would look alike to a cosine. */
export async function word2vec(
  all: Sequences,
  { size, window, ...given }: Word2vecOptions,
  run: Run,
): Promise<Float32Array> {
  const { offsets, tokens, tokenCount } = all;
  if (tokens.length === 0) return new Float32Array(tokenCount * size);
  const iterations = given.iterations ?? Math.max(5, Math.min(50, Math.round(2e6 / tokens.length)));
  const random = seededRandom(run.seed);
  const counts = new Float64Array(tokenCount);
  for (const token of tokens) counts[token]++;
  const common = Math.max(COMMON_SHARE, 10 / tokenCount) * tokens.length;
  const keepChances = counts.map((count) => Math.sqrt(common / count));

  const workspace = new Workspace();
  const vectors = new Matrix(workspace, tokenCount, size).fill(() => (random() - 0.5) / size);
  const contexts = new Matrix(workspace, tokenCount, size);
  const draw = weightedSampler(
    counts.map((count) => count ** 0.75),
    random,
  );
  const noise = workspace.copy(new Int32Array(NOISE_TOKENS).map(draw));
  const [kept, owners] = [0, 1].map(() => workspace.allocate(Int32Array, tokens.length));
  const change = workspace.allocate(Float32Array, vectors.width);
  const order = range(offsets.length - 1);

  await runEpochs(iterations, run, (epoch) => {
    let length = 0;
    for (const sequence of shuffle(order, random))
      for (let at = offsets[sequence]; at < offsets[sequence + 1]; at++) {
        if (random() >= keepChances[tokens[at]]) continue;
        kept[length] = tokens[at];
        owners[length++] = sequence;
      }
    const tables = [noise, vectors.data, contexts.data, vectors.width] as const;
    const steps = [window, NEGATIVES, FIRST_RATE * (1 - epoch / iterations), nextSeed(random), change] as const;
    workspace.run("stepTokens", length, Math.max(length, 1), kept, owners, length, ...tables, ...steps);
  });

  const learnt = vectors.toArray();
  const means = new Float64Array(size);
  for (let at = 0; at < learnt.length; at++) means[at % size] += learnt[at] / tokenCount;
  return learnt.map((value, at) => value - means[at % size]);
}
