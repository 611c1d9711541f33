// From features to a probability, for a batch and for one row alike.

import { RecsmithError, UsageError } from "../../base/errors.ts";
import { listed, quoted } from "../../base/words.ts";
import { EventSchema } from "../../dataset/event-schema.ts";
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
import type { Contributions, Predictor } from "../predictor.ts";
import type { ClickContents, ClickReport } from "./contents.ts";
import { inputsOf, narrow, suits } from "./feature-columns.ts";

/** No prediction is nearer than a millionth to 0 or 1. */
const SUREST = logit(1 - 1e-6);

export class ClickPredictor implements Predictor {
  readonly contents: ClickContents;
  readonly eventSchema: EventSchema;
  readonly #members: readonly (ReturnType<typeof narrow> & { weight: number; scorer: RowScorer })[];
  /** The plain names of the label and its time, and the feature columns as a schema, for single rows. */
  readonly #outcomes: readonly string[];
  readonly #featureSchema: Schema;
  #live: LivePlan | undefined;

  constructor(contents: ClickContents, { rankers }: Registry) {
    const { rules, featureColumns } = contents.settings;
    this.contents = contents;
    this.eventSchema = new EventSchema(rules.roles, contents.plan.settings);
    this.#outcomes = [rules.label, rules.known].map(plainName);
    this.#featureSchema = Object.fromEntries(featureColumns.map(({ name }) => [name, "number"]));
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

  predict(row: object): number {
    return this.fromFeatures(this.#featuresOf(row));
  }

  fromFeatures(features: Row): number {
    return sigmoid(this.margins(this.#inputsOf(features))[0]);
  }

  contributions(row: object): Contributions {
    const inputs = this.#inputsOf(this.#featuresOf(row));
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
    return { prediction: sigmoid(this.margins(inputs)[0]), base, features, networks };
  }

  get importances(): ClickReport["importances"] {
    return this.#members
      .flatMap(
        ({ scorer, featureColumns }) =>
          scorer.importances?.map((importance, field) => ({ feature: featureColumns[field].name, importance })) ?? [],
      )
      .sort((a, b) => b.importance - a.importance);
  }

  /** A row as the plan reads it, for the library and the server alike. Its own label is never read, so it may be written in any way. */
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

  #featuresOf(row: object): Row {
    this.#live ??= new LivePlan(this.contents.plan);
    return this.#live.transform(this.planInputs(row, Date.now()));
  }

  #inputsOf(features: Row): Inputs {
    return inputsOf(batchOf([features], this.#featureSchema), this.contents.settings.featureColumns);
  }
}
