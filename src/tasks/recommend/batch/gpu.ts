// Many users' lists, with the search for their best items on a GPU. The pipeline then makes each list as it always does,
// and searches for itself wherever a shortlist does not settle it.

import { range } from "../../../base/grouping.ts";
import { checkpoint, type Run } from "../../../base/run.ts";
import { GPU_WORK, hasRealGpu } from "../../../compute/device.ts";
import type { Gpu } from "../../../compute/gpu/gpu.ts";
import { yieldFromGpu } from "../../../compute/stream.ts";
import type { DotProducts } from "../../../models/model.ts";
import { MOST_DEPTH, Shortlister } from "../../../models/retrieval/factors/shortlists.ts";
import type { ParsedListOptions } from "../../../pipeline/options.ts";
import type { Pipeline, Recommendation } from "../../../pipeline/pipeline.ts";
import { depthOf } from "../../../pipeline/rules/arrange.ts";
import { type BatchUser, listFor, requestMaker } from "./lists.ts";

/** A shortlist settles a list only if it reaches past the list's last item. */
const SPARE_DEPTH = 6;
/** One thread does the rest of the work on a GPU's lists, and a list takes it as long as a search of so many multiplications. */
const LIST_WORK = 1e6;

/** The lists of the first users: all of them, none if the run takes no GPU, or some if one fails under "auto". */
export async function* listsOnGpu(
  pipeline: Pipeline,
  options: ParsedListOptions,
  users: readonly BatchUser[],
  run: Run,
): AsyncGenerator<Recommendation[]> {
  if (run.device === "cpu" || users.length === 0) return;
  const requestOf = requestMaker(pipeline, options);
  const { rules, n } = requestOf(users[0]);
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
  if (run.device === "auto" && (work < run.threads * LIST_WORK || users.length * work < GPU_WORK)) return;

  async function* inTiles(gpu: Gpu, { items, isLookalike }: DotProducts): AsyncGenerator<Recommendation[][]> {
    const searched = range(items.rows).filter((item) => !rules.barred?.[item] || isLookalike?.(item));
    const shortlister = new Shortlister(gpu, items, searched, depth, users.length);
    const { tileUsers } = shortlister;
    const prepare = (first: number) =>
      users.slice(first, first + tileUsers).map((user) => {
        const request = requestOf(user);
        const own = pipeline.vectorOf(request);
        const met = new Set([...request.userContext.history.item, ...pipeline.dataset.indicesOf(user[1] ?? [])]);
        const unwanted = [...met].filter((item) => item < items.rows && request.blocked.has(item));
        return { request, own, unwanted, vector: own?.vector ?? new Float32Array(items.width) };
      });
    for (let first = 0, next = prepare(0); first < users.length; first += tileUsers) {
      await checkpoint(run, { stage: "Recommending", done: first, total: users.length });
      const tile = next;
      // The next users' vectors are made while the GPU searches.
      const [shortlists, prepared] = await Promise.all([
        shortlister.search(tile),
        Promise.resolve(first + tileUsers).then(prepare),
      ]);
      next = prepared;
      yield tile.map(({ request, own }, place) => listFor(pipeline, request, own?.scores(shortlists[place])));
    }
  }
  for await (const lists of yieldFromGpu({ ...run, threads: 1 }, (gpu) => inTiles(gpu, products))) yield* lists;
}
