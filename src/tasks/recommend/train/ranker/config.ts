// A config's `ranker`: what scores the candidates, and on which features.

import { UsageError } from "../../../../base/errors.ts";
import { option } from "../../../../base/option-names.ts";
import { parseOptions } from "../../../../base/options.ts";
import type { Run } from "../../../../base/run.ts";
import { listed, quoted } from "../../../../base/words.ts";
import { nodesOf, tainted } from "../../../../expr/rewrite.ts";
import type { Expr, Schema } from "../../../../expr/tree.ts";
import { isUnboxed } from "../../../../expr/unboxed.ts";
import { isFold, withFolds } from "../../../../features/execute/request/folds.ts";
import { columnsIn } from "../../../../features/inputs.ts";
import { isFitted, isHistory } from "../../../../features/nodes.ts";
import type { RankerConfig } from "../../../../features/plan.ts";
import { definition } from "../../../../features/plan.ts";
import { EVENT_INPUTS, ITEMS, isSourceInput, REQUEST_INPUTS, sourceInputs } from "../../../../features/ranking.ts";
import type { RankerName, Registry } from "../../../../models/registry.ts";
import type { Ranking } from "../../../../pipeline/model.ts";

/** Refuses, before any work, what no request could work out. */
export function checkRanker({ features, labels = {}, model, options }: RankerConfig, { rankers }: Registry): void {
  const refusal = (reason: string) => new UsageError(`In the config's "ranker", ${reason}`);
  if (model !== undefined && !Object.hasOwn(rankers, model))
    throw refusal(`the model ${quoted(model)} is none of ${listed(Object.keys(rankers))}.`);
  parseOptions(rankers[(model ?? "gbdt") as RankerName].options, options ?? {}, "options for the ranker");
  if (!features) {
    if (Object.keys(labels).length > 0) throw refusal("labels need the features that they name.");
    return;
  }
  const { inputs, joins, outputs: given, indicators } = features[definition];
  const known: Schema = { ...EVENT_INPUTS, ...REQUEST_INPUTS };
  for (const [name, kind] of Object.entries(inputs)) {
    const expected = isSourceInput(name) ? "number" : known[name];
    if (expected === undefined)
      throw refusal(
        `${quoted(name)} is no input. There are ${listed(Object.keys(known).map(quoted))}, and each source's rank, score and best. The log's other columns are for its "features".`,
      );
    if (kind !== expected) throw refusal(`the input ${quoted(name)} must be of kind ${expected}.`);
  }
  if (joins.some(({ name }) => name !== ITEMS))
    throw refusal(`only ${quoted(ITEMS)} can be joined. Other tables are for its "features".`);

  const outputs = withFolds(given, "user");
  const isOfRequest = ({ op, param }: Expr) => op === "column" && !Object.hasOwn(EVENT_INPUTS, param as string);
  const ofRequest = tainted(outputs, (expr) => isFold(expr) || isOfRequest(expr));
  const ofCandidates = tainted(outputs, (expr) => isOfRequest(expr) && expr.param !== "strength");
  const stored = tainted(outputs, isHistory);
  const faults: [test: (expr: Expr) => boolean, reason: string][] = [
    [
      (expr) => (isHistory(expr) || isFitted(expr)) && learntFrom(expr).some((arg) => ofRequest.has(arg)),
      'takes a statistic, or a history that is not by user, of what only a request has. Events have only "user", "item", "time", "weight", "quantity" and their item\'s columns',
    ],
    [
      (expr) => isFold(expr) && expr.args.some((arg) => ofCandidates.has(arg)),
      'takes a history of an input that no event has. Windows go by "time", and not by "date"',
    ],
    [
      ({ op, args: [key] }) => op === "attribute" && key.op === "column" && key.param !== "item",
      `joins ${quoted(ITEMS)} on another column than "item"`,
    ],
    [(expr) => isFold(expr) && stored.has(expr), "takes a history by user of one that is not"],
    [({ op }) => op === "isTrainingRow", 'is worked out by folds. Give targetEncode an "at"'],
  ];
  for (const [name, output] of Object.entries(outputs)) {
    const [, reason] = faults.find(([test]) => nodesOf([output]).some(test)) ?? [];
    if (reason) throw refusal(`${quoted(name)} ${reason}.`);
    // An index would mean another value after each fit.
    if (!isUnboxed(output.kind) || output.kind === "time" || output.op === "category" || indicators.includes(name))
      throw refusal(`${quoted(name)} must be a plain number or a condition.`);
  }
  const names = Object.keys(outputs).map((id) => (Object.hasOwn(labels, id) ? labels[id] : id));
  const twice = names.find((name, place) => names.indexOf(name) < place);
  if (twice !== undefined) throw refusal(`two features are called ${quoted(twice)}.`);
}

/** Of a vocabulary or an embedding, the first argument is only looked up. */
const learntFrom = ({ op, args }: Expr): readonly Expr[] =>
  ["learned", "vocabulary"].includes(op) ? args.slice(1) : args;

/** The design, with what the config says in place of what was chosen. */
export function withRankerConfig(
  ranking: Ranking,
  { rankers }: Registry,
  { features, model = ranking.model, options }: RankerConfig = {},
): Ranking {
  const chosen = model === ranking.model ? ranking.options : {};
  return {
    ...ranking,
    model: model as RankerName,
    options: rankers[model as RankerName].options.parse({ ...chosen, ...options }),
    hasOwnFeatures: features && true,
  };
}

/** Sources are chosen on validation data, so a printed plan may name one that this training lacks. */
export function noteLackedSources({ features }: RankerConfig = {}, sources: readonly string[], run: Run): void {
  const given = sources.flatMap((source) => Object.values(sourceInputs(source)));
  const read = features ? Object.keys(columnsIn(features[definition].inputs, features[definition].outputs)) : [];
  const lacked = read.filter(
    (name) => !(name in EVENT_INPUTS || name in REQUEST_INPUTS || given.includes(name.replace(/_last\d$/, "_score"))),
  );
  if (lacked.length > 0)
    run.onNote(
      `No source gives ${listed(lacked.map(quoted))}, taken as null. The sources are ${listed(sources)}. To keep an earlier model's, use ${option("reuse")}.`,
    );
}
