import type { Engine } from "../../../engine/engine.ts";
import { sourceInputs } from "../../../features/ranking.ts";
import type { Source } from "../../../io/source.ts";
import { meanOf } from "../../../metrics/classification.ts";
import { ndcgByList, REQUEST_DEPTH } from "../../../metrics/requests.ts";
import type { Ranking } from "../../../pipeline/model.ts";
import type { Pipeline } from "../../../pipeline/pipeline.ts";
import { sourceNames } from "../../../pipeline/retrieve/sources.ts";
import { columnsRead, type HeldOut, sampleOf } from "../../shared/held-out.ts";
import type { LaterReading } from "../../shared/later-events.ts";
import { examplesAfter, rerankerOf } from "./examples.ts";

/** These only place or weigh an event. */
const UNNAMED = ["time", "date", "weight", "quantity", "strength"];

/** Requests as the ranker learns from, each with its positives and some of its other candidates. */
export async function heldOutCandidates(
  engine: Engine,
  pipeline: Pipeline,
  source: Source,
  options: LaterReading,
): Promise<HeldOut> {
  const reranker = rerankerOf(pipeline);
  const { examples } = await examplesAfter(engine, pipeline, source, options);
  const sample = sampleOf(examples.groups);
  const gains = sample.values(examples.labels);

  const { contents } = pipeline;
  const sources = sourceNames(contents, contents.settings.ranking as Ranking);
  const groupOf = (column: string) =>
    sources.find((name) => sourceInputs(name).rank === column.replace(/_(score|best|last\d)$/, "_rank")) ?? column;
  const { ids, labels, state } = reranker.rankerFeatures;
  const features = ids.map((id, field) => {
    const columns = Object.hasOwn(state.exprs, id) ? columnsRead(state.exprs[id]) : ["config"];
    return { name: labels[field], groups: columns.filter((column) => !UNNAMED.includes(column)).map(groupOf) };
  });
  return {
    inputs: sample.inputs(examples),
    features,
    metric: `NDCG@${REQUEST_DEPTH} among sampled candidates`,
    isLoss: false,
    measure: (inputs) => meanOf(ndcgByList(reranker.chances(inputs), gains, sample.lists).ndcgs) || 0,
  };
}
