// Implicit labels: what each event says about liking. `likesOf` adds them up for a user.

import { RecsmithError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import { counted, listed, quoted } from "../base/words.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import { abs, multiply } from "../expr/arithmetic.ts";
import { coalesce, equal, less, when } from "../expr/conditions.ts";
import { column, type Expr, literal, type Schema } from "../expr/tree.ts";
import { knownEventWeight, UNKNOWN_EVENT_WEIGHT } from "./event-types.ts";

export interface LabelRules {
  /** Each event type's weight. 0 is not a like; a negative weight cancels an earlier event of the same positive one. */
  readonly events?: Readonly<Record<string, number>>;
  /** The lowest rating that is a like. */
  readonly minRating?: number;
}

/** More distinct values than this are names or ids, not types. */
const MOST_EVENT_TYPES = 200;

/** Completes the rules from the table's event types and rating scale, and says what they are. */
export async function inferLabelRules(engine: Engine, table: Table, given: LabelRules, run: Run): Promise<LabelRules> {
  for (const [role, flag, rule] of [
    ["event", "--events", given.events],
    ["rating", "--min-rating", given.minRating],
  ] as const) {
    if (rule === undefined || role in table.schema) continue;
    throw new RecsmithError(`${flag} was given, but no ${role} column was found. Name it with --columns ${role}=NAME.`);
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
      `The event column has over ${MOST_EVENT_TYPES} values, too many to be types. Name another with --columns event=NAME, or none with event=.`,
    );
  }
  const weights = new Map(Object.entries(given));
  const described = types.map(({ event, n }) => {
    const known = weights.get(event) ?? knownEventWeight(event);
    const weight = known ?? UNKNOWN_EVENT_WEIGHT;
    weights.set(event, weight);
    const remark =
      known === undefined
        ? ", an unknown type"
        : weight === 0
          ? ", not a like"
          : weight < 0
            ? `, cancels one of weight ${-weight}`
            : "";
    return `${quoted(event)} ${weight} (${counted(n, "row")}${remark})`;
  });
  run.onNote(`Event weights: ${described.join(", ")}. Change with --events TYPE=WEIGHT.`);
  const absent = Object.keys(given).filter((type) => !types.some(({ event }) => event === type));
  if (absent.length > 0) run.onNote(`No row has the event type ${listed(absent.map(quoted))}.`);
  return Object.fromEntries(weights);
}

/** Likes are the upper half of the scale. The scale starts at 0 or below, so a log of only 4s and 5s keeps both. */
async function findMinRating(
  engine: Engine,
  table: Table,
  given: number | undefined,
  run: Run,
): Promise<number | undefined> {
  const query = `SELECT min(rating) AS lowest FROM ${table.sql}
    WHERE rating > (SELECT (least(min(rating), 0) + max(rating)) / 2 FROM ${table.sql})`;
  const minRating = given ?? (await fetchRows<{ lowest: number | null }>(engine, query))[0].lowest ?? undefined;
  if (minRating !== undefined) run.onNote(`A rating of ${minRating} or more is a like. Change with --min-rating.`);
  return minRating;
}

/** The weight of the most valuable event, which is what makes an item count as seen. */
export const topWorth = ({ events }: LabelRules): number => (events ? Math.max(...Object.values(events)) : 1);

/** `worth` is the weight of the event's type. `amount` is how many such events the row adds or, if negative, cancels. */
export function labelColumns(schema: Schema, rules: LabelRules): Record<"worth" | "amount", Expr<"number">> {
  const number = (value: number) => literal(value, "number");
  const weight = Object.entries("event" in schema ? (rules.events ?? {}) : {}).reduce(
    (otherwise, [type, value]) => when(equal(column("event", "text"), type), number(value), otherwise),
    number(topWorth(rules)),
  );
  const quantity = "weight" in schema ? coalesce(column("weight", "number"), 1) : number(1);
  const cancelled = multiply(abs(quantity), -1);
  const rated =
    "rating" in schema && rules.minRating !== undefined
      ? when(less(column("rating", "number"), rules.minRating), cancelled, quantity)
      : quantity;
  return { worth: abs(weight), amount: when(less(weight, 0), cancelled, when(equal(weight, 0), number(0), rated)) };
}
