// For a log of impressions, what earlier labels say: what appeals, and to whom.

import { DAY, type Duration, HOUR, MINUTE } from "../../base/durations.ts";
import { IDLE } from "../../dataset/examples/funnel-sql.ts";
import type { ExampleRules } from "../../dataset/examples/rules.ts";
import type { ClassifiedColumn } from "./classify.ts";
import { call, constant, input, type Named, options, type Term } from "./recipe.ts";
import type { Terms } from "./terms.ts";

/** Each of a row's attributes, and each element of its lists, is an event in a history by user. So many bound their time and memory. */
const MOST_ELEMENTS = 10;
/** A user has few rows with any one attribute. */
const USER_SMOOTHING = 5;
/** A taste for a number, such as the price, is one for its low, middle or high third. */
const NUMBER_BINS = 3;
const MOST_NUMBERS = 6;

/** Rounded down to whole units. */
function asDuration(millis: number): Duration {
  const units = [
    [HOUR, "h"],
    [MINUTE, "m"],
  ] as const;
  const [length, unit] = units.find(([size]) => size <= millis) ?? [1000, "s"];
  return `${Math.max(1, Math.floor(millis / length))}${unit}`;
}

/** The label's rate for each key, and how much more than usual the user takes to the item and to each of its attributes. */
export function appealFeatures(
  terms: Terms,
  at: Term,
  others: readonly (readonly string[])[],
  rules: ExampleRules,
): Named[] {
  const [user, item] = (["user", "item"] as const).map((role) => terms.columnOf(role)?.name);
  const times = Float64Array.from((terms.columnOf("time")?.values ?? []) as ArrayLike<number>)
    .filter((time) => !Number.isNaN(time))
    .sort();
  const span = times[times.length - 1] - times[0];
  const knownAt = rules.roles.known && input(rules.known);
  // A label takes half an hour to arrive, or less in a log that is too short for that.
  const offset = asDuration(Math.min(IDLE, span / 100));
  const settled = constant("settled", options({ at, knownAt, offset, exposure: terms.attention }));
  // A predicted file has no labels, so its items' rates grow stale. Rankers must not learn to count on fresh ones.
  const batch = asDuration(Math.min(DAY, span / 10));
  const rate = (by: Term, more: Readonly<Record<string, Term>>) =>
    call("rate", input(rules.label), options({ by, ...more }, settled));

  const own = item ? [item, ...attributesOf(terms, item)] : [];
  const unowned = others.filter((names) => names.every((name) => name !== user && !own.includes(name)));
  const overall = [...own.map((name) => [name]), ...unowned].map(
    (names): Named => [
      `${names.join("_x_")}_rate`,
      rate(
        names.map((name) => terms.key([name])),
        { batch },
      ),
    ],
  );
  if (!user) return overall;

  const usual = constant("usual", rate(input(user), { smoothing: USER_SMOOTHING }));
  const lift = (name: string, key: Term): Named => [
    `${user}_x_${name}_lift`,
    call("subtract", rate([input(user), key], { smoothing: USER_SMOOTHING, prior: usual }), usual),
  ];
  const numbers = terms.columns.filter(
    ({ joinedOn, kind, meaning }) => item && joinedOn === item && kind === "number" && meaning === "number",
  );
  return [
    ...overall,
    [`${user}_rate`, usual],
    ...own.map((name) => lift(name, terms.key([name]))),
    ...numbers.slice(0, MOST_NUMBERS).map(({ name }) => lift(name, call("quantileBins", input(name), NUMBER_BINS))),
  ];
}

/** The catalogue's keys and lists, from the shortest, as far as MOST_ELEMENTS goes. */
function attributesOf(terms: Terms, item: string): string[] {
  const meanLength = ({ meaning, values }: ClassifiedColumn) =>
    meaning === "list"
      ? (values as readonly (readonly unknown[] | null)[]).reduce((sum, list) => sum + (list?.length ?? 0), 0) /
        values.length
      : 1;
  const distinct = (column?: ClassifiedColumn) => new Set<unknown>(column?.values).size;
  // A key that nearly every item has a value of its own for, such as a title, says no more than the item does.
  const isShared = (column: ClassifiedColumn) =>
    column.meaning === "list" ||
    (["id", "category"].includes(column.meaning) && distinct(column) <= distinct(terms.columnOf("item")) / 2);
  const sized = terms.columns
    .filter((column) => column.joinedOn === item && isShared(column))
    .map((column) => ({ name: column.name, length: meanLength(column) }))
    .sort((a, b) => a.length - b.length);
  let elements = 0;
  return sized.flatMap(({ name, length }) => {
    elements += length;
    return elements <= MOST_ELEMENTS ? name : [];
  });
}
