// Features of what came before a row. None sees an event at or after the row's own time.

import { z } from "zod";
import type { AggregateSpec } from "../../aggregates/aggregation.ts";
import { SUMMARY_FIELDS } from "../../aggregates/functions/summary.ts";
import { type Duration, millis } from "../../base/durations.ts";
import { UsageError } from "../../base/errors.ts";
import { parseOptions } from "../../base/options.ts";
import { add, divide, finite, floor, multiply, type Operand, operand, subtract } from "../../expr/arithmetic.ts";
import { asInteger, asNumber, coalesce, equal, isNull, less, not, sqrt, when } from "../../expr/conditions.ts";
import { type ListOf, listOf } from "../../expr/lists.ts";
import {
  type Condition,
  type Expr,
  expectKind,
  isList,
  isNumeric,
  isTextual,
  literal,
  type Numeric,
  node,
  retyped,
  type Textual,
} from "../../expr/tree.ts";
import type { HistorySpec } from "../nodes.ts";
import { EVERY_ROW, history, historyArgs } from "../nodes.ts";
import { aTime, timeOfDay } from "./calendar.ts";
import type { Key, KeyList } from "./keys.ts";
import { aKey, cross, exprField, groupedFields, type Keys, keyText } from "./keys.ts";
import { type Measure, measured } from "./stats.ts";

export interface Past {
  /**
   * Whose history. Default: everyone's. A row with a null in any of these has none: its features are null. With a list, an
   * event counts for each element, and a row gets the mean over its own.
   */
  readonly by?: Key | KeyList | readonly (Key | KeyList)[];
  /** The row's time. */
  readonly at: Expr<"time">;
  /** Only rows for which this holds are counted. Every row still gets the feature. */
  readonly where?: Condition;
  /** Of the rows that meet `where` and share these keys, only the first ever is counted. */
  readonly once?: Keys;
  /** When a row's value becomes known, if that is later than `at`. While it is null, the row is not counted. */
  readonly knownAt?: Expr<"time">;
  /** Looks from this much earlier: `last: "7d", offset: "3w"` is the same week three weeks ago. */
  readonly offset?: Duration;
  /** Events arrive in batches, as labels do that are exported nightly: each counts from the next multiple of this. */
  readonly batch?: Duration;
}

export interface Windowed extends Past {
  /** The window's length. Default: all time. */
  readonly last?: Duration;
  /** Rounds the window's start down to a multiple of this, so that the saved state has one entry a step. */
  readonly step?: Duration;
}

const duration = z
  .custom<Duration>((given) => typeof given === "string", 'expected a length of time such as "7d"')
  .optional();
const pastFields = {
  by: exprField<Required<Past>["by"]>().optional(),
  once: exprField<Keys>().optional(),
  at: exprField<Expr<"time">>(),
  where: exprField<Condition>().optional(),
  knownAt: exprField<Expr<"time">>().optional(),
  offset: duration,
  batch: duration,
};
const windowed = z
  .strictObject({ ...pastFields, last: duration, step: duration })
  .refine(({ last, step }) => last || !step, "step needs last");

export function historyKey(by: Past["by"]): Expr {
  if (!by) return EVERY_ROW;
  const parts = [by].flat();
  const lists = parts.filter((part) => part?.kind === "id[]" || part?.kind === "integer[]");
  if (lists.length > 1) throw new UsageError("A history can be by one list at most.");
  if (lists.length === 1)
    return node(
      "crossEach",
      "id[]",
      parts.map((part) => (part === lists[0] ? part : aKey(part as Key))),
    );
  return parts.length === 1 ? keyText(parts[0] as Key) : { ...cross(...(parts as Key[])), param: "strict" };
}

/** It sees rows of its own time, and so must only ever decide what a row adds to a history. */
function isFirst(keys: Keys, at: Expr<"time">, where?: Condition): Condition {
  const spec: HistorySpec = { aggregate: { name: "count" }, window: { offset: 0, ties: true }, field: 0 };
  const key = historyKey([keys].flat().map(aKey));
  const one = literal(1, "number");
  return equal(history(spec, "integer", { key, at, known: at, value: where ? when(where, one) : one }), 0);
}

const nextMultiple = (time: Expr<"time">, step: number): Expr<"time"> =>
  retyped(multiply(add(floor(divide(time, step)), 1), step), "time");

/** Gives a function from a result's place and kind to its expression. */
function aggregation(
  aggregate: AggregateSpec,
  value: Expr,
  options: Windowed,
): <K extends Expr["kind"]>(field: number, kind: K) => Expr<K> {
  const { by, at, where, once, knownAt, offset, batch, last, step } = parseOptions(
    windowed,
    options,
    "options for a history",
  );
  const window = { length: last && millis(last), offset: offset ? millis(offset, 0) : 0, step: step && millis(step) };
  // A row may look back from the start of its day. As an event, it still counts from its own time.
  const own = timeOfDay.get(at) ?? aTime(at);
  // However early a label claims to be known, it must not reach its own row.
  const known = knownAt ? when(less(own, aTime(knownAt)), knownAt, when(not(isNull(knownAt)), own)) : own;
  const tests = [...(where ? [where] : []), ...(once ? [isFirst(once, own, where)] : [])];
  const args = {
    key: historyKey(by),
    at: aTime(at),
    known: batch ? nextMultiple(known, millis(batch)) : known,
    value: tests.reduce((kept, test) => when(test, kept), value),
  };
  return (field, kind) => {
    if (isList(args.key.kind) && (kind !== "number" || aggregate.name === "recent"))
      throw new UsageError(
        "A history by a list gives a mean over its elements. Use sum, mean, min, max, deviation or decayedCount.",
      );
    return history({ aggregate, window, field }, kind, args);
  };
}

const summaryField =
  (name: (typeof SUMMARY_FIELDS)[number]) =>
  (value: Measure, options: Windowed): Expr<"number"> =>
    aggregation({ name: "summary" }, asNumber(measured(value)), options)(SUMMARY_FIELDS.indexOf(name), "number");

export const count = (options: Windowed): Expr<"integer"> =>
  aggregation({ name: "count" }, literal(1, "number"), options)(0, "integer");
export const sum = summaryField("sum");
export const mean = summaryField("mean");
export const min = summaryField("min");
export const max = summaryField("max");
/** √(Σ (x − mean)² / (n − 1)). Null with fewer than two values. */
export const deviation = (value: Measure, options: Windowed): Expr<"number"> =>
  sqrt(summaryField("variance")(value, options));

type Remembered = Numeric | Textual;
function remembered<E extends Remembered>(value: E): Expr {
  expectKind(value, (kind) => isNumeric(kind) || isTextual(kind), "a number, a time, an id or text");
  return isTextual(value.kind) ? value : finite(value as Numeric);
}

export function distinctCount(value: Remembered | Condition, options: Windowed): Expr<"integer"> {
  return aggregation(
    { name: "distinct" },
    remembered(value?.kind === "boolean" ? asInteger(value as Condition) : (value as Remembered)),
    options,
  )(0, "integer");
}

export const smoothingField = z.number().min(0).default(20);

/** (sum + smoothing × prior) / (n + smoothing) */
export function smoothed(total: Operand, n: Operand, prior: Operand, smoothing: number): Expr<"number"> {
  return when(less(0, n), divide(add(total, multiply(prior, smoothing)), add(n, smoothing)), operand(prior));
}

interface Rated extends Windowed {
  readonly smoothing?: number;
  readonly prior?: Operand;
  /** How much of a chance each event had, such as the attention that its position gets. Default 1. */
  readonly exposure?: Numeric;
}

/** The key's mean, drawn towards a prior: by default, everyone's mean in the same window. */
export function rate(value: Measure, options: Rated): Expr<"number"> {
  const { smoothing, prior, exposure, ...past } = options ?? {};
  const weight = parseOptions(smoothingField, smoothing, "smoothing");
  if (exposure) {
    const totals = (by: Past["by"]) =>
      [
        sum(when(not(isNull(exposure)), measured(value)), { ...past, by }),
        sum(when(not(isNull(measured(value))), exposure), { ...past, by }),
      ] as const;
    return smoothed(...totals(past.by), prior ?? divide(...totals(undefined)), weight);
  }
  return smoothed(
    sum(value, past),
    summaryField("count")(value, past),
    prior ?? mean(value, { ...past, by: undefined }),
    weight,
  );
}

const stepsField = z.int().min(1).max(1000);

/** The value in the key's latest earlier event that has one or, with `steps`, so many events back. */
export function lag<K extends Remembered["kind"]>(
  value: Expr<K>,
  options: Windowed & { readonly steps?: number },
): Expr<K> {
  const { steps = 1, ...past } = options ?? {};
  return aggregation(
    { name: "recent", k: parseOptions(stepsField, steps, "steps") },
    remembered(value as Remembered),
    past,
  )(steps - 1, value.kind);
}

/** x − lag(x) */
export const difference = (value: Numeric, options: Windowed & { readonly steps?: number }): Expr<"number"> =>
  subtract(value, lag(value, options));

/** (x − lag(x)) / lag(x), so a drop of a fifth is −0.2. */
export const percentChange = (value: Numeric, options: Windowed & { readonly steps?: number }): Expr<"number"> =>
  divide(difference(value, options), lag(value, options));

/** Up to k values, oldest first. */
export function lastValues<K extends Remembered["kind"]>(
  value: Expr<K>,
  k: number,
  options: Windowed,
): Expr<ListOf<K>> {
  const field = aggregation(
    { name: "recent", k: parseOptions(stepsField, k, "number of values") },
    remembered(value as Remembered),
    options,
  );
  return listOf(Array.from({ length: k }, (_, place) => field(k - 1 - place, value.kind)));
}

const timeSince =
  (which: typeof min) =>
  (options: Windowed & { readonly unit?: Duration }): Expr<"number"> => {
    const { unit = "1s", ...past } = options ?? {};
    return divide(subtract(past.at, which(past.at, past)), millis(unit));
  };

/** In seconds, or in `unit`s. Null without an earlier event. */
export const timeSinceFirst = timeSince(min);
export const timeSinceLast = timeSince(max);

interface Decaying extends Past {
  readonly halfLife: Duration;
  /** What each event adds, such as `mapping(c.event, { view: 1, purchase: 5 })`. Default 1. */
  readonly weight?: Operand;
  /** The most that one UTC day can add. With it the count decays by whole days, and without it smoothly. */
  readonly dailyCap?: number;
  /** Fades only up to the last event of any key, and not to the row's own time, so that a pause in the log changes nothing. */
  readonly untilLastEvent?: boolean;
}

/** Σ weight × 2^(−age / halfLife) */
export function decayedCount(options: Decaying): Expr<"number"> {
  const own = {
    halfLife: duration.unwrap(),
    weight: z.custom<Operand>().default(1),
    dailyCap: z.number().positive().optional(),
    untilLastEvent: z.boolean().optional(),
  };
  const { halfLife, weight, dailyCap, untilLastEvent, ...past } = parseOptions(
    z.strictObject({ ...pastFields, ...own }),
    options,
    "options for decayedCount",
  );
  const count = aggregation({ name: "decay", halfLife: millis(halfLife), dailyCap }, finite(weight), past)(0, "number");
  if (!untilLastEvent) return count;
  if (dailyCap !== undefined || past.knownAt || past.offset)
    throw new UsageError("untilLastEvent goes with none of dailyCap, knownAt and offset.");
  // It is read a millisecond after the last event, so that it sees that event, and that millisecond's fading is undone.
  const at = retyped(coalesce(add(max(past.at, { at: past.at }), 1), past.at), "time");
  return multiply(
    history(count.param as HistorySpec, "number", { ...historyArgs(count), at }),
    2 ** (1 / millis(halfLife)),
  );
}

/** 1 for a key's first session, 2 for the next, and so on. A row starts one if it is over `gap` after the key's last. */
export function sessionNumber(
  options: Pick<Past, "at"> & { readonly by?: Keys; readonly gap?: Duration },
): Expr<"integer"> {
  const { gap = "30m", ...past } = parseOptions(
    z.strictObject({ ...groupedFields, at: pastFields.at, gap: duration }),
    options,
    "options for sessionNumber",
  );
  const isStart = coalesce(less(millis(gap), subtract(past.at, max(past.at, past))), true);
  return retyped(add(distinctCount(past.at, { ...past, where: isStart }), asInteger(isStart)), "integer");
}
