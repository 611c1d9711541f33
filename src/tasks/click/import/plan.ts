// The plan that gives an imported model its features, as the numbers that its library saw.

import { RecsmithError } from "../../../base/errors.ts";
import { groupBy } from "../../../base/grouping.ts";
import { option } from "../../../base/option-names.ts";
import type { Run } from "../../../base/run.ts";
import { listed, quoted } from "../../../base/words.ts";
import { lookup } from "../../../expr/lookup.ts";
import { columnsOf, type Expr, isTextual, type Kind } from "../../../expr/tree.ts";
import { checkNames, columnExprs } from "../../../features/outputs.ts";
import { layoutOf, type PlanState, TRAINED } from "../../../features/state.ts";
import { tableOf } from "../../../features/versions.ts";
import { TRUTH, VERBATIM } from "../../../io/formats/all.ts";
import { withoutPadding } from "../../../io/value.ts";
import type { ForeignFeature, ForeignModel, Level } from "../../../models/ranking/gbdt/import/model.ts";
import { placeFeatures } from "../../shared/imported.ts";

function kindOf(levels: readonly Level[] = []): Kind {
  if (levels.some((level) => typeof level === "string")) return "id";
  if (typeof levels[0] === "boolean") return "boolean";
  return levels.length > 0 && levels.every(Number.isInteger) ? "integer" : "number";
}

/** Each feature is the input of its name. */
export function plainPlan({ features }: ForeignModel): PlanState {
  checkNames(features.map(({ name }) => name));
  const inputs = Object.fromEntries(features.map(({ name, levels }) => [name, kindOf(levels)]));
  const flags = features.filter(({ mayBeBoolean, levels }) => mayBeBoolean && !levels);
  const columnFormats = Object.fromEntries(flags.map(({ name }) => [name, TRUTH.name]));
  const settings = { inputs, columns: {}, columnFormats, joins: [], stateSpecs: [], indicators: [] };
  return { settings, exprs: columnsOf(inputs), tables: {}, snapshots: [] };
}

/** The levels as a row's own cells are read: without padding, and null if that leaves nothing. */
function asCells(name: string, levels: readonly Level[], run: Run): (string | null)[] {
  const cells = levels.map((level) => withoutPadding(`${level}`) || null);
  const alike = [...groupBy(levels.keys(), (code) => cells[code]).values()].find(({ length }) => length > 1);
  if (alike)
    throw new RecsmithError(
      `The feature ${quoted(name)} has the categories ${listed(alike.map((code) => JSON.stringify(levels[code])))}, which are read as one. Trim its values, and train again.`,
    );
  if (cells.includes(null)) run.onNote(`A missing ${quoted(name)} is read as the model's empty category.`);
  return cells;
}

/** A pandas category becomes its code, or null for a value that training lacked. */
function asNumber({ name, levels }: ForeignFeature, output: Expr, isCell: boolean, run: Run): Expr {
  const { kind } = output;
  const isText = isTextual(kind);
  const refusal = (reason: string) => new RecsmithError(`The feature ${quoted(name)} ${reason}`);
  if (!isText && !["number", "integer", "boolean"].includes(kind))
    throw refusal(`is of kind ${kind} in the plan, and a number in the model. Make that number in the plan.`);
  if (!levels) {
    if (!isText) return output;
    throw refusal(
      'is text in the plan, and the model\'s file does not say which code each value has. Give it the dtype "category" in pandas, with XGBoost 3.1 or later, or use categorify in the plan.',
    );
  }
  if (levels.some((level) => Number.isInteger(level) && !Number.isSafeInteger(level)))
    throw refusal("has categories of over 15 digits, which cannot be read as numbers. Make them text before training.");
  const ofLevels = kindOf(levels);
  if (!isText && levels.length > 0 && (ofLevels === "id" || (ofLevels === "boolean") !== (kind === "boolean")))
    throw refusal(
      `is of kind ${kind} in the plan, and has categories such as ${JSON.stringify(levels[0])} in the model. Train on the plan's own values, or check ${option("categories")}.`,
    );
  const keys = !isText ? levels : isCell ? asCells(name, levels, run) : levels.map(String);
  return lookup(tableOf({ key: kind, code: "integer" }, [keys, [...keys.keys()]]), "code", output);
}

/** Also gives the output that each of the model's features is. */
export function planFor(
  model: ForeignModel,
  state: PlanState,
  owner: string,
  run: Run,
): { plan: PlanState; names: string[] } {
  const columns = columnExprs(layoutOf(state), state.exprs);
  const all = Object.keys(columns);
  const names = placeFeatures(model, all, owner).map((place) => all[place]);
  const isCell = ({ op, param }: Expr) => op === "column" && state.settings.columnFormats[`${param}`] !== VERBATIM.name;
  const numbers = names.map((name, feature) => [
    name,
    asNumber(model.features[feature], columns[name], isCell(columns[name]), run),
  ]);
  const trained = Object.hasOwn(state.exprs, TRAINED) && { [TRAINED]: state.exprs[TRAINED] };
  const exprs = { ...columns, ...Object.fromEntries(numbers), ...trained };
  // A model has its own record of what was read.
  const settings = { ...state.settings, indicators: [], intake: undefined };
  return { plan: { ...state, exprs, settings, exported: undefined }, names };
}
