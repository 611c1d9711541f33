// From features to a probability, for a batch and for one row alike.

import { RecsmithError, UsageError } from "../../base/errors.ts";
import { listed, quoted } from "../../base/words.ts";
import { Form } from "../../data/form.ts";
import { plainName } from "../../data/read/sheets.ts";
import { batchOf } from "../../engine/query.ts";
import type { Row, Schema } from "../../expr/tree.ts";
import { LivePlan } from "../../features/live.ts";
import { presentOf } from "../../features/state.ts";
import { logit, sigmoid } from "../../metrics/classification.ts";
import { blendScores } from "../../models/blend.ts";
import type { Inputs } from "../../models/examples.ts";
import type { RowScorer } from "../../models/model.ts";
import { rankers } from "../../models/rankers.ts";
import type { Cells } from "../../store/entries.ts";
import type { ClickContents, ClickReport } from "./contents.ts";
import { inputsOf, narrow, suits } from "./feeds.ts";

/** Why a row got its prediction. The three parts add up to its log-odds, before those are bounded. */
export interface Contributions {
  readonly prediction: number;
  /** What a typical row would get from the trees, with the blend's bias. */
  readonly base: number;
  /** What each feature adds in the trees, the largest effect first. */
  readonly features: readonly { readonly feature: string; readonly contribution: number }[];
  /** What the other rankers add. */
  readonly networks: number;
}

/** No prediction is nearer than a millionth to 0 or 1. */
const SUREST = logit(1 - 1e-6);

export class Predictor {
  readonly contents: ClickContents;
  readonly form: Form;
  readonly #members: readonly (ReturnType<typeof narrow> & { weight: number; scorer: RowScorer })[];
  /** The plain names of the label and its time, and the feeds as a schema, for single rows. */
  readonly #outcomes: readonly string[];
  readonly #fed: Schema;
  #live: LivePlan | undefined;

  constructor(contents: ClickContents) {
    const { rules, feeds } = contents.settings;
    this.contents = contents;
    this.form = new Form(rules.roles, contents.plan.settings);
    this.#outcomes = [rules.label, rules.known].map(plainName);
    this.#fed = Object.fromEntries(feeds.map(({ name }) => [name, "number"]));
    this.#members = contents.settings.members.map(({ model, options, weight }, place) => ({
      ...narrow(feeds, suits(rankers[model].family)),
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
    let [base, networks] = [this.contents.settings.bias, 0];
    for (const { scorer, pick, feeds, weight } of this.#members) {
      const parts = scorer.contributions?.(pick(inputs))[0];
      if (!parts) networks += weight * scorer.score(pick(inputs))[0];
      else {
        features.push(...feeds.map(({ name }, field) => ({ feature: name, contribution: weight * parts[field] })));
        base += weight * parts[feeds.length];
      }
    }
    features.sort((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
    return { prediction: sigmoid(this.margins(inputs)[0]), base, features, networks };
  }

  get importances(): ClickReport["importances"] {
    return this.#members
      .flatMap(
        ({ scorer, feeds }) =>
          scorer.importances?.map((importance, field) => ({ feature: feeds[field].name, importance })) ?? [],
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
    if (!Object.keys(this.form.inputsOf(given as Cells)).some((name) => known.has(plainName(name))))
      throw new RecsmithError(
        `The row has none of the model's inputs, which are ${listed(wanted.map(quoted))}. It has ${listed(Object.keys(given).map(quoted)) || "nothing"}.`,
      );
    const row = this.form.inputsOf(given as Cells, presentOf(this.contents.plan, now));
    return Object.fromEntries(Object.entries(row).filter(([name]) => isInput(name)));
  }

  #featuresOf(row: object): Row {
    this.#live ??= new LivePlan(this.contents.plan);
    return this.#live.transform(this.planInputs(row, Date.now()));
  }

  #inputsOf(features: Row): Inputs {
    return inputsOf(batchOf([features], this.#fed), this.contents.settings.feeds);
  }
}
