// A file's rows, with the columns that features may read, and beside them each role's under a name of its own.

import { mapValues } from "../../base/grouping.ts";
import { columnOption, option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { select } from "../../engine/query.ts";
import { asInteger, greater, isNull, not, when } from "../../expr/conditions.ts";
import type { Exprs } from "../../expr/rewrite.ts";
import { type Columns, column, columnsOf, type Expr, literal, type Numeric } from "../../expr/tree.ts";
import { withoutMarks } from "../../io/cells.ts";
import { type Read, readColumns } from "../../io/columns.ts";
import { hasColumn, type InputFile } from "../../io/input-files.ts";
import { withOneSpelling } from "../../io/spellings.ts";
import { ROLE_KINDS, ROLES, type Role } from "../roles.ts";
import type { ExampleRules } from "./rules.ts";

export const roleName = (role: Role): string => `_1${role}`;

/** Null where no column has the role. */
export const roleOf = mapValues(ROLE_KINDS, (kind, role) => column(roleName(role as Role), kind)) as Columns<
  typeof ROLE_KINDS
>;

/** A row without a label is no example, but histories see it. */
export const isExample = not(isNull(roleOf.label));

/** Beside the label's role, which then says whether a row is positive. */
const GRADE = "_1grade";

/** An example's label as a number: its grade, or else 1 or 0. */
export const labelValue = ({ grades }: ExampleRules): Numeric =>
  grades ? when(isExample, column(GRADE, "number")) : asInteger(roleOf.label);

export const labelAdvice = (): string =>
  `A label must be binary (0 and 1, -1 and 1, or true and false), or else a grade or an amount in many rows. Mend the cell, or name another column with ${columnOption("label")}, or none with ${columnOption("label", null)}.`;

/** The types of event that labels are made of. */
export const namedTypes = (labelling: ExampleRules["labelling"]): readonly string[] =>
  labelling.by === "funnel"
    ? labelling.steps
    : Object.keys((labelling.by === "negatives" && labelling.labelRules.events) || {});

/** The columns and roles that are `needed` must be in the file. Any other that is not becomes null. */
export async function readRows(
  engine: Engine,
  files: readonly InputFile[],
  { roles, schema, from, labelling, grades }: ExampleRules,
  isNeeded: (name: string) => boolean,
  run: Run,
  columnFormats?: Read<Table["schema"]>["columnFormats"],
): Promise<Read<Table["schema"]>> {
  const roleKinds = { ...ROLE_KINDS, ...(grades && { label: "number" as const }) };
  const all = { ...schema, ...Object.fromEntries(ROLES.map((role) => [roleName(role), roleKinds[role]])) };
  const places = {
    ...from,
    ...Object.fromEntries(Object.entries(roles).map(([role, name]) => [roleName(role as Role), name])),
  };
  const isRead = (name: string) =>
    name in places && (isNeeded(name) || files.some((file) => hasColumn(file, places[name])));
  const advice = {
    ...mapValues(
      schema,
      (_, name) => `Mend the cell or, to take it as it is, train with ${option("kinds", { [name]: "category" })}.`,
    ),
    [roleName("label")]: labelAdvice(),
    [roleName("position")]: `Mend the cell or, if the column is no position, say ${columnOption("position", null)}.`,
  };
  const wanted = Object.fromEntries(Object.entries(all).filter(([name]) => isRead(name)));
  const read = await readColumns(engine, files, wanted, places, run, { advice, columnFormats });
  const cells = mapValues(all, (kind, name): Expr => {
    const cell = isRead(name) ? column(name, kind) : literal(null, kind);
    return Object.hasOwn(schema, name) ? cell : withoutMarks(cell);
  });
  const grade = cells[roleName("label")] as Numeric;
  const graded = grades && { [GRADE]: grade, [roleName("label")]: greater(grade, grades.mean) };
  const rows: Read<Table["schema"]> = {
    ...select(engine, read, { ...cells, ...graded }),
    columnFormats: read.columnFormats,
  };
  const typed = isRead(roleName("event"))
    ? [roleName("event"), ...Object.keys(schema).filter((name) => from[name] === roles.event)]
    : [];
  return typed.reduce(
    async (table, name) => withOneSpelling(engine, await table, name, namedTypes(labelling), run),
    Promise.resolve(rows),
  );
}

/** The same table with some columns replaced or added. */
export const withColumns = (engine: Engine, table: Table, changed: Exprs): Table =>
  select(engine, table, { ...columnsOf(table.schema), ...changed });

export const withRoles = (engine: Engine, table: Table, changed: { readonly [R in Role]?: Expr }): Table =>
  withColumns(
    engine,
    table,
    Object.fromEntries(Object.entries(changed).map(([role, expr]) => [roleName(role as Role), expr])),
  );
