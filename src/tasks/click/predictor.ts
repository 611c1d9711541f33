// From features to a prediction, for a batch and for one row alike.

import { RecsmithError, UsageError } from "../../base/errors.ts";
import { range } from "../../base/grouping.ts";
import { listed, quoted } from "../../base/words.ts";
import { EventSchema } from "../../dataset/event-schema.ts";
import { inUnits } from "../../dataset/examples/grades.ts";
import { hindsightInputs } from "../../dataset/examples/rules.ts";
import { batchOf } from "../../engine/query.ts";
import type { Row, Schema } from "../../expr/tree.ts";
import { LivePlan } from "../../features/execute/live.ts";
import { presentOf } from "../../features/state.ts";
import { plainName } from "../../io/input-files.ts";
import { logit, sigmoid } from "../../metrics/classification.ts";
import type { RowScorer } from "../../models/model.ts";
import { blendScores } from "../../models/ranking/blend.ts";
import type { Inputs } from "../../models/ranking/examples.ts";
import type { Registry } from "../../models/registry.ts";
import type { Cells } from "../../store/entries.ts";
import type { Contributions, Lists, Predictor } from "../predictor.ts";
import type { ClickContents, ClickReport } from "./contents.ts";
import { inputsOf, narrow, planOutputs, suits } from "./feature-columns.ts";
import { inLists } from "./lists.ts";
import { withStandings } from "./standings.ts";

/** No prediction is nearer than a millionth to 0 or 1. */
const SUREST = logit(1 - 1e-6);

export class ClickPredictor implements Predictor {
  readonly contents: ClickContents;
  readonly eventSchema: EventSchema;
  readonly #members: readonly (ReturnType<typeof narrow> & { weight: number; scorer: RowScorer })[];
  /** The plain names of what is known only afterwards, and the feature columns as a schema, for single rows. */
  readonly #outcomes: readonly string[];
  readonly #featureSchema: Schema;
  #live: LivePlan | undefined;

  constructor(contents: ClickContents, { rankers }: Registry) {
    const { rules, featureColumns } = contents.settings;
    this.contents = contents;
    // An event's label is checked as yes or no. A grade is read as any other input is.
    const { label: _, ...unlabelled } = rules.roles;
    this.eventSchema = new EventSchema(rules.grades ? unlabelled : rules.roles, contents.plan.settings);
    this.#outcomes = hindsightInputs(rules).map(plainName);
    this.#featureSchema = Object.fromEntries(planOutputs(featureColumns).map(({ name }) => [name, "number"]));
    this.#members = contents.settings.members.map(({ model, options, weight }, place) => ({
      ...narrow(featureColumns, suits(rankers[model].family)),
      weight,
      scorer: rankers[model].load(contents.rankers[place], options),
    }));
  }

  /** Log-odds. */
  margins(inputs: Inputs): Float64Array {
    const scores = this.#members.map(({ scorer, pick }) => scorer.score(pick(inputs)));
    const blend = { bias: this.contents.settings.bias, weights: this.#members.map(({ weight }) => weight) };
    return blendScores(blend, scores).map((margin) => Math.max(-SUREST, Math.min(SUREST, margin)));
  }

  /** Probabilities or, for a graded label, its expected values. */
  predictions(inputs: Inputs): Float64Array {
    return this.margins(inputs).map((margin) => inUnits(this.contents.settings.rules.grades, sigmoid(margin)));
  }

  predict(row: object): number {
    return this.predictTogether([row])[0];
  }

  predictTogether(rows: readonly object[]): number[] {
    return Array.from(this.predictions(this.#inputsOfRows(rows)));
  }

  fromFeatures(features: readonly Row[], lists: Int32Array): number[] {
    return Array.from(this.predictions(this.#inputsOf(features, lists)));
  }

  contributions(row: object): Contributions {
    const inputs = this.#inputsOfRows([row]);
    const features: { feature: string; contribution: number }[] = [];
    let base = this.contents.settings.bias;
    let networks = 0;
    for (const { scorer, pick, featureColumns, weight } of this.#members) {
      const parts = scorer.contributions?.(pick(inputs))[0];
      if (!parts) networks += weight * scorer.score(pick(inputs))[0];
      else {
        features.push(
          ...featureColumns.map(({ name }, field) => ({ feature: name, contribution: weight * parts[field] })),
        );
        base += weight * parts[featureColumns.length];
      }
    }
    features.sort((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
    return { prediction: this.predictions(inputs)[0], base, features, networks };
  }

  get importances(): ClickReport["importances"] {
    return this.#members
      .flatMap(
        ({ scorer, featureColumns }) =>
          scorer.importances?.map((importance, field) => ({ feature: featureColumns[field].name, importance })) ?? [],
      )
      .sort((a, b) => b.importance - a.importance);
  }

  inLists(rows: readonly Cells[]): Lists {
    if (!this.contents.settings.rules.hasRequests) return { rows, lists: range(rows.length) };
    return inLists(rows, this.eventSchema, this.contents.plan.settings.columnFormats);
  }

  /** A row as the plan reads it, for the library and the server alike. Its own label and position are never read, so they may be written in any way. */
  planInputs(given: object, now: number): Cells {
    if (typeof given !== "object" || given === null) throw new UsageError(`A row must be an object, not ${given}.`);
    const { inputs, columns } = this.contents.plan.settings;
    const isInput = (name: string) => !this.#outcomes.includes(plainName(name));
    const wanted = Object.keys(inputs).filter(isInput);
    const known = new Set(wanted.flatMap((name) => [name, `${columns[name] ?? name}`].map(plainName)));
    if (!Object.keys(this.eventSchema.inputsOf(given as Cells)).some((name) => known.has(plainName(name))))
      throw new RecsmithError(
        `The row has none of the model's inputs, which are ${listed(wanted.map(quoted))}. It has ${listed(Object.keys(given).map(quoted)) || "nothing"}.`,
      );
    const row = this.eventSchema.inputsOf(given as Cells, presentOf(this.contents.plan, now));
    return Object.fromEntries(Object.entries(row).filter(([name]) => isInput(name)));
  }

  #inputsOfRows(given: readonly object[]): Inputs {
    const now = Date.now();
    const { rows, lists } = this.inLists(given.map((row) => this.planInputs(row, now)));
    this.#live ??= new LivePlan(this.contents.plan);
    return this.#inputsOf(rows.map(this.#live.transform, this.#live), lists);
  }

  #inputsOf(features: readonly Row[], lists: Int32Array): Inputs {
    const { featureColumns } = this.contents.settings;
    return withStandings(inputsOf(batchOf(features, this.#featureSchema), featureColumns), featureColumns, lists);
  }
}
