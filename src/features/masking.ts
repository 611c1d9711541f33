// What a plan holds of users, and the plan without those who are deleted or hidden.

import { mapValues, range } from "../base/grouping.ts";
import { guestId, sessionOf } from "../base/ids.ts";
import type { EventSchema } from "../dataset/event-schema.ts";
import { type Deleted, deletionTimes } from "../dataset/intake/deleted.ts";
import { coalesce, isNull, when } from "../expr/conditions.ts";
import { lookup } from "../expr/lookup.ts";
import { type Exprs, nodesOf, rewrite, tainted } from "../expr/rewrite.ts";
import { type Batch, column, type Expr, isTextual, type Row, type Value, valueAt } from "../expr/tree.ts";
import type { JoinedTables } from "./joins.ts";
import { historyArgs, isHistory, placeOf } from "./nodes.ts";
import type { PlanState } from "./state.ts";
import { tableOf } from "./versions.ts";

/** The names of the tables that are joined on this input. */
const joinedOn = (exprs: Exprs, input: string | undefined): string[] => [
  ...new Set(
    nodesOf(exprs)
      .filter(({ op, args }) => op === "attribute" && args[0].op === "column" && args[0].param === input)
      .map(({ param }) => (param as { table: string }).table),
  ),
];

/** The tables without deleted users' rows, in those that are joined on the `user` input. */
export function withoutDeleted(
  tables: JoinedTables,
  exprs: Exprs,
  user: string | undefined,
  deleted: Deleted,
): JoinedTables {
  const deletedAt = deletionTimes(deleted);
  const theirs = deleted.length > 0 ? joinedOn(exprs, user) : [];
  return mapValues(tables, (table, name) => {
    if (!theirs.includes(name)) return table;
    const { length, columns } = table.rows as Batch;
    const kept = range(length).filter((row) => !Number.isFinite(deletedAt(`${columns.key[row]}`)));
    return tableOf(
      table.schema,
      Object.keys(table.schema).map((field) => Array.from(kept, (row) => valueAt(columns[field], row))),
    );
  });
}

/** A user's cells in the tables that are joined on the `user` input. Of a table with versions, the last. */
export function joinedRowsOf({ exprs, settings, tables }: PlanState, user: string | undefined, id: string): Row {
  const cells = settings.joins
    .filter(({ name }) => joinedOn(exprs, user).includes(name))
    .flatMap(({ name, columns: fields }) => {
      const { length, columns } = tables[name].rows as Batch;
      const row = range(length).findLast((own) => `${columns.key[own]}` === id);
      return row === undefined
        ? []
        : Object.keys(fields).map((field, place) => [field, valueAt(columns[`c${place}`], row)]);
    });
  return Object.fromEntries(cells);
}

/** A cross's parts, or any other key itself. */
const partsOf = (key: string): string[] =>
  key.includes("|")
    ? [key, ...(key.match(/(?:\\.|[^\\|])+/gs) ?? []).map((part) => part.replace(/\\(.)/gs, "$1"))]
    : [key];

/** Every text in the keys and values that follow from an input. Some may be of other columns, in a cross with it. */
function* textsOf({ exprs, tables, snapshots }: PlanState, input: string): Generator<string> {
  const own = tainted(exprs, ({ op, param }) => op === "column" && param === input);
  const lists = new Set<ArrayLike<Value>>();
  for (const expr of own) {
    if (expr.table && own.has(expr.args[0])) lists.add((expr.table.rows as Batch).columns.key);
    if (!isHistory(expr)) continue;
    const { key, value } = historyArgs(expr);
    const { slot, column } = placeOf(expr);
    if (own.has(key)) lists.add(snapshots[slot].keys);
    if (own.has(value)) lists.add(snapshots[slot].texts[column]);
  }
  for (const name of joinedOn(exprs, input)) lists.add((tables[name].rows as Batch).columns.key);
  for (const list of lists) for (const key of Array.from(list)) if (key !== null) yield* partsOf(`${key}`);
}

/** Far below any id that a table has. */
const FIRST_ALIAS = -(2 ** 52);

export interface Masked {
  readonly state: PlanState;
  /** Whether a key is, or has, the id of someone who was deleted. */
  names(key: string): boolean;
}

/** In the masked plan, a deleted or hidden user goes by another id, so that nothing that it holds of them is found. */
export function maskedPlan(
  state: PlanState,
  eventSchema: EventSchema,
  isDeleted: ((user: string) => boolean) | undefined,
  hidden: ReadonlySet<string> = new Set(),
): Masked {
  const gone = new Set<string>();
  let { exprs } = state;
  for (const role of ["user", "session"] as const) {
    const input = eventSchema.inputOf(role);
    if (input === undefined) continue;
    const own = new Set<string>();
    if (isDeleted)
      for (const text of textsOf(state, input)) if (isDeleted(role === "user" ? text : guestId(text))) own.add(text);
    const masked = [
      ...new Set([...own, ...[...hidden].flatMap((id) => (role === "user" ? id : (sessionOf(id) ?? [])))]),
    ];
    for (const id of own) gone.add(id);
    if (masked.length > 0) exprs = withAliases(exprs, column(input, state.settings.inputs[input]), masked, [...own]);
  }
  return {
    state: exprs === state.exprs ? state : { ...state, exprs },
    names: (key) => gone.size > 0 && partsOf(key).some((part) => gone.has(part)),
  };
}

function withAliases(exprs: Exprs, input: Expr, masked: readonly string[], deleted: readonly string[]): Exprs {
  const { kind } = input;
  const tableFor = (ids: readonly string[]) =>
    tableOf({ key: kind, alias: kind }, [
      ids,
      ids.map((id, place) => (isTextual(kind) ? `${id} (masked)` : FIRST_ALIAS - place)),
    ]);
  const aliases = tableFor(masked);
  const unlisted = tableFor(deleted);
  const isInput = ({ op, param }: Expr) => op === "column" && param === input.param;
  const changed = rewrite(exprs, (expr, original) => {
    if (isInput(expr)) return coalesce(lookup(aliases, "alias", input), input);
    // Such as the last user of an item.
    const givesIds = isHistory(expr) && isTextual(expr.kind) && nodesOf([historyArgs(original).value]).some(isInput);
    return givesIds ? when(isNull(lookup(unlisted, "alias", expr)), expr) : undefined;
  });
  return mapValues(changed, (expr, name) => (isInput(exprs[name]) ? exprs[name] : expr));
}
