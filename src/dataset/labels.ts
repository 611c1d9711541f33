// Implicit labels: what each event says about a user's interest. `positivesOf` adds them up for a user.

import { RecsmithError } from "../base/errors.ts";
import { columnOption, option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { counted, listed, quoted } from "../base/words.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import { abs, multiply } from "../expr/arithmetic.ts";
import { coalesce, equal, less, or, when } from "../expr/conditions.ts";
import { toProgram } from "../expr/program.ts";
import { type Condition, column, type Expr, literal, type Schema } from "../expr/tree.ts";
import { isRejection, knownEventWeight, PURCHASE, UNKNOWN_EVENT_WEIGHT } from "./event-types.ts";
import type { FoundRoles } from "./roles.ts";

export interface LabelRules {
  /** Each event type's weight. 0 is not positive; a negative weight cancels an earlier event of the same positive one. */
  readonly events?: Readonly<Record<string, number>>;
  /** The lowest rating that is positive. */
  readonly minRating?: number;
  /** There if the log's types were turned off, so that live events' types are not read either. */
  readonly ignoresTypes?: true;
  /** There if a row with no user was taken as its session's. */
  readonly sessionsAreUsers?: true;
}

/** More distinct values than this are names or ids, not types. */
const MOST_EVENT_TYPES = 200;

/** Completes the rules from the table's event types and rating scale, and says what they are. */
export async function inferLabelRules(engine: Engine, table: Table, given: LabelRules, run: Run): Promise<LabelRules> {
  for (const [role, name, rule] of [
    ["event", option("events"), given.events],
    ["rating", option("minRating"), given.minRating],
  ] as const) {
    if (rule === undefined || role in table.schema) continue;
    throw new RecsmithError(`${name} was given, but no ${role} column was found. Name it with ${columnOption(role)}.`);
  }
  return {
    ...("event" in table.schema && { events: await weighEvents(engine, table, given.events ?? {}, run) }),
    ...("rating" in table.schema && { minRating: await findMinRating(engine, table, given.minRating, run) }),
  };
}

async function weighEvents(
  engine: Engine,
  table: Table,
  given: Readonly<Record<string, number>>,
  run: Run,
): Promise<Record<string, number>> {
  const query = `SELECT event, count(*) AS n FROM ${table.sql} GROUP BY event ORDER BY n DESC, event LIMIT ${MOST_EVENT_TYPES + 1}`;
  const types = await fetchRows<{ event: string; n: number }>(engine, query);
  if (types.length > MOST_EVENT_TYPES) {
    throw new RecsmithError(
      `The event column has over ${MOST_EVENT_TYPES} values, too many to be types. Name another with ${columnOption("event")}, or none with ${columnOption("event", null)}.`,
    );
  }
  const names = types.map(({ event }) => event);
  const weights = new Map(names.map((type) => [type, weightOf(type, names, new Map(Object.entries(given)))]));
  const having = (weight: number) => listed(names.filter((type) => weights.get(type) === weight).map(quoted));
  const described = types.map(({ event, n }) => {
    const weight = weights.get(event) ?? 0;
    const remarks = [counted(n, "row")];
    if (!Object.hasOwn(given, event) && knownEventWeight(event) === undefined) remarks.push("an unknown type");
    if (rejects(event, weight)) remarks.push("takes the item out of that user's lists");
    else if (weight <= 0) remarks.push(weight === 0 ? "not positive" : `cancels ${having(-weight) || "nothing"}`);
    return `${quoted(event)} ${weight} (${remarks.join(", ")})`;
  });
  const events = Object.fromEntries(weights);
  run.onNote(`Event weights: ${described.join(", ")}. Change with ${option("events", { TYPE: "N" })}.`);

  return events;
}

/** A refund cancels a purchase whatever weight the user gave to purchases. */
function weightOf(type: string, types: readonly string[], given: ReadonlyMap<string, number>): number {
  const usual = knownEventWeight(type) ?? UNKNOWN_EVENT_WEIGHT;
  const cancelled = usual < 0 ? types.find((other) => knownEventWeight(other) === -usual) : undefined;
  return given.get(type) ?? (cancelled === undefined ? usual : -weightOf(cancelled, types, given));
}

/**
 * Positives are the upper half of the scale. Its ends are the 1st and 99th percentiles, so a stray 99 does not stretch
 * it, and it starts at 0 or below, so a log of only 4s and 5s keeps both.
 */
async function findMinRating(
  engine: Engine,
  table: Table,
  given: number | undefined,
  run: Run,
): Promise<number | undefined> {
  const end = (share: number) => `percentile_disc(${share}) WITHIN GROUP (ORDER BY rating)`;
  const query = `SELECT min(rating) AS lowest FROM ${table.sql}
    WHERE rating > (SELECT (least(${end(0.01)}, 0) + ${end(0.99)}) / 2 FROM ${table.sql})`;
  const minRating = given ?? (await fetchRows<{ lowest: number | null }>(engine, query))[0].lowest ?? undefined;
  if (minRating !== undefined)
    run.onNote(`A rating of ${minRating} or more is positive. Change with ${option("minRating")}.`);
  return minRating;
}

/** The weight of the most valuable event. */
export const topWeight = ({ events }: LabelRules): number => (events ? Math.max(...Object.values(events)) : 1);

export const topType = (rules: LabelRules): string | undefined =>
  Object.entries(rules.events ?? {}).find(([, weight]) => weight === topWeight(rules))?.[0];

/**
 * `eventWeight` is the weight of the event's type. `quantity` is how many such events the row adds or, if negative, cancels.
 * A rejection has a weight of 0 and a quantity of -1.
 */
export type Label = Readonly<Record<"eventWeight" | "quantity", number>>;

const number = (value: number) => literal(value, "number");
const rejects = (type: string, weight: number): boolean => weight <= 0 && isRejection(type);

/** `weights` are those of the table's types. */
export function labelColumns(
  schema: Schema,
  rules: LabelRules,
  weights = rules.events,
): Record<keyof Label, Expr<"number">> {
  const event = column("event", "text");
  const types = Object.entries("event" in schema ? (weights ?? {}) : {});
  const weight = types.reduce(
    (otherwise, [type, value]) => when(equal(event, type), number(value), otherwise),
    number(topWeight(rules)),
  );
  const rejections = types.flatMap(([type, value]) => (rejects(type, value) ? equal(event, type) : []));
  return labelsByWeight(schema, rules, weight, or(literal(false, "boolean"), ...rejections));
}

function labelsByWeight(
  schema: object,
  rules: LabelRules,
  weight: Expr<"number">,
  isRejected: Condition,
): Record<keyof Label, Expr<"number">> {
  const units = "weight" in schema ? coalesce(column("weight", "number"), 1) : number(1);
  const cancelled = multiply(abs(units), -1);
  const rated =
    "rating" in schema && rules.minRating !== undefined
      ? when(less(column("rating", "number"), rules.minRating), cancelled, units)
      : units;
  const quantity = when(less(weight, 0), cancelled, when(equal(weight, 0), number(0), rated));
  return { eventWeight: when(isRejected, number(0), abs(weight)), quantity: when(isRejected, number(-1), quantity) };
}

/**
 * A type that training lacked is weighed as training would have, up to the most valuable. No type is the most valuable.
 * A log with no types is taken for one of purchases, each of weight 1.
 */
export function weightOfType(rules: LabelRules, type: unknown): number {
  const { events, ignoresTypes } = rules;
  const top = topWeight(rules);
  if (ignoresTypes || typeof type !== "string") return top;
  if (!events) return (knownEventWeight(type) ?? UNKNOWN_EVENT_WEIGHT) / PURCHASE;
  if (Object.hasOwn(events, type)) return events[type];
  return Math.max(-top, Math.min(top, weightOf(type, Object.keys(events), new Map(Object.entries(events)))));
}

/** Gives the function from one event, with its roles under their own names, to its label. */
export function labeller(roles: FoundRoles, rules: LabelRules): (event: Readonly<Record<string, unknown>>) => Label {
  const program = toProgram(labelsByWeight(roles, rules, column("type", "number"), column("isRejected", "boolean")));
  return ({ event, weight, rating }) => {
    const type = weightOfType(rules, event);
    const isRejected = rejects(`${event}`, type);
    return program({ type, isRejected, weight: numberOrNull(weight), rating: numberOrNull(rating) }) as Label;
  };
}

export const numberOrNull = (cell: unknown): number | null =>
  Number.isFinite(Number(cell ?? Number.NaN)) ? Number(cell) : null;
