// What the ranker knows of each item besides its events: a price, and the groups that it is in.

import { numbering } from "../../../base/grouping.ts";
import type { Attribute } from "../../../dataset/attributes/table.ts";
import { FACT_NAMES } from "../../../dataset/item-facts.ts";
import { plainName } from "../../../io/input-files.ts";

export interface Group {
  /** The column's name, such as "brand". */
  readonly name: string;
  /** For each item, the numbers of its values. */
  readonly members: readonly (readonly number[])[];
}

export type Facts = {
  /** Logarithms, with NaN for none. Empty if nothing gives a price. */
  readonly prices: Float32Array;
  readonly groups: readonly Group[];
  /** How many events the item has for each of its users, and the mean logarithm of those users' positives. */
  readonly repeats: Float32Array;
  readonly audience: Float32Array;
};

const MOST_GROUPS = 4;

/** From columns that have a cell for each item. Of two with one name, the first is used. */
export function describedBy(columns: readonly Attribute[]): Pick<Facts, "prices" | "groups"> {
  const distinct = columns.filter(
    ({ name }, place) => columns.findIndex((one) => plainName(one.name) === plainName(name)) === place,
  );
  const price = distinct.find(
    ({ name, meaning }) => meaning === "number" && FACT_NAMES.price.includes(plainName(name)),
  );
  const isUsual = ({ name }: Attribute) =>
    Number([...FACT_NAMES.category, ...FACT_NAMES.brand].includes(plainName(name)));
  const groups = distinct
    .filter(({ meaning }) => meaning === "category" || meaning === "list" || meaning === "id")
    .sort((a, b) => isUsual(b) - isUsual(a))
    .slice(0, MOST_GROUPS)
    .map(({ name, cells }) => {
      const numberOf = numbering<unknown>();
      return { name, members: cells.map((cell) => [...new Set([cell ?? []].flat().map(numberOf))]) };
    });
  return {
    prices: Float32Array.from(price?.cells ?? [], (cell) => (Number(cell) > 0 ? Math.log(Number(cell)) : Number.NaN)),
    groups,
  };
}

/** For `count` items, some of them new, with what the catalogue's columns say now. What only the log said stays. */
export function revisedFacts(facts: Facts, count: number, columns: readonly Attribute[]): Facts {
  const now = describedBy(columns);
  function padded(values: Float32Array): Float32Array {
    const all = new Float32Array(count).fill(Number.NaN);
    all.set(values);
    return all;
  }
  return {
    prices: now.prices.length > 0 || facts.prices.length === 0 ? now.prices : padded(facts.prices),
    groups: facts.groups.map(
      ({ name, members }) =>
        now.groups.find((group) => group.name === name) ?? {
          name,
          members: Array.from({ length: count }, (_, item) => members[item] ?? []),
        },
    ),
    repeats: padded(facts.repeats),
    audience: padded(facts.audience),
  };
}
