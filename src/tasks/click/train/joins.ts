// The catalogue and the table of users, as more columns for the automatic features.

import { RecsmithError } from "../../../base/errors.ts";
import { columnOption, option } from "../../../base/option-names.ts";
import type { Run } from "../../../base/run.ts";
import { listed, quoted } from "../../../base/words.ts";
import { ATTRIBUTE_TABLES } from "../../../dataset/attributes/key.ts";
import { roleName } from "../../../dataset/examples/rows.ts";
import type { ExampleRules } from "../../../dataset/examples/rules.ts";
import type { Deleted } from "../../../dataset/intake/deleted.ts";
import type { Role } from "../../../dataset/roles.ts";
import type { Engine, Table } from "../../../engine/engine.ts";
import { isNumeric, type LookupTable, type Value } from "../../../expr/tree.ts";
import type { Join, JoinedTables } from "../../../features/joins.ts";
import { KIND_OF_MEANING } from "../../../io/meanings.ts";
import { countsOf, KEY_ROLES, readAttributeTables } from "../../shared/attribute-tables.ts";
import type { TrainingOptions } from "../../shared/options.ts";

/** A join, and the log's column that it is on. */
export type AttributeJoin = Pick<Join, "name" | "columns" | "key"> & { readonly on: string };

/** Where the log has a column of the same name, the log's own is used. */
export async function joinAttributes(
  engine: Engine,
  rows: Table,
  rules: ExampleRules,
  options: TrainingOptions & { readonly deleted: Deleted },
  run: Run,
): Promise<{ joins: AttributeJoin[]; tables: JoinedTables }> {
  const keyOf = (role: Role) => Object.keys(rules.schema).find((name) => rules.from[name] === rules.roles[role]);
  async function loggedOf(role: "user" | "item") {
    if (!keyOf(role))
      throw new RecsmithError(
        `${option(`${role}s`)} needs the log's ${role} column. Name it with ${columnOption(role)}.`,
      );
    return { column: rules.roles[role], ids: await countsOf(engine, rows, roleName(role)) };
  }
  const attributeTables = await readAttributeTables(engine, loggedOf, options, run);

  const taken = new Set([...Object.keys(rules.schema), rules.label, rules.known].map((name) => name.toLowerCase()));
  const joins: AttributeJoin[] = [];
  const tables: Record<string, LookupTable> = {};
  for (const tableName of ATTRIBUTE_TABLES) {
    if (!attributeTables[tableName]) continue;
    const { key, ids, columns } = attributeTables[tableName];
    const clashing = columns.filter(({ name }) => taken.has(name.toLowerCase()));
    if (clashing.length > 0)
      run.onNote(
        `Not joined from the ${tableName}, as the name is taken: ${listed(clashing.map(({ name }) => quoted(name)))}.`,
      );
    const own = columns.filter(
      (column) => !clashing.includes(column) && column.meaning !== "image" && !column.isHindsight,
    );
    for (const { name } of own) taken.add(name.toLowerCase());
    const kinds = own.map(({ meaning }) => KIND_OF_MEANING[meaning]);
    const stored = (cells: readonly Value[], place: number) =>
      isNumeric(kinds[place]) ? Float64Array.from(cells, (cell) => Number(cell ?? Number.NaN)) : cells;
    joins.push({
      name: tableName,
      on: keyOf(KEY_ROLES[tableName]) as string,
      key,
      columns: Object.fromEntries(own.map(({ name }, place) => [name, kinds[place]])),
    });
    tables[tableName] = {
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
