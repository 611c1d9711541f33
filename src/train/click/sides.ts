// The catalogue and the table of users, as more columns for the automatic features.

import { RecsmithError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { listed, quoted } from "../../base/words.ts";
import { SIDES, type SideName } from "../../data/attributes/key.ts";
import { roleName } from "../../data/examples/rows.ts";
import type { ExampleRules } from "../../data/examples/rules.ts";
import { KIND_OF_MEANING } from "../../data/read/meanings.ts";
import type { Engine, Table } from "../../engine/engine.ts";
import { isNumeric, type LookupTable, type Value } from "../../expr/tree.ts";
import type { Join, JoinedTables } from "../../features/joins.ts";
import type { Settled } from "../options.ts";
import { countsOf, readSides } from "../sides.ts";

/** A join, and the log's column that it is on. */
export type SideJoin = Pick<Join, "name" | "columns" | "key"> & { readonly on: string };

/** Where the log has a column of the same name, the log's own is used. */
export async function joinSides(
  engine: Engine,
  rows: Table,
  rules: ExampleRules,
  options: Settled,
  run: Run,
): Promise<{ joins: SideJoin[]; tables: JoinedTables }> {
  const roleOf = (side: SideName) => (side === "items" ? "item" : "user");
  const keyOf = (side: SideName) =>
    Object.keys(rules.schema).find((name) => rules.from[name] === rules.roles[roleOf(side)]);
  async function loggedOf(side: SideName) {
    const role = roleOf(side);
    if (!keyOf(side))
      throw new RecsmithError(`--${side} needs the log's ${role} column. Name it with --columns ${role}=NAME.`);
    return { column: rules.roles[role], ids: await countsOf(engine, rows, roleName(role)) };
  }
  const sides = await readSides(engine, loggedOf, options, run);

  const taken = new Set([...Object.keys(rules.schema), rules.label, rules.known].map((name) => name.toLowerCase()));
  const [joins, tables]: [SideJoin[], Record<string, LookupTable>] = [[], {}];
  for (const side of SIDES) {
    if (!sides[side]) continue;
    const { key, ids, columns } = sides[side];
    const clashing = columns.filter(({ name }) => taken.has(name.toLowerCase()));
    if (clashing.length > 0)
      run.onNote(
        `Not joined from the ${side}, as the name is taken: ${listed(clashing.map(({ name }) => quoted(name)))}.`,
      );
    const own = columns.filter(
      (column) => !clashing.includes(column) && column.meaning !== "image" && !column.isHindsight,
    );
    for (const { name } of own) taken.add(name.toLowerCase());
    const kinds = own.map(({ meaning }) => KIND_OF_MEANING[meaning]);
    const stored = (cells: readonly Value[], place: number) =>
      isNumeric(kinds[place]) ? Float64Array.from(cells, (cell) => Number(cell ?? Number.NaN)) : cells;
    joins.push({
      name: side,
      on: keyOf(side) as string,
      key,
      columns: Object.fromEntries(own.map(({ name }, place) => [name, kinds[place]])),
    });
    tables[side] = {
      schema: { key: "id", ...Object.fromEntries(kinds.map((kind, place) => [`c${place}`, kind])) },
      rows: {
        length: ids.length,
        columns: {
          key: ids,
          ...Object.fromEntries(own.map(({ cells }, place) => [`c${place}`, stored(cells, place)])),
        },
      },
    };
  }
  return { joins, tables };
}
