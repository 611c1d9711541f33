import { RecsmithError } from "../../base/errors.ts";
import { columnOption, option } from "../../base/option-names.ts";
import { quiet, type Run } from "../../base/run.ts";
import { counted, quoted } from "../../base/words.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { countWhere, filter } from "../../engine/query.ts";
import { and, equal, isNull, less, not, when } from "../../expr/conditions.ts";
import { literal } from "../../expr/tree.ts";
import type { Holdout } from "../splits.ts";
import { checkSteps, labelFunnel } from "./funnel.ts";
import { type Pool, poolOf, sampleNegatives } from "./negatives.ts";
import { isExample, roleOf, withRoles } from "./rows.ts";
import type { ExampleRules } from "./rules.ts";

export interface ExampleCounts {
  readonly examples: number;
  readonly positives: number;
}

export const countExamples = (engine: Engine, table: Table): Promise<ExampleCounts> =>
  countWhere(engine, table, { examples: isExample, positives: roleOf.label });

async function checkRowWeights(engine: Engine, rows: Table, name: string): Promise<void> {
  const { weighty, ...faults } = await countWhere(engine, filter(engine, rows, isExample), {
    weighty: less(0, roleOf.weight),
    negative: less(roleOf.weight, 0),
    empty: isNull(roleOf.weight),
    zero: equal(roleOf.weight, 0),
  });
  // A later file need not have the column, and any example may count for nothing as long as another counts.
  const harmless = weighty > 0 ? "zero" : faults.zero + faults.negative === 0 ? "empty" : undefined;
  const fault = Object.entries(faults).find(([kind, count]) => count > 0 && kind !== harmless);
  if (fault)
    throw new RecsmithError(
      `The row weight ${quoted(name)} is ${fault[0]} in ${counted(fault[1], "example")}. Give each a weight of 0 or more, and some above 0, or turn weights off with ${columnOption("weight", null)}.`,
    );
}

/** Gives the label role to the rows that are examples. `pool` is what an earlier table's negatives were drawn from. */
export async function labelRows(
  engine: Engine,
  rows: Table,
  rules: ExampleRules,
  run: Run,
  pool?: Pool,
): Promise<Table> {
  const { labelling, roles } = rules;
  if (labelling.by === "funnel") return labelFunnel(engine, rows, roles, labelling.steps, run);
  if (labelling.by === "negatives")
    return sampleNegatives(engine, rows, rules, labelling.negatives, labelling.labelRules, run, pool);
  if (roles.weight) await checkRowWeights(engine, rows, roles.weight);
  const untimed = and(isExample, isNull(roleOf.time), literal("time" in roles, "boolean"));
  const skipped = await countWhere(engine, rows, { label: not(isExample), time: untimed });
  for (const [role, count] of Object.entries(skipped))
    if (count > 0) run.onNote(`Skipped ${counted(count, "row")} with no ${role}.`);
  return withRoles(engine, rows, { label: when(not(untimed), roleOf.label) });
}

/** As `labelRows`, for a table that is to be learnt from, and so needs both classes. */
export async function labelForTraining(
  engine: Engine,
  rows: Table,
  rules: ExampleRules,
  run: Run,
): Promise<ExampleCounts & { table: Table }> {
  const { labelling, roles } = rules;
  if (labelling.by === "funnel") await checkSteps(engine, rows, labelling.steps);
  const table = await labelRows(engine, rows, rules, run);
  const { examples, positives } = await countExamples(engine, table);
  run.onNote(`Found ${counted(examples, "example")}, ${positives.toLocaleString("en-US")} of them positive.`);
  if (positives > 0 && positives < examples) return { table, examples, positives };
  const advice = {
    column: `Check column ${quoted(`${roles.label}`)} or, for a log with only positives, use ${option("negatives", { count: 4 })}.`,
    funnel: `Check the order of the event types in ${option("funnel")}, and the session column.`,
    negatives: "Every user has events with every item, so no negative can be drawn.",
  };
  const found =
    examples === 0
      ? "No row has a label"
      : `The labels have only one class, ${positives > 0 ? "positive" : "negative"}`;
  throw new RecsmithError(`${found}, and a model needs both classes. ${advice[labelling.by]}`);
}

/**
 * Held-out positives get their negatives afresh, just as a later file's would. Those that were drawn for the whole log avoid
 * all that a user had before, which no later file can do, and so they are easier to tell from the positives.
 */
export async function asLaterFile(
  engine: Engine,
  { known, unseen }: Holdout<Table>,
  rules: ExampleRules,
  run: Run,
): Promise<Holdout<Table>> {
  if (rules.labelling.by !== "negatives") return { known, unseen };
  const pool = await poolOf(engine, known, rules, rules.labelling.negatives);
  // They are positives already, whatever their own types and ratings would say by themselves.
  const { event: _, rating: _rating, weight: _weight, ...roles } = rules.roles;
  const asPositives = { ...rules, roles, labelling: { ...rules.labelling, labelRules: {} } };
  return {
    known,
    unseen: await labelRows(engine, filter(engine, unseen, roleOf.label), asPositives, quiet(run), pool),
  };
}
