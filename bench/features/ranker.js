import { simulateShop, train } from "../../dist/index.js";
import { assembleRequest } from "../../dist/pipeline/request.js";
import { load, pipelineOf } from "../../dist/tasks/recommender.js";

const CANDIDATES = 200;

/** The ranker's features for 200 candidates, for each user in turn. The model is simulated, or the folder in MODEL. */
export async function run({ scale, threads, rounds }) {
  const { events, catalogue } = simulateShop({
    users: Math.ceil(2000 * scale),
    items: 1000,
    sessions: Math.ceil(12_000 * scale),
  });
  const model = process.env.MODEL
    ? await load(process.env.MODEL)
    : await train([...events], { items: catalogue, model: "two-stage", trials: 0, threads });
  const { reranker, context } = pipelineOf(model);
  const micros = [];
  let history = 0;
  // The first round is for the compiler.
  for (let round = 0; round <= rounds; round++)
    for (const user of model.users) {
      const request = assembleRequest(context, { user });
      const { items, retrieved } = reranker.candidates.gather(request);
      const candidates = [...new Set([...items, ...Array(CANDIDATES).keys()])].slice(0, CANDIDATES);
      const start = performance.now();
      reranker.rankerFeatures.of(request, retrieved, candidates);
      if (round > 0) micros.push((performance.now() - start) * 1000);
      if (round === 0) history += request.userContext.history.item.length / model.users.length;
    }
  const mean = micros.reduce((sum, time) => sum + time) / micros.length;
  const at = (share) => Float64Array.from(micros).sort()[Math.floor(share * micros.length)].toFixed(0);
  console.log(
    `${reranker.rankerFeatures.ids.length} features, ${history.toFixed(0)} events a user. µs: median ${at(0.5)}, mean ${mean.toFixed(0)}, p99 ${at(0.99)}.`,
  );
}
