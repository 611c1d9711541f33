// A row in the shape of the training export, such as a tracker's message, as the events that it stands for.

import { UsageError } from "../base/errors.ts";
import { counted } from "../base/words.ts";
import { standsIn } from "../dataset/events.ts";
import { itemFieldsAmong, quantityBeside, UNSET_ITEM } from "../dataset/item-lists.ts";
import { ALL_USUAL_NAMES, anonymousAmong, eventIdsAmong, tiersAmong } from "../dataset/role-names.ts";
import { type FlatRow, flatRow, isNestedValue, withFields } from "../io/flat-row.ts";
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
export function eventsIn(served: Served, sent: Cells): SentEvent[] {
  const { eventSchema } = served;
  const { roles } = eventSchema;
  // A nested field that training read wins over one that only has its role's name.
  const shadowed = Object.entries(roles).flatMap(([role, name]) => (role in sent && name.includes(".") ? name : []));
  const given = shadowed.length > 0 ? withFields(sent, (name) => shadowed.includes(name)) : sent;
  const named = eventSchema.named(given);
  if (named.item === UNSET_ITEM && roles.label === undefined) return [];
  const isPlain =
    isScalar(named.item) && !isEmpty(named.user) && eventIdsAmong(Object.keys(given)).every((name) => name === "id");
  if (
    roles.item === undefined ||
    roles.label !== undefined ||
    (isPlain && anonymousAmong(Object.keys(given)).length === 0 && ("item" in given || !roles.item.includes(".")))
  )
    return [{ row: given }];

  const flat = flatRow(given);
  const messageId = eventIdsAmong([...flat.cells.keys()])
    .filter((name) => name !== "id")
    .map((name) => flat.cells.get(name))
    .find((id) => !isEmpty(id));
  if (lacksType(served, given, flat, messageId)) return [];
  if (isScalar(named.item)) return [{ row: completed(served, given, flat), messageId }];
  const rows = rowsWithItems(flat, roles.item);
  if (rows.length === 0) return isNoInteraction(served, named, flat) ? [] : [{ row: given }];
  if (rows.length > LIMITS.batch) throw new UsageError(`It has over ${counted(LIMITS.batch, "item")}.`);
  const isOne = rows.length === 1 && flat.lists.size === 0;
  // A whole order that is sent again has the same lines, so its own id tells them apart.
  const isOrder = !isOne && plainName(roles.session ?? "") === "id" && !isEmpty(given.id);
  const orderId = isOrder ? [given.id, named.event ?? []].flat().join(" ") : undefined;
  return rows.flatMap(({ cells, item, quantity }, line) => {
    if (item === UNSET_ITEM) return [];
    const own = isOne ? given : Object.fromEntries(cells);
    const weight = roles.weight === undefined || isEmpty(quantity) ? {} : { [roles.weight]: quantity };
    return {
      row: completed(served, { ...own, [`${roles.item}`]: item, ...weight }, flat),
      messageId: messageId ?? orderId,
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

/** Where the model's own names are missing, as in a row of its other source, the ids and the time go by their usual names. */
function completed({ eventSchema }: Served, row: Cells, { cells, lists }: FlatRow): Cells {
  const named = eventSchema.named(row);
  const names = [...cells.keys()].filter(
    (name) => !lists.has(name) && !eventSchema.reads(name) && !isEmpty(cells.get(name)),
  );
  const [anonymous] = anonymousAmong(names);
  const user = tiersAmong(names, "user")
    .flat()
    .find((name) => plainName(name).endsWith("id") && anonymousAmong([name]).length === 0);
  const [time] = eventSchema.roles.time && isEmpty(named.time) ? tiersAmong(names, "time").flat() : [];
  const isSessionOpen =
    isEmpty(named.session) && anonymous !== undefined && (isEmpty(named.user) || standsIn(eventSchema.roles));
  return {
    ...row,
    ...(isEmpty(named.user) && user !== undefined && { [eventSchema.roles.user ?? "user"]: cells.get(user) }),
    ...(time !== undefined && { [`${eventSchema.roles.time}`]: cells.get(time) }),
    ...(isSessionOpen && { [eventSchema.roles.session ?? "session"]: cells.get(anonymous) }),
  };
}

/** Training skips a tracker's message that has no type, such as a product's page view. Only an order or a plain event is of the most valuable. */
function lacksType({ eventSchema, types = [] }: Served, given: Cells, { cells }: FlatRow, messageId: unknown): boolean {
  if (eventSchema.roles.event === undefined || "item" in given || !Object.values(given).some(isNestedValue))
    return false;
  if (!isEmpty(eventSchema.named(given).event)) return false;
  const fields = [...tiersAmong([...cells.keys()], "event").flat(), "type"];
  const named = fields.map((name) => cells.get(name)).filter((type) => typeof type === "string");
  if (named.some((type) => types.map(plainType).includes(plainType(type)))) return false;
  return !isEmpty(cells.get("type")) && (messageId !== undefined || anonymousAmong([...cells.keys()]).length > 0);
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
