// Whether an item's attributes are as a rule wants them.

import { RecsmithError } from "../../../base/errors.ts";
import { quoted } from "../../../base/words.ts";
import { readCell } from "../../../data/attributes/cells.ts";
import { plainName } from "../../../data/read/sheets.ts";
import type { Scalar } from "../../../expr/tree.ts";
import type { World } from "../world.ts";
import type { Wanted, Where } from "./rules.ts";

interface Attribute {
  readonly isNumeric: boolean;
  /** None if it is missing, and several for a list. */
  valuesOf(item: number): Scalar[];
  /** A rule's value, in the same form. */
  read(given: string | number | boolean): Scalar;
}

const [YES, NO] = [/^(true|yes|y|t|1)$/, /^(false|no|n|f|0)$/];

/** Text is compared whatever its case, and all the ways of writing yes are one. */
function comparable(value: Scalar): string {
  const text = `${value}`.trim().toLowerCase();
  return YES.test(text) ? "true" : NO.test(text) ? "false" : text;
}

export function attributeOf(world: World, name: string): Attribute {
  const { catalogue, contents } = world;
  if (
    ["item", "itemid", plainName(`${contents.settings.roles.item}`)].includes(plainName(name)) &&
    !catalogue?.has(name)
  )
    return { isNumeric: false, valuesOf: (item) => [contents.histories.items[item]], read: String };
  if (!catalogue) throw new RecsmithError(`A rule about ${quoted(name)} needs a catalogue. Train with --items FILE.`);
  const [{ meaning, cells }, rows] = [catalogue.column(name), world.rows()];
  const cellsOf = (item: number) => [cells[rows[item]] ?? []].flat();
  if (meaning !== "number" && meaning !== "time")
    return { isNumeric: false, valuesOf: (item) => cellsOf(item).map(comparable), read: comparable };
  function read(given: string | number | boolean): Scalar {
    const value = readCell(meaning, `${{ true: 1, false: 0 }[comparable(given)] ?? given}`);
    if (value !== null) return value as number;
    throw new RecsmithError(`A rule compares ${quoted(name)} with ${quoted(`${given}`)}, which is not a ${meaning}.`);
  }
  return { isNumeric: true, valuesOf: cellsOf, read };
}

const BOUNDS = {
  min: (value: number, bound: number) => value >= bound,
  max: (value: number, bound: number) => value <= bound,
  above: (value: number, bound: number) => value > bound,
  below: (value: number, bound: number) => value < bound,
};

/** A missing value matches nothing, and so passes only a `not`. */
function testsOf(world: World, name: string, wanted: Wanted): ((item: number) => boolean)[] {
  const { isNumeric, valuesOf, read } = attributeOf(world, name);
  const among = (
    given: Exclude<Wanted, { not?: unknown }> | readonly (string | number | boolean)[] | string | number | boolean,
  ) => {
    const choices = new Set([given].flat().map(read));
    return (item: number) => valuesOf(item).some((value) => choices.has(value));
  };
  if (typeof wanted !== "object" || "length" in wanted) return [among(wanted)];
  const { not, ...bounds } = wanted;
  const isAmongNot = among(not ?? []);
  const bounded = Object.entries(bounds).map(([kind, given]) => {
    if (given === undefined) return () => true;
    if (!isNumeric)
      throw new RecsmithError(
        `A rule gives ${quoted(name)} a bound, but it holds no numbers or times. Train with --kinds ${name}=number.`,
      );
    const [holds, bound] = [BOUNDS[kind as keyof typeof BOUNDS], read(given) as number];
    return (item: number) => valuesOf(item).some((value) => holds(value as number, bound));
  });
  return [(item) => !isAmongNot(item), ...bounded];
}

export function matcher(world: World, where: Where): (item: number) => boolean {
  const tests = Object.entries(where).flatMap(([name, wanted]) => testsOf(world, name, wanted));
  return (item) => tests.every((test) => test(item));
}
