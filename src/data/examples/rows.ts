// A file's rows, with the columns that features may read, and beside them each role's under a name of its own.

import { mapValues } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { select } from "../../engine/query.ts";
import { isNull, not } from "../../expr/conditions.ts";
import type { Exprs } from "../../expr/rewrite.ts";
import { type Columns, column, columnsOf, type Expr, literal } from "../../expr/tree.ts";
import { withoutMarks } from "../read/cells.ts";
import { type Read, readColumns } from "../read/columns.ts";
import { hasColumn, type Sheet } from "../read/sheets.ts";
import { withOneSpelling } from "../read/spellings.ts";
import { ROLE_KINDS, ROLES, type Role } from "../roles.ts";
import type { ExampleRules } from "./rules.ts";

export const roleName = (role: Role): string => `_1${role}`;

/** Null where no column has the role. */
export const roleOf = mapValues(ROLE_KINDS, (kind, role) => column(roleName(role as Role), kind)) as Columns<
  typeof ROLE_KINDS
>;

/** A row without a label is no example, but histories see it. */
export const isExample = not(isNull(roleOf.label));

export const LABEL_ADVICE =
  "A label must be binary: 0 and 1, -1 and 1, or true and false. Name another column with --columns label=NAME, or none with label=.";

/** The types of event that labels are made of. */
export const namedTypes = (labelling: ExampleRules["labelling"]): readonly string[] =>
  labelling.by === "funnel"
    ? labelling.steps
    : Object.keys((labelling.by === "negatives" && labelling.likes.events) || {});

/** The columns and roles that are `needed` must be in the file. Any other that is not becomes null. */
export async function readRows(
  engine: Engine,
  sheets: readonly Sheet[],
  { roles, schema, from, labelling }: ExampleRules,
  isNeeded: (name: string) => boolean,
  run: Run,
  habits?: Read<Table["schema"]>["habits"],
): Promise<Read<Table["schema"]>> {
  const all = { ...schema, ...Object.fromEntries(ROLES.map((role) => [roleName(role), ROLE_KINDS[role]])) };
  const places = {
    ...from,
    ...Object.fromEntries(Object.entries(roles).map(([role, name]) => [roleName(role as Role), name])),
  };
  const isRead = (name: string) =>
    name in places && (isNeeded(name) || sheets.some((sheet) => hasColumn(sheet, places[name])));
  const advice = {
    ...mapValues(schema, (_, name) => `Mend the cell or, to take it as it is, train with --kinds ${name}=category.`),
    [roleName("label")]: LABEL_ADVICE,
  };
  const wanted = Object.fromEntries(Object.entries(all).filter(([name]) => isRead(name)));
  const read = await readColumns(engine, sheets, wanted, places, run, { advice, habits });
  const cells = mapValues(all, (kind, name): Expr => {
    const cell = isRead(name) ? column(name, kind) : literal(null, kind);
    return Object.hasOwn(schema, name) ? cell : withoutMarks(cell);
  });
  const rows: Read<Table["schema"]> = { ...select(engine, read, cells), habits: read.habits };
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
