// Whether an item's attributes are as a rule wants them.

import { RecsmithError } from "../../base/errors.ts";
import { weaklyCached } from "../../base/lazy.ts";
import { option } from "../../base/option-names.ts";
import { quoted } from "../../base/words.ts";
import { attributeReader, listIn, orMissing } from "../../dataset/attributes/cells.ts";
import type { Scalar } from "../../expr/tree.ts";
import { plainName } from "../../io/input-files.ts";
import { knownId, Unreadable } from "../../io/value.ts";
import type { Dataset } from "../dataset.ts";
import type { ColumnCondition, Where } from "./rules.ts";

interface RuleColumn {
  readonly isNumeric: boolean;
  /** None if it is missing, and several for a list. */
  valuesOf(item: number): Scalar[];
  /** What a condition may name to match the item: those values, and the parts that they have. */
  termsOf(item: number): Scalar[];
  /** A rule's value, in the same form. */
  read(given: string | number | boolean): Scalar;
}

const YES = /^(true|yes|y|t|1)$/;
const NO = /^(false|no|n|f|0)$/;

/** Text is compared whatever its case, and all the ways of writing yes are one. */
function comparable(value: Scalar): string {
  const text = `${value}`.trim().toLowerCase();
  return YES.test(text) ? "true" : NO.test(text) ? "false" : text;
}

const STEP = /\s*(?:>+|›|»|→|::)\s*|\s+\/\s+/;
/** In a column of categories, also as in "Home/Kitchen" and "home.kitchen". Elsewhere, AC/DC is one name. */
const CATEGORY_STEP = new RegExp(`${STEP.source}|/|(?<=[a-z])\\.(?=[a-z])`, "i");

/** A path such as "Home > Kitchen > Mugs" is also each of its steps, and each path above it. */
function levelsOf(path: string, step: RegExp): string[] {
  const steps = path.split(step);
  return [...steps, ...steps.map((_, last) => steps.slice(0, last + 1).join(" > "))];
}

export function attributeOf(dataset: Dataset, name: string): RuleColumn {
  const { catalogue, contents } = dataset;
  if (
    ["item", "itemid", plainName(`${contents.settings.roles.item}`)].includes(plainName(name)) &&
    !catalogue?.has(name)
  ) {
    const valuesOf = (item: number) => [contents.histories.items[item]];
    return { isNumeric: false, valuesOf, termsOf: valuesOf, read: (given) => knownId(`${given}`, dataset.itemIndex) };
  }
  if (!catalogue)
    throw new RecsmithError(`A rule about ${quoted(name)} needs a catalogue. Train with ${option("items", "FILE")}.`);
  const { meaning, cells } = catalogue.column(name);
  const rows = dataset.rows();
  const cellsOf = (item: number) => [cells[rows[item]] ?? []].flat();
  if (meaning !== "number" && meaning !== "time") {
    const step = /categor|taxonom|type|department|path/i.test(name) ? CATEGORY_STEP : STEP;
    const known = new Map<Scalar, string[]>();
    function partsOf(cell: Scalar): string[] {
      if (!known.has(cell))
        known.set(cell, [`${cell}`, ...listIn(`${cell}`)].flatMap((one) => levelsOf(one, step)).map(comparable));
      return known.get(cell) as string[];
    }
    const readText = attributeReader({ meaning: "category" });
    return {
      isNumeric: false,
      valuesOf: (item) => cellsOf(item).map(comparable),
      termsOf: (item) => cellsOf(item).flatMap(partsOf),
      read: (given) => comparable(`${orMissing(readText(given)) ?? given}`.split(step).join(" > ")),
    };
  }
  const read = (given: string | number | boolean): Scalar => {
    const value = catalogue.read(name, { true: 1, false: 0 }[comparable(given)] ?? given);
    if (typeof value === "number") return value;
    const reason = value instanceof Unreadable ? value.reason : `is not a ${meaning}`;
    throw new RecsmithError(`A rule compares ${quoted(name)} with ${quoted(`${given}`)}, which ${reason}.`);
  };
  return { isNumeric: true, valuesOf: cellsOf, termsOf: cellsOf, read };
}

const BOUNDS = {
  min: (value: number, bound: number) => value >= bound,
  max: (value: number, bound: number) => value <= bound,
  above: (value: number, bound: number) => value > bound,
  below: (value: number, bound: number) => value < bound,
};

/** A missing value matches nothing, and so passes only a `not`. */
function testsOf(dataset: Dataset, name: string, wanted: ColumnCondition): ((item: number) => boolean)[] {
  const { isNumeric, valuesOf, termsOf, read } = attributeOf(dataset, name);
  const among = (
    given:
      | Exclude<ColumnCondition, { not?: unknown }>
      | readonly (string | number | boolean)[]
      | string
      | number
      | boolean,
  ) => {
    const choices = new Set([given].flat().map(read));
    return (item: number) => termsOf(item).some((value) => choices.has(value));
  };
  if (typeof wanted !== "object" || "length" in wanted) return [among(wanted)];
  const { not, ...bounds } = wanted;
  const isAmongNot = among(not ?? []);
  const bounded = Object.entries(bounds).map(([kind, given]) => {
    if (given === undefined) return () => true;
    if (!isNumeric)
      throw new RecsmithError(
        `A rule gives ${quoted(name)} a bound, but it holds no numbers or times. Train with ${option("kinds", { [name]: "number" })}.`,
      );
    const holds = BOUNDS[kind as keyof typeof BOUNDS];
    const bound = read(given) as number;
    return (item: number) => valuesOf(item).some((value) => holds(value as number, bound));
  });
  return [(item) => !isAmongNot(item), ...bounded];
}

type Matcher = (item: number) => boolean;

/** A shop asks with the same few conditions again and again, so the answers for so many are kept. */
const MOST_KEPT = 64;
const keptFor = weaklyCached((_: Dataset) => new Map<string, Matcher>());
const MATCHES = 1;
const FAILS = 2;

export function matcher(dataset: Dataset, where: Where): Matcher {
  const kept = keptFor(dataset);
  const key = JSON.stringify(where);
  const found = kept.get(key) ?? newMatcher(dataset, where);
  kept.delete(key);
  if (kept.size === MOST_KEPT) kept.delete(kept.keys().next().value as string);
  kept.set(key, found);
  return found;
}

function newMatcher(dataset: Dataset, where: Where): Matcher {
  const tests = Object.entries(where).flatMap(([name, wanted]) => testsOf(dataset, name, wanted));
  const answers = new Uint8Array(dataset.itemCount);
  return (item) => {
    // A spare number may yet become an item.
    if (answers[item] === 0 && item < dataset.itemIndex.size)
      answers[item] = tests.every((test) => test(item)) ? MATCHES : FAILS;
    return answers[item] === MATCHES;
  };
}
