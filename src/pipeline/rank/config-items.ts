// A config's plan joins its own copy of the catalogue, which may have versions. Live edits are laid over that.

import { mapValues } from "../../base/grouping.ts";
import { orMissing } from "../../dataset/attributes/cells.ts";
import { findAttribute } from "../../dataset/attributes/table.ts";
import { nodesOf } from "../../expr/rewrite.ts";
import { type Batch, type Expr, type Value, valueAt } from "../../expr/tree.ts";
import type { JoinedTables } from "../../features/joins.ts";
import { ITEMS } from "../../features/ranking.ts";
import type { PlanState } from "../../features/state.ts";
import { tableOf } from "../../features/versions.ts";
import { valueReader } from "../../io/value.ts";
import { configOf } from "../config.ts";
import type { ModelContext } from "../context.ts";
import { cellReader } from "./items.ts";

/** Before any event, for the one version of an item that an edit added. */
const EVER = -(2 ** 52);

/** The plan's tables with each edited cell in its item's last version. */
export function editedTables({ settings, exprs, tables }: PlanState, model: ModelContext): JoinedTables {
  const { catalogue } = model.dataset;
  const join = settings.joins.find(({ name }) => name === ITEMS);
  const isByItem = ({ op, param, args }: Expr) =>
    op === "attribute" && (param as { table: string }).table === ITEMS && args[0].param === configOf(model)?.roles.item;
  if (!join || !catalogue || model.edited.size === 0 || !nodesOf(exprs).some(isByItem)) return tables;

  const { schema } = tables[ITEMS];
  const rows = tables[ITEMS].rows as Batch;
  const cells = mapValues(rows.columns, (column) =>
    Array.from({ length: rows.length }, (_, row) => valueAt(column, row)),
  );
  const keyOf = valueReader(join.keyKind);
  const lastRows = new Map(cells.key.map((key, row) => [key, row]));
  const fields = Object.entries(join.columns).map(([name, kind], place) => {
    const column = findAttribute(catalogue.arrays.columns, name);
    return { column, read: column && cellReader(column, kind), cells: cells[`c${place}`] };
  });
  function addRow(key: Value): number {
    const blank: Record<string, Value> = { key, start: EVER };
    for (const name of Object.keys(schema)) cells[name].push(blank[name] ?? null);
    return cells.key.length - 1;
  }
  for (const [id, attributes] of model.edited) {
    const key = orMissing(keyOf(id));
    if (key === null) continue;
    const row = lastRows.get(key) ?? addRow(key);
    for (const { column, read, cells: own } of fields)
      if (column && read && Object.hasOwn(attributes, column.name))
        own[row] = read(column.cells[catalogue.rowOf(id)] ?? null);
  }
  return {
    ...tables,
    [ITEMS]: tableOf(
      schema,
      Object.keys(schema).map((name) => cells[name]),
    ),
  };
}
