// The plan for a click model: proposed from the training examples, unless the user gave one.

import { RecsmithError } from "../../../base/errors.ts";
import { groupBy } from "../../../base/grouping.ts";
import { indexIds } from "../../../base/ids.ts";
import { option } from "../../../base/option-names.ts";
import type { Run } from "../../../base/run.ts";
import { listed, quoted } from "../../../base/words.ts";
import { eventTypes } from "../../../dataset/examples/funnel.ts";
import { isExample, roleOf } from "../../../dataset/examples/rows.ts";
import type { ExampleRules } from "../../../dataset/examples/rules.ts";
import { ROLES } from "../../../dataset/roles.ts";
import type { Engine, Table } from "../../../engine/engine.ts";
import { fetchSample, select } from "../../../engine/query.ts";
import { asInteger } from "../../../expr/conditions.ts";
import { type Batch, columnsOf } from "../../../expr/tree.ts";
import {
  type Candidate,
  type ClassifiedColumn,
  type ColumnVerdict,
  classifyColumn,
  givesLabelAway,
  type LabelSample,
  LEAK,
} from "../../../features/auto/classify.ts";
import { propose, type RecipeContext } from "../../../features/auto/propose.ts";
import { cook } from "../../../features/auto/recipe.ts";
import type { Definition } from "../../../features/fit/fit.ts";
import type { JoinedTables } from "../../../features/joins.ts";
import type { Meaning } from "../../../io/meanings.ts";
import type { AttributeJoin } from "./joins.ts";

export interface FeaturePlan {
  readonly plan: Definition;
  /** For an automatic plan: its config file, and what each column was judged to be. */
  readonly source?: string;
  readonly columns?: Readonly<Record<string, ColumnVerdict>>;
  /** The names of the standings within a list that rankers get too. Absent until they are chosen, when it is all. */
  readonly standings?: readonly string[];
  /** For an automatic plan: its sets of histories, and the same plan without some outputs. */
  readonly optional?: readonly { readonly name: string; readonly outputs: readonly string[] }[];
  readonly without?: (outputs: readonly string[]) => FeaturePlan;
  /** The outputs that were left out one by one. */
  readonly pruned?: readonly string[];
}

const SAMPLE_ROWS = 50_000;
const COUNTED_EVENT_TYPES = 4;
const LABEL = "_1truth";

async function sampleColumns(
  engine: Engine,
  training: Table,
  rules: ExampleRules,
): Promise<{ candidates: Candidate[]; sample: LabelSample }> {
  const wanted = select(engine, training, { ...columnsOf(rules.schema), [LABEL]: asInteger(roleOf.label) }, isExample);
  const { columns, share } = await fetchSample(engine, wanted, SAMPLE_ROWS);
  const candidates = Object.entries(rules.schema).map(([name, kind]) => ({
    name,
    kind,
    role: ROLES.find((role) => rules.roles[role] === rules.from[name]),
    isRowWeight: rules.labelling.by === "column" && rules.roles.weight === rules.from[name],
    values: columns[name],
  }));
  return { candidates, sample: { labels: columns[LABEL] as Float64Array, share } };
}

const leakNote = (name: string): string =>
  `Column ${quoted(name)} ${LEAK}, so it may have been filled in after the outcome.`;

export async function checkGivenFeatures(
  engine: Engine,
  training: Table,
  rules: ExampleRules,
  plan: Definition,
  run: Run,
): Promise<FeaturePlan> {
  const { candidates, sample } = await sampleColumns(engine, training, rules);
  for (const { name, values } of candidates)
    if (givesLabelAway(values, sample)) run.onNote(`${leakNote(name)} If so, take it out of the plan.`);
  return { plan };
}

export async function automaticFeatures(
  engine: Engine,
  training: Table,
  setting: Omit<RecipeContext, "eventTypes">,
  declared: ReadonlyMap<string, Meaning>,
  { joins, tables }: { joins: readonly AttributeJoin[]; tables: JoinedTables },
  run: Run,
): Promise<FeaturePlan> {
  const { rules } = setting;
  const { candidates, sample } = await sampleColumns(engine, training, rules);
  const joined = joins.flatMap((join) => joinedCandidates(join, tables[join.name].rows as Batch, candidates));
  const columns = [...candidates, ...joined].map((candidate) => {
    const verdict = classifyColumn({ ...candidate, declared: declared.get(candidate.name) }, sample);
    // An item is shown so often that any exact number of its catalogue's row tells it apart, and would pass for a code.
    const isNumber = rules.hasRequests && candidate.joinedOn && candidate.kind === "number" && verdict.meaning === "id";
    return { ...candidate, ...(isNumber ? { meaning: "number" as const } : verdict) };
  });
  describeColumns(columns, run);
  const types =
    rules.labelling.by === "funnel" ? [...rules.labelling.steps, ...(await eventTypes(engine, training))] : [];
  const { outputs, extras, crosses } = propose(columns, sample, {
    ...setting,
    eventTypes: [...new Set(types)].slice(0, COUNTED_EVENT_TYPES),
  });
  if (crosses.length > 0)
    run.onNote(`Crosses that pay: ${listed(crosses.map((names) => names.map(quoted).join(" × ")))}.`);
  if (Object.keys(outputs).length === 0)
    throw new RecsmithError(
      `No column is left to learn from. Say what one is with ${option("kinds", { NAME: "category" })} or ${option("kinds", { NAME: "number" })}.`,
    );

  const schema = {
    ...rules.schema,
    [rules.label]: rules.grades ? "number" : "boolean",
    [rules.known]: "time",
  } as const;
  const verdicts = Object.fromEntries(columns.map(({ name, meaning, reason }) => [name, { meaning, reason }]));
  const planOf = (kept: typeof outputs): FeaturePlan => ({
    ...cook({ schema, joins, outputs: kept }),
    columns: verdicts,
    optional: extras.map((set) => ({ name: set.name, outputs: Object.keys(set.outputs) })),
    without: (names) => planOf(Object.fromEntries(Object.entries(kept).filter(([name]) => !names.includes(name)))),
  });
  return planOf(Object.assign({}, outputs, ...extras.map((set) => set.outputs)));
}

/** What the join gives the sample's rows. */
function joinedCandidates({ on, columns }: AttributeJoin, table: Batch, own: readonly Candidate[]): Candidate[] {
  const rows = indexIds(table.columns.key as string[]);
  const keys = own.find(({ name }) => name === on)?.values as string[];
  return Object.entries(columns).map(([name, kind], place) => {
    const cells = table.columns[`c${place}`];
    const found = Array.from(keys, (key) => cells[rows.get(key) ?? -1] ?? null);
    const values =
      cells instanceof Float64Array ? Float64Array.from(found, (cell) => Number(cell ?? Number.NaN)) : found;
    return { name, kind, values, joinedOn: on };
  });
}

function describeColumns(columns: readonly ClassifiedColumn[], run: Run): void {
  const groups = [...groupBy(columns, ({ meaning, reason }) => (reason ? `${meaning} (${reason})` : meaning))];
  const described = groups.map(
    ([verdict, members]) => `${verdict}: ${listed(members.map(({ name }) => quoted(name)))}`,
  );
  if (described.length > 0)
    run.onNote(`Kinds of column. ${described.join("; ")}. Change with ${option("kinds", { NAME: "KIND" })}.`);
  for (const { name, kind } of columns.filter(({ reason }) => reason === LEAK)) {
    const meaning = kind === "number" || kind === "time" ? kind : "category";
    run.onNote(
      `${leakNote(name)} It is left out. If it is known beforehand, keep it with ${option("kinds", { [name]: meaning })}.`,
    );
  }
}
