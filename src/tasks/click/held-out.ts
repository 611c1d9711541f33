import { range } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { isExample } from "../../dataset/examples/rows.ts";
import type { Engine } from "../../engine/engine.ts";
import { filter } from "../../engine/query.ts";
import { layoutOf } from "../../features/state.ts";
import type { Source } from "../../io/source.ts";
import { logLoss } from "../../metrics/classification.ts";
import { listwiseLoss } from "../../metrics/requests.ts";
import { columnsRead, type HeldOut, sampleOf } from "../shared/held-out.ts";
import type { LaterOptions } from "../shared/later-options.ts";
import { featuresOf, fetchInputs, fetchLists } from "./examples.ts";
import { readHeldOut } from "./later-files.ts";
import { fetchOutcomes } from "./outcomes.ts";
import type { ClickPredictor } from "./predictor.ts";
import { withStandings } from "./standings.ts";

/** The examples that `evaluate` would measure. */
export async function heldOutClicks(
  engine: Engine,
  predictor: ClickPredictor,
  source: Source,
  run: LaterOptions & Run,
): Promise<HeldOut> {
  const { plan, settings } = predictor.contents;
  const { rules, featureColumns } = settings;
  const { table, history } = await readHeldOut(engine, predictor, source, run);
  const outputs = await featuresOf(engine, { plan, rules }, table, { labels: false, history }, run);
  const { inputs } = await fetchInputs(outputs, featureColumns);
  const examples = filter(engine, table, isExample);
  const outcomes = await fetchOutcomes(engine, examples, rules);
  const sample = sampleOf(rules.hasRequests ? await fetchLists(engine, examples) : range(inputs.length));
  const labels = sample.values(outcomes.labels);
  const weights = outcomes.weights && sample.values(outcomes.weights);

  // Every history reads the time, so as a group that would say nothing.
  const unnamed = [rules.label, rules.known, predictor.eventSchema.inputOf("time")];
  const trees = new Map(layoutOf(plan).map(({ column, source }) => [column.name, plan.exprs[source]]));
  const features = featureColumns.map(({ name, standing }) => {
    const tree = trees.get(standing && "of" in standing ? standing.of : name);
    return { name, groups: tree ? columnsRead(tree).filter((column) => !unnamed.includes(column)) : [] };
  });
  return {
    inputs: withStandings(sample.inputs(inputs), featureColumns, sample.lists),
    features,
    metric: rules.hasRequests ? "log loss within lists" : "log loss",
    isLoss: true,
    measure(given) {
      const margins = predictor.margins(given);
      return rules.hasRequests
        ? listwiseLoss(margins, labels, sample.lists, weights)
        : logLoss(margins, labels, weights);
    },
  };
}
