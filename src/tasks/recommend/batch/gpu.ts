// The search for many users' best items, on a GPU. The pipeline then makes each list as it always does,
// and searches for itself wherever a shortlist does not settle it.

import { range } from "../../../base/grouping.ts";
import type { Run } from "../../../base/run.ts";
import { GPU_WORK, hasRealGpu } from "../../../compute/device.ts";
import type { Gpu } from "../../../compute/gpu/gpu.ts";
import { yieldFromGpu } from "../../../compute/stream.ts";
import type { DotProducts } from "../../../models/model.ts";
import { MOST_DEPTH, type Seeker, Shortlister } from "../../../models/retrieval/factors/shortlists.ts";
import type { ParsedListOptions } from "../../../pipeline/options.ts";
import type { Pipeline } from "../../../pipeline/pipeline.ts";
import { depthOf } from "../../../pipeline/rules/arrange.ts";
import { type BatchUser, requestMaker } from "./lists.ts";
import type { BatchThreads } from "./threads.ts";

/** A shortlist settles a list only if it reaches past the list's last item. */
const SPARE_DEPTH = 6;
/** To pass on a user's vector and shortlist takes the first thread about as long as a search of so many multiplications. */
const PASSING_WORK = 1e6;
const USERS_A_ROUND = 4096;

/** The first users, with their shortlists: all of them, none if the run takes no GPU, or some if one fails under "auto". */
export async function* searchedOnGpu(
  pipeline: Pipeline,
  options: ParsedListOptions,
  users: readonly BatchUser[],
  threads: BatchThreads,
  run: Run,
): AsyncGenerator<BatchUser[]> {
  if (run.device === "cpu" || users.length === 0) return;
  const { rules, n } = requestMaker(pipeline, options)(users[0]);
  const depth = depthOf(rules, n) + SPARE_DEPTH;
  const { products } = pipeline;
  if (!products || depth > MOST_DEPTH) {
    if (run.device === "auto") return;
    await hasRealGpu(run);
    return run.onNote(
      products
        ? `These lists are made on the CPU: a GPU takes no boosts or novelty, and lists of up to ${MOST_DEPTH - SPARE_DEPTH} items, or a tenth of that with diversity.`
        : "These lists are made on the CPU: a GPU serves only a model whose scores are dot products, with no ranker.",
    );
  }
  const work = products.items.rows * products.items.width;
  if (run.device === "auto" && (work < run.threads * PASSING_WORK || users.length * work < GPU_WORK)) return;

  async function* inRounds(gpu: Gpu, { items, isLookalike }: DotProducts): AsyncGenerator<BatchUser[]> {
    const searched = range(items.rows).filter((item) => !rules.barred?.has(item) || isLookalike?.(item));
    const shortlister = new Shortlister(gpu, items, searched, depth, users.length);
    for (let first = 0; first < users.length; first += USERS_A_ROUND) {
      const round = users.slice(first, first + USERS_A_ROUND);
      const seekers: (Seeker | undefined)[] = [];
      for await (const seeker of threads.take("seeker", round)) seekers.push(seeker);
      const shortlists = await shortlister.search(seekers, run.signal);
      yield round.map((user, place) => ({ ...user, vector: seekers[place]?.vector, shortlist: shortlists[place] }));
    }
  }
  // Each round is searched while the lists of the one before are made. No kernel runs on the CPU.
  yield* yieldFromGpu({ ...run, threads: 1 }, (gpu) => inRounds(gpu, products));
}
