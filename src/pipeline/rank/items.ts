// The table that the ranker's plan joins. It is not stored: it is made from the catalogue as that is now, and from what
// training found in the log.

import type { Arrays } from "../../base/arrays.ts";
import { unnest } from "../../base/arrays.ts";
import { UsageError } from "../../base/errors.ts";
import { listed, quoted } from "../../base/words.ts";
import { orMissing } from "../../dataset/attributes/cells.ts";
import type { Attribute } from "../../dataset/attributes/table.ts";
import { findAttribute } from "../../dataset/attributes/table.ts";
import { FACT_NAMES } from "../../dataset/item-facts.ts";
import type { Kind, LookupTable, Value } from "../../expr/tree.ts";
import { isTextual } from "../../expr/tree.ts";
import type { RankingShape } from "../../features/auto/ranking.ts";
import type { Join } from "../../features/joins.ts";
import { ITEM_PREFIX, ITEM_STATISTICS } from "../../features/ranking.ts";
import { tableOf } from "../../features/versions.ts";
import { plainName } from "../../io/input-files.ts";
import { KIND_OF_MEANING } from "../../io/meanings.ts";
import { valueReader } from "../../io/value.ts";
import type { Dataset } from "../dataset.ts";

export type ItemFacts = {
  /** The log's own columns about items, such as each one's last price. */
  readonly logged: readonly Attribute[];
  /** How many events the item has for each of its users, and the mean logarithm of those users' positives. */
  readonly repeats: Float32Array;
  readonly audience: Float32Array;
  /** As the plan's `item_return_share` and `item_return_days`. A folder of format 3 has neither. */
  readonly returnShares?: Float32Array;
  readonly returnDays?: Float32Array;
  /** How many users were counted. There if the model's histories may be of fewer. */
  readonly userCount?: Int32Array;
};

const factsOf = ({ contents }: Dataset): ItemFacts => unnest(contents.ranker as Arrays, "facts");

/** With a cell for each item that has one. Of two with one name, the catalogue's is used. */
export function itemColumns(dataset: Dataset): Attribute[] {
  const catalogued = dataset.catalogue?.columnsOf(dataset.contents.histories.items) ?? [];
  const all = [...catalogued, ...factsOf(dataset).logged];
  return all.filter(({ name }, place) => all.findIndex((one) => plainName(one.name) === plainName(name)) === place);
}

const MOST_GROUPS = 4;

/** Those of the columns that the automatic features read. */
export function describingColumns(columns: readonly Attribute[]): Pick<RankingShape, "price" | "groups"> {
  const price = columns.find(({ name, meaning }) => meaning === "number" && FACT_NAMES.price.includes(plainName(name)));
  const isUsual = ({ name }: Attribute) =>
    Number([...FACT_NAMES.category, ...FACT_NAMES.brand].includes(plainName(name)));
  const groups = columns
    .filter(
      ({ name, meaning }) =>
        ["category", "list", "id"].includes(meaning) && !(ITEM_PREFIX + name.toLowerCase() in ITEM_STATISTICS),
    )
    .sort((a, b) => isUsual(b) - isUsual(a))
    .slice(0, MOST_GROUPS);
  return { price: price?.name, groups: groups.map(({ name, meaning }) => ({ name, isList: meaning === "list" })) };
}

/** Row r is the dataset's item r. */
export function itemTable(dataset: Dataset, join: Join): LookupTable {
  const { items, users } = dataset.contents.histories;
  const { repeats, audience, returnShares, returnDays, userCount } = factsOf(dataset);
  const columns = itemColumns(dataset);
  const statistics: Record<keyof typeof ITEM_STATISTICS, (item: number) => Value> = {
    item_user_share: (item) => (dataset.popularity[item] + 0.5) / (userCount?.[0] ?? users.length),
    item_events_per_user: (item) => repeats[item] ?? null,
    item_audience: (item) => audience[item] ?? null,
    item_return_share: (item) => returnShares?.[item] ?? null,
    item_return_days: (item) => returnDays?.[item] ?? null,
  };
  function readerOf(name: string, kind: Kind): (item: number) => Value {
    if (Object.hasOwn(statistics, name)) return statistics[name as keyof typeof statistics];
    const found = name.startsWith(ITEM_PREFIX) ? findAttribute(columns, name.slice(ITEM_PREFIX.length)) : undefined;
    if (!found) {
      const names = [...Object.keys(statistics), ...columns.map((own) => ITEM_PREFIX + own.name)];
      throw new UsageError(
        `The ranker's table of items has no column ${quoted(name)}. It has ${listed(names.map(quoted))}.`,
      );
    }
    const read = cellReader(found, kind);
    return (item) => read(found.cells[item] ?? null);
  }
  const fields = Object.entries(join.columns);
  const cells = fields.map(([name, kind]) => readerOf(name, kind)).map((read) => items.map((_, item) => read(item)));
  const schema = Object.fromEntries([["key", "id"], ...fields.map(([, kind], place) => [`c${place}`, kind])]);
  return tableOf(schema, [[...items], ...cells]);
}

/** From a column's cells to values of a kind, or null for those that are none. */
export function cellReader({ meaning }: Attribute, kind: Kind): (cell: Value) => Value {
  const own = KIND_OF_MEANING[meaning];
  if (own === kind || (isTextual(own) && isTextual(kind))) return (cell) => cell;
  const read = valueReader(kind);
  return (cell) => orMissing(read(meaning === "time" && cell !== null ? new Date(cell as number) : cell));
}
