import { z } from "zod";
import { Draft } from "../base/atomic.ts";
import { UsageError } from "../base/errors.ts";
import { checkReplaceable, draftFolder } from "../base/folder.ts";
import { mapValues } from "../base/grouping.ts";
import { option } from "../base/option-names.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, type EngineOptions, engineFields, type RunOptions, runFields } from "../base/run.ts";
import { listed, quoted } from "../base/words.ts";
import { findTimeOutliers } from "../dataset/cleaning.ts";
import { type Changes, draftChanges } from "../dataset/intake/changes.ts";
import { scrubStores, withChanges } from "../dataset/intake/intake.ts";
import type { Engine } from "../engine/engine.ts";
import { withEngine } from "../engine/open.ts";
import { type Exprs, nodesOf } from "../expr/rewrite.ts";
import { column, columnsOf, type Expr, KINDS, type Kind, type Schema } from "../expr/tree.ts";
import { withQueries } from "../io/queries.ts";
import type { Source } from "../io/source.ts";
import { type PluginOptions, pluginsField } from "../models/plugins/plugins.ts";
import { displayed } from "../report/display.ts";
import type { Store } from "../store/store.ts";
import { planPage } from "./describe.ts";
import type { Outputs } from "./execute/relation.ts";
import { OUT_OF_FOLD } from "./execute/transform.ts";
import { checkRunsOnCluster, type Definition, fitPlan, type TrainingRows, usesFolds } from "./fit/fit.ts";
import { type TakenTable, takeTable } from "./fit/intake.ts";
import { FittedPlan } from "./fitted.ts";
import { checkPlaced, type TableOptions, tableFields, timeInput } from "./inputs.ts";
import { type Join, readJoins } from "./joins.ts";
import { withoutDeleted } from "./masking.ts";
import { attribute, type Indicators, isHistory } from "./nodes.ts";
import { aTime } from "./operators/calendar.ts";
import { aKey, type Key } from "./operators/keys.ts";
import { checkNames, checkOutputPath, draftOutputs, type Layout } from "./outputs.ts";
import { inputsByRole } from "./roles.ts";
import { FEATURES_FORMAT, type PlanState, packState } from "./state.ts";

type Derived = Readonly<Record<string, Expr | Indicators>>;
type Merged<Old, New> = {
  [Name in keyof Old | keyof New]: Name extends keyof New
    ? Extract<New[Name], Kind>
    : Extract<Old[Name & keyof Old], Kind>;
};
type Single<More extends Derived> = {
  [Name in keyof More as More[Name] extends Expr ? Name : never]: More[Name]["kind"];
};
type Spread<More extends Derived> = {
  [Name in keyof More as More[Name] extends Indicators ? `${Name & string}_${number}` : never]: "integer";
};
type NamesOf<S extends Schema, K extends Kind> = { [Name in keyof S]: S[Name] extends K ? Name : never }[keyof S] &
  string;

interface JoinOptions<Scope extends Schema> {
  /** The plan's column to join by. */
  readonly on: NamesOf<Scope, Key["kind"]>;
  /** That column's name in the joined table, if it is another. */
  readonly key?: string;
  /** The joined table's column that says when each version starts, or false for none. By default it is found by its name. */
  readonly asOf?: string | false;
  /** The row's time, if the plan has several. */
  readonly at?: NamesOf<Scope, "time">;
}

export interface FitOptions extends TableOptions, RunOptions, EngineOptions, PluginOptions {
  /** Where to save the fitted plan. It is checked before the work starts. */
  readonly out?: string;
  /** Also writes the training table's own features here, which is faster than transforming it afterwards. */
  readonly transformed?: string;
  /** A server's store, as a folder or a PostgreSQL or Redis URL. Its events are read beside the files. */
  readonly store?: string;
}

const schemaField = z.record(z.string(), z.enum(KINDS));
const joinOptions = z.strictObject({
  on: z.string(),
  key: z.string().optional(),
  asOf: z.union([z.string(), z.literal(false)]).optional(),
  at: z.string().optional(),
});
const fitOptions = z.strictObject({
  ...runFields,
  ...engineFields,
  ...tableFields,
  out: z.string().min(1).optional(),
  transformed: z.string().optional(),
  store: z.string().min(1).optional(),
  plugins: pluginsField,
});

/** A plan as plain data, for the rest of the library. Not exported from the package. */
export const definition = Symbol("definition");

/** Features that are defined but not yet fitted. Each method gives a new plan. */
export class Plan<In extends Schema = Schema, Scope extends Schema = Schema, Out extends Schema = Schema> {
  readonly #definition: Definition;
  /** What `derive` can name: the inputs, the joined columns and the outputs so far. */
  readonly #scope: Exprs;

  constructor(defined: Definition, scope: Exprs) {
    this.#definition = defined;
    this.#scope = scope;
    displayed(this, () => planPage(defined));
  }

  get [definition](): Definition {
    if (Object.keys(this.#definition.outputs).length > 0) return this.#definition;
    throw new UsageError("The plan has no outputs. Add some with derive.");
  }

  /** Adds outputs. A later `derive` can build on them, and to pass a column through, name it: `{ label: c.label }`. */
  derive<More extends Derived>(
    make: (columns: { readonly [Name in keyof Scope]: Expr<Scope[Name]> }) => More,
  ): Plan<In, Merged<Scope, Single<More>>, Merged<Out, Single<More>> & Spread<More>> {
    const made: Derived = make(
      new Proxy(this.#scope, {
        get: (_, name) => (typeof name === "string" ? this.#column(name) : undefined),
      }) as never,
    );
    if (typeof made !== "object" || made === null)
      throw new UsageError("derive's function must give an object: (c) => ({ name: … }).");
    const outputs = { ...this.#definition.outputs };
    const scope = { ...this.#scope };
    const indicators = this.#definition.indicators.filter((name) => !Object.hasOwn(made, name));
    for (const [name, output] of Object.entries(made)) {
      if (output?.op === undefined)
        throw new UsageError(
          `The output ${quoted(name)} is not an expression. Make it with operators from the columns.`,
        );
      if (output.kind === "indicators") indicators.push(name);
      else scope[name] = output;
      outputs[name] = output.kind === "indicators" ? output.args[0] : output;
    }
    checkNames(Object.keys(outputs));
    return new Plan({ ...this.#definition, outputs, indicators }, scope);
  }

  /** Makes another table's columns available. The table itself is given to `fit`, under this name. */
  join<const Columns extends Schema>(
    name: string,
    columns: Columns,
    options: JoinOptions<Scope>,
  ): Plan<In, Merged<Scope, Columns>, Out> {
    const { on, key = on, asOf, at } = parseOptions(joinOptions, options, "options for join");
    const { inputs, joins } = this.#definition;
    if (joins.some((join) => join.name === name))
      throw new UsageError(`The plan already joins a table named ${quoted(name)}.`);
    checkNames([...Object.keys(this.#scope), ...Object.keys(parseOptions(schemaField, columns, "columns"))]);
    const times = Object.values(columnsOf(inputs)).filter(({ kind }) => kind === "time");
    const time =
      at === undefined ? (times.length === 1 ? times[0] : undefined) : aTime(this.#column(at) as Expr<"time">);
    const by = aKey(this.#column(on) as Key);
    const join: Join = {
      name,
      columns,
      key,
      keyKind: by.kind,
      asOf,
      rowTime: time ? "one" : times.length > 0 ? "unclear" : "none",
    };
    const joined = mapValues<Kind, Expr>(columns, (kind, field) => attribute(name, field, kind, by, time));
    return new Plan({ ...this.#definition, joins: [...joins, join] }, { ...this.#scope, ...joined });
  }

  /** Works out the statistics and histories. The plan itself does not change, and can be fitted again. */
  async fit(input: Source, given: FitOptions = {}): Promise<FittedPlan<In, Out>> {
    const { source, options } = withQueries(input, parseOptions(fitOptions, given, "options"));
    checkPlaced(options.columns, this[definition].inputs);
    if (options.transformed !== undefined)
      checkOutputPath(options.transformed, [source, ...Object.values(options.tables)], options);
    if (options.engine !== undefined) checkRunsOnCluster(this.#definition);
    if (options.engine !== undefined && options.store !== undefined)
      throw new UsageError(`Spark does not read a ${option("store")}. Leave one of the two out.`);
    if (options.out) await checkReplaceable(options.out, FEATURES_FORMAT);
    const fitted = await withChanges(options, [options.out], (changes, store) =>
      Draft.with(async (draft) => {
        const state = await withEngine(options, (engine) =>
          fitSource(draft, engine, this.#definition, source, { ...options, changes, store }),
        );
        if (options.out) {
          await checkpoint(options, { stage: "Saving" });
          await draftFolder(draft, options.out, FEATURES_FORMAT, packState(state));
          await draftChanges(draft, options.out, changes);
        }
        return new FittedPlan<In, Out>(state, changes);
      }, options.signal),
    );
    await scrubStores(options, [options.out], options);
    return fitted;
  }

  #column(name: string): Expr {
    if (Object.hasOwn(this.#scope, name)) return this.#scope[name];
    throw new UsageError(
      `There is no column ${quoted(name)}. The columns are ${listed(Object.keys(this.#scope).map(quoted))}.`,
    );
  }
}

async function fitSource(
  draft: Draft,
  engine: Engine,
  plan: Definition,
  source: Source,
  options: Omit<z.output<typeof fitOptions>, "store"> & { readonly changes: Changes; readonly store?: Store },
): Promise<PlanState> {
  const write = (path: string) => async (features: Outputs, layout: readonly Layout[]) => {
    await checkpoint(options, { stage: "Writing" });
    if (usesFolds(plan.outputs)) options.onNote(OUT_OF_FOLD);
    await draftOutputs(draft, features, layout, path);
  };
  await checkpoint(options, { stage: "Reading" });
  const { outputs, joins } = plan;
  let taken: TakenTable | undefined;
  async function read(schema: Schema): Promise<TrainingRows> {
    taken = await takeTable(engine, source, { ...options, schema, needed: schema, outputs }, options);
    const time = nodesOf(outputs).some(isHistory) ? timeInput(schema, outputs) : undefined;
    const outliers =
      time === undefined ? undefined : await findTimeOutliers(engine, taken.input, column(time, "time"), time, options);
    if (outliers?.doubt) options.onNote(`${outliers.doubt}, unless that is meant.`);
    return { ...taken.input, asGiven: taken.given, outliers: outliers?.count ? outliers.test : undefined };
  }
  const user = inputsByRole({ inputs: plan.inputs, columns: options.columns }, outputs).user;
  const tables = withoutDeleted(
    await readJoins(engine, joins, options.tables, {}, options),
    outputs,
    user,
    options.changes.deleted,
  );
  const deliver = options.transformed === undefined ? undefined : write(options.transformed);
  const state = await fitPlan(engine, plan, { tables, read, deliver }, options);
  return { ...state, settings: { ...state.settings, intake: taken?.intake }, exported: taken?.exported };
}

/**
 * Starts a plan from its input columns and their kinds. `id` names a column that tells rows apart, by which any part
 * of the training table gets out-of-fold values.
 */
export function features<const In extends Schema>(
  inputs: In,
  options: { readonly id?: NamesOf<In, "id" | "text" | "integer"> } = {},
): Plan<In, In, Record<never, Kind>> {
  const names = Object.keys(parseOptions(schemaField, inputs, "columns"));
  checkNames(names);
  const { id } = parseOptions(z.strictObject({ id: z.enum(names).optional() }), options, "options for features");
  const scope: Exprs = columnsOf(inputs);
  if (id !== undefined) aKey(scope[id] as Key);
  return new Plan({ inputs, id, joins: [], outputs: {}, indicators: [] }, scope);
}

type AnyPlan = Pick<Plan, "fit" | typeof definition>;

/** The second stage of a list model. */
export interface RankerConfig {
  /** In place of the automatic features, which `features print` gives in this form. */
  readonly features?: AnyPlan;
  /** By output, what it is called in explanations and reports. Default: its own name. */
  readonly labels?: Readonly<Record<string, string>>;
  /** Any model for clicks, and its options. Default "gbdt". */
  readonly model?: string;
  readonly options?: Readonly<Record<string, unknown>>;
}

export interface FeatureConfig {
  readonly features?: AnyPlan;
  readonly ranker?: RankerConfig;
}
