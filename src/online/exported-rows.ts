// A row in the shape of the training export, such as a tracker's message, as the events that it stands for.

import { UsageError } from "../base/errors.ts";
import { counted } from "../base/words.ts";
import { standsIn } from "../dataset/events.ts";
import { itemFieldsAmong, quantityBeside } from "../dataset/item-lists.ts";
import { ALL_USUAL_NAMES, anonymousAmong, eventIdsAmong, tiersAmong } from "../dataset/role-names.ts";
import { type FlatRow, flatRow, isNestedValue } from "../io/flat-row.ts";
import { plainName } from "../io/input-files.ts";
import { wrappedList } from "../io/nested.ts";
import { plainType } from "../io/spellings.ts";
import type { Cells } from "../store/entries.ts";
import { LIMITS } from "./limits.ts";
import type { Served } from "./served.ts";

export interface SentEvent {
  readonly row: Cells;
  /** The id of the message that it came in, if its row has none as `id`. */
  readonly messageId?: unknown;
  /** Its place in a list of items. */
  readonly line?: number;
}

const isEmpty = (value: unknown): boolean => value === undefined || value === null || value === "";

/** A body such as { "batch": […] } stands for its list. */
export function unwrappedRows({ eventSchema }: Served, rows: readonly Cells[]): readonly Cells[] {
  if (rows.length !== 1 || !Object.values(rows[0]).some(isNestedValue)) return rows;
  const { cells, lists, elements } = flatRow(rows[0]);
  const list = wrappedList(
    [...cells.keys()],
    lists,
    (name) => eventSchema.reads(name) || ALL_USUAL_NAMES.includes(plainName(name)),
  );
  const inner = elements.get(list ?? "");
  return inner?.every((one) => typeof one === "object" && one !== null) ? (inner as Cells[]) : rows;
}

/** None for a row that is no interaction, such as a page view. */
export function eventsIn(served: Served, given: Cells): SentEvent[] {
  const { eventSchema } = served;
  const { roles } = eventSchema;
  const named = eventSchema.named(given);
  const isPlain =
    isScalar(named.item) && !isEmpty(named.user) && eventIdsAmong(Object.keys(given)).every((name) => name === "id");
  if (
    roles.item === undefined ||
    roles.label !== undefined ||
    (isPlain && anonymousAmong(Object.keys(given)).length === 0)
  )
    return [{ row: given }];

  const flat = flatRow(given);
  const messageId = eventIdsAmong([...flat.cells.keys()])
    .filter((name) => name !== "id")
    .map((name) => flat.cells.get(name))
    .find((id) => !isEmpty(id));
  if (isScalar(named.item)) return [{ row: completed(served, given, flat), messageId }];
  const rows = rowsWithItems(flat, roles.item);
  if (rows.length === 0) return isNoInteraction(served, named, flat) ? [] : [{ row: given }];
  if (rows.length > LIMITS.batch) throw new UsageError(`It has over ${counted(LIMITS.batch, "item")}.`);
  const isOne = rows.length === 1 && flat.lists.size === 0;
  return rows.map(({ cells, item, quantity }, line) => {
    const own = isOne ? given : Object.fromEntries(cells);
    const weight = roles.weight === undefined || isEmpty(quantity) ? {} : { [roles.weight]: quantity };
    return {
      row: completed(served, { ...own, [`${roles.item}`]: item, ...weight }, flat),
      messageId,
      line: isOne ? undefined : line,
    };
  });
}

const isScalar = (value: unknown): boolean => !isEmpty(value) && typeof value !== "object" && !isNestedValue(value);

interface ItemRow {
  readonly cells: ReadonlyMap<string, unknown>;
  readonly item: unknown;
  readonly quantity: unknown;
}

function rowsWithItems({ cells, lists, elements }: FlatRow, wanted: string): ItemRow[] {
  const outer = new Map([...cells].filter(([name]) => !lists.has(name)));
  const { single, listed } = itemFieldsAmong([...cells.keys()], lists, wanted);
  if (single !== undefined && !isEmpty(cells.get(single))) {
    const quantity = cells.get(quantityBeside([...outer.keys()], single) ?? "");
    const others = new Map([...outer].filter(([name]) => name !== single));
    return [cells.get(single)].flat().map((item) => ({ cells: others, item, quantity }));
  }
  const list = lists.get(listed ?? "");
  if (listed === undefined || list === undefined) return [];
  return (elements.get(list) ?? []).flatMap((element) =>
    rowsWithItems(flatRow({ [list]: element }), listed).map((row) => ({
      ...row,
      cells: new Map([...[...outer].filter(([name]) => name !== single), ...row.cells]),
    })),
  );
}

/** Where the model's own names are missing, as in a row of its other source, the ids go by their usual names. */
function completed({ eventSchema }: Served, row: Cells, { cells, lists }: FlatRow): Cells {
  const named = eventSchema.named(row);
  const names = [...cells.keys()].filter(
    (name) => !lists.has(name) && !eventSchema.reads(name) && !isEmpty(cells.get(name)),
  );
  const [anonymous] = anonymousAmong(names);
  const user = tiersAmong(names, "user")
    .flat()
    .find((name) => plainName(name).endsWith("id") && anonymousAmong([name]).length === 0);
  const isSessionOpen =
    isEmpty(named.session) && anonymous !== undefined && (isEmpty(named.user) || standsIn(eventSchema.roles));
  return {
    ...row,
    ...(isEmpty(named.user) && user !== undefined && { [eventSchema.roles.user ?? "user"]: cells.get(user) }),
    ...(isSessionOpen && { [eventSchema.roles.session ?? "session"]: cells.get(anonymous) }),
  };
}

/** A row of a type that the model has, with no field at all for an item, is a mistake of the sender's. */
function isNoInteraction({ eventSchema: { roles }, types = [] }: Served, named: Cells, { cells }: FlatRow): boolean {
  const type = named.event ?? cells.get("type");
  const hasEmptyField = roles.item !== "item" && cells.has(`${roles.item}`);
  const isOtherType = typeof type === "string" && type !== "" && !types.map(plainType).includes(plainType(type));
  return (
    hasEmptyField || (`${roles.item}`.includes(".") && !isEmpty(type)) || (isOtherType && roles.event !== undefined)
  );
}
