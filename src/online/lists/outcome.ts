// What an event is worth to the list that led to it. It is settled when the event is stored, so counting needs no model.

import { knownEventWeight, PURCHASE } from "../../dataset/event-types.ts";
import { topType } from "../../dataset/labels.ts";
import { valueReader } from "../../io/value.ts";
import { type Cells, type EventEntry, type Outcome, ownerOf } from "../../store/entries.ts";
import { isListId } from "../../store/lists/list.ts";
import { idsOf } from "../owner.ts";
import type { Served } from "../served.ts";

/** The fields that an event may have for this. */
export const OUTCOME_FIELDS = ["recommendation", "revenue"];

/** A sum cannot be mended, so one absurd amount must not spoil it. */
const MOST_REVENUE = 1e12;

const readNumber = valueReader("number");

function revenueIn({ revenue }: Cells): number | undefined {
  const amount = readNumber(revenue);
  return typeof amount === "number" && amount >= 0 && amount <= MOST_REVENUE ? amount : undefined;
}

/** Those of the fields that were sent, and cannot be used. */
export function unusableIn(given: Cells, outcome: Outcome | undefined): string[] {
  const isUsed: Cells = {
    recommendation: isListId(given.recommendation),
    revenue: outcome?.revenue !== undefined || revenueIn(given) === 0,
  };
  return OUTCOME_FIELDS.filter((name) => (given[name] ?? "") !== "" && !isUsed[name]);
}

/** Undefined for an event that is not positive. */
export function outcomeOf(served: Served, event: EventEntry, given: Cells): Outcome | undefined {
  const { ranking } = served;
  if (!ranking || ranking.labelOf(event.row).quantity <= 0) return undefined;
  const { roles, rules } = ranking.pipeline.contents.settings;
  const type = event.row.event;
  const revenue = revenueIn(given);
  const weight = type === undefined ? undefined : knownEventWeight(type);
  const isTopOfSeveral = type === topType(rules) && Object.keys(rules.events ?? {}).length > 1;
  const isPurchase =
    weight === undefined
      ? Boolean(revenue) || isTopOfSeveral || (type === undefined && !roles.rating)
      : weight === PURCHASE;
  const [owner] = idsOf(served, ownerOf(event) as string);
  return {
    kind: isPurchase ? "purchase" : "click",
    ...(isPurchase && revenue && { revenue }),
    ...(isListId(given.recommendation) && { list: given.recommendation }),
    ...(owner !== ownerOf(event) && { owner }),
  };
}
