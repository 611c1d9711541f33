// The operators that each column gets.

import { DAY, MINUTE } from "../../base/durations.ts";
import { IDLE } from "../../dataset/examples/funnel-sql.ts";
import type { ExampleRules } from "../../dataset/examples/rules.ts";
import type { Role } from "../../dataset/roles.ts";
import { nameGiver } from "../../io/names.ts";
import type { Family } from "../../models/model.ts";
import { appealFeatures } from "./appeal.ts";
import type { ClassifiedColumn, LabelSample } from "./classify.ts";
import { byStrength, type Crossable, findCrosses } from "./crosses.ts";
import { codeBins, codeValues } from "./evidence.ts";
import { anchorFeatures, exposureFeatures } from "./impressions.ts";
import type { PositionBias } from "./position-bias.ts";
import { call, input, type Named, options, type Term } from "./recipe.ts";
import { Terms } from "./terms.ts";

export interface RecipeContext {
  readonly rules: ExampleRules;
  readonly families: readonly Family[];
  /** Whether rows are split by time. No feature may then be made from later rows, as counts and folds are. */
  readonly overTime: boolean;
  /** A funnel's commonest event types. */
  readonly eventTypes: readonly string[];
  readonly positionBias: PositionBias;
}

interface Proposal {
  readonly outputs: Readonly<Record<string, Term>>;
  /** Sets of further outputs, each worth its cost only if it helps. */
  readonly extras: readonly { readonly name: string; readonly outputs: Readonly<Record<string, Term>> }[];
  readonly crosses: readonly (readonly string[])[];
}

/** Besides users and items, so many ids and so many crosses get histories. */
const FOLLOWED = 3;

/** A list with more values than this in all is too wide for trees to split on. */
const MOST_VALUES = 32;

/** Over time, an item's own rates say more than its catalogue's words do, which would be repeated for every showing. */
const isWordy = ({ meaning, joinedOn, values }: ClassifiedColumn): boolean =>
  joinedOn !== undefined &&
  (meaning === "text" || (meaning === "list" && new Set([...new Set<unknown>(values)].flat()).size > MOST_VALUES));

export function propose(columns: readonly ClassifiedColumn[], sample: LabelSample, setting: RecipeContext): Proposal {
  const keys = columns.filter(({ meaning }) => meaning === "id" || meaning === "category");
  const coded = keys.map(({ name, values }): Crossable => ({ ...codeValues(values), names: [name] }));
  const numbers = columns.flatMap(({ meaning, values }) =>
    meaning === "number" && values instanceof Float64Array ? codeBins(values, 16) : [],
  );
  const terms = new Terms(columns, setting.positionBias);
  const maker = new Maker(terms, setting);
  const crosses = findCrosses(coded, numbers, sample.labels).filter((names) => !maker.givesDrawAway(names));
  const own = columns.flatMap((column) => maker.ofColumn(column));

  const ids = byStrength(coded, sample.labels).filter(({ names }) => {
    const column = keys.find(({ name }) => name === names[0]);
    return column?.meaning === "id" && !column.role;
  });
  const followed = [...ids.slice(0, FOLLOWED).map(({ names }) => names), ...crosses.slice(0, FOLLOWED)];
  const give = nameGiver();
  const named = (outputs: readonly Named[]) => Object.fromEntries(outputs.map(([name, term]) => [give(name), term]));
  const crossed = crosses.flatMap((names) => maker.ofKey(names, true));
  const { rules, overTime } = setting;
  const outputs = named([...own, ...crossed, ...(rules.hasRequests ? anchorFeatures(terms) : [])]);
  const at = overTime && terms.role("time");
  const extras =
    at && rules.hasRequests
      ? {
          "Histories of what was shown": exposureFeatures(terms, at),
          "Histories of the label": appealFeatures(terms, at, followed, rules),
        }
      : { "History features": at ? maker.histories(followed) : [] };
  return {
    outputs,
    extras: Object.entries(extras).flatMap(([name, set]) => (set.length > 0 ? { name, outputs: named(set) } : [])),
    crosses,
  };
}

class Maker {
  readonly #terms: Terms;
  readonly #setting: RecipeContext;

  constructor(terms: Terms, setting: RecipeContext) {
    this.#terms = terms;
    this.#setting = setting;
  }

  ofColumn(column: ClassifiedColumn): Named[] {
    const { name, meaning } = column;
    const indices = (list: Term) => call("categorify", list, options({ minCount: 5, maxSize: 50_000 }));
    if (meaning === "number" || meaning === "vector") return [[name, input(name)]];
    if (this.#setting.rules.hasRequests && this.#setting.overTime && isWordy(column)) return [];
    if (meaning === "text") return [[`${name}_words`, indices(call("tokenize", input(name)))]];
    if (meaning === "list") return [[`${name}_indices`, indices(input(name))]];
    if (meaning === "time") return this.#ofTime(column);
    return meaning === "useless" ? [] : this.ofKey([name], meaning === "id");
  }

  /** Trees split a key with few values as it is. For one with many, they need its rate and its count. */
  ofKey(names: readonly string[], many: boolean): Named[] {
    const { rules, families, overTime } = this.#setting;
    const stem = names.join("_x_");
    const key = this.#terms.key(names);
    const index: Named = [`${stem}_index`, call("categorify", key, options({ minCount: 2, maxSize: 1_000_000 }))];
    if (!many || overTime || !families.includes("trees")) return [index];
    const label = input(rules.label);
    const unbiased = this.#terms.attention ? call("divide", call("asNumber", label), this.#terms.attention) : label;
    const group = this.#terms.role("session") ?? (rules.hasRequests ? this.#terms.role("query") : undefined);
    return [
      ...(families.includes("networks") ? [index] : []),
      [`${stem}_rate`, call("targetEncode", key, unbiased, options({ smoothing: 5, group }))],
      [`${stem}_count`, call("countEncode", key, options({ others: true }))],
    ];
  }

  /** No pair of a user and an item is drawn twice, or after a positive. So one that comes again is a positive, which says nothing of taste. */
  givesDrawAway(names: readonly string[]): boolean {
    const has = (role: Role) =>
      this.#terms.columns.some((column) => column.role === role && names.includes(column.name));
    return this.#setting.rules.labelling.by === "negatives" && has("item") && (has("user") || has("session"));
  }

  /** Recent activity and the label's rate, for the user, the item, the two together, the session and the other keys. */
  histories(others: readonly (readonly string[])[]): Named[] {
    const { rules, eventTypes } = this.#setting;
    const at = this.#terms.role("time");
    const event = this.#terms.role("event");
    const session = this.#terms.role("session");
    if (!at) return [];
    const roleKeys = (["user", "item"] as const).flatMap(
      (role) => this.#terms.columns.find((column) => column.role === role)?.name ?? [],
    );
    // Sampled negatives are not events, so they must not be counted as activity.
    const countsActivity = rules.labelling.by !== "negatives";
    const main = [...roleKeys.map((name) => [name]), ...(roleKeys.length > 1 ? [roleKeys] : [])];
    const keys = new Map(
      [...main, ...others]
        .filter((names) => !this.givesDrawAway(names))
        .map((names) => [names.toSorted().join(), names]),
    );
    const byType = (stem: string, count: (where: Term) => Term) =>
      event ? eventTypes.map((type): Named => [`${stem}_${type}`, count(call("equal", event, type))]) : [];
    // A label of the last half hour, such as one of this very session, would not have arrived yet.
    const knownAt = rules.labelling.by === "funnel" || rules.roles.known ? input(rules.known) : undefined;
    const settled = { knownAt, offset: `${IDLE / MINUTE}m`, exposure: this.#terms.attention };
    const outputs = [...keys.values()].flatMap((names): Named[] => {
      const stem = names.join("_x_");
      const past = { by: names.length > 1 ? names.map((name) => this.#terms.key([name])) : this.#terms.key(names), at };
      const rate: Named = [`${stem}_rate`, call("rate", input(rules.label), options({ ...past, ...settled }))];
      const decayed = (halfLife: string, where?: Term) => call("decayedCount", options({ ...past, halfLife, where }));
      if (!countsActivity) return [rate];
      if (!main.includes(names as string[])) return [rate, [`${stem}_7d`, decayed("7d")]];
      return [
        rate,
        [`${stem}_1h`, decayed("1h")],
        [`${stem}_7d`, decayed("7d")],
        [`${stem}_idle`, call("timeSinceLast", options(past))],
        ...byType(`${stem}_7d`, (where) => decayed("7d", where)),
      ];
    });
    if (!session || !countsActivity) return outputs;
    return [
      ...outputs,
      ["session_rows", call("count", options({ by: session, at }))],
      ["session_age", call("timeSinceFirst", options({ by: session, at }))],
      ...byType("session", (where) => call("count", options({ by: session, at, where }))),
    ];
  }

  /** A part of the calendar is worth learning only if the sample has gone round it twice. */
  #ofTime({ name, role, values }: ClassifiedColumn): Named[] {
    const times = (values as Float64Array).filter((time) => !Number.isNaN(time)).sort();
    const days = (times[times.length - 1] - times[0]) / DAY;
    const part = (operator: "hour" | "weekday"): Named => [
      `${name}_${operator}`,
      call("categorify", call(operator, input(name))),
    ];
    const at = this.#terms.role("time");
    const position: Named = at
      ? [`${name}_days_before`, call("divide", call("subtract", at, input(name)), DAY)]
      : [`${name}_days`, call("divide", input(name), DAY)];
    return [
      ...(days >= 2 && times.some((time) => time % DAY !== 0) ? [part("hour")] : []),
      ...(days >= 14 ? [part("weekday")] : []),
      ...(role === "time" ? [] : [position]),
    ];
  }
}
