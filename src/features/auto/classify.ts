// What each column is, judged by its kind, its role and a sample of the training examples.

import type { Role } from "../../dataset/roles.ts";
import type { Column, Kind } from "../../expr/tree.ts";
import { EMAIL, type Meaning } from "../../io/meanings.ts";
import { meanOf } from "../../metrics/classification.ts";
import { agreement, type Coded, codeBins, codeColumn, codeValues, gainOf } from "./evidence.ts";

export interface Candidate {
  readonly name: string;
  readonly kind: Kind;
  readonly role?: Role;
  /** For a joined table's column, the log's column that the table is joined on. */
  readonly joinedOn?: string;
  /** What the user said that it is. */
  readonly declared?: Meaning;
  /** Elsewhere a weight is a quantity, which is a feature. */
  readonly isRowWeight?: boolean;
  readonly values: Column;
}

export interface ColumnVerdict {
  readonly meaning: Meaning;
  /** Why it is useless. */
  readonly reason?: string;
}

export type ClassifiedColumn = Candidate & ColumnVerdict;

export interface LabelSample {
  readonly labels: Float64Array;
  /** The share of the training examples that it holds. */
  readonly share: number;
}

export const LEAK = "all but equals the label";
const POSITION = "a bias to correct";
const WEIGHT = "the row's weight";
const DECLARED = "left out as told";

/** Whether no feature may read the column. Other useless ones, such as a session id, can still key a history. */
export const isBarred = ({ reason }: ColumnVerdict): boolean => reason === LEAK || reason === DECLARED;

/** With more values than this, a category is an id. */
const MOST_CATEGORIES = 32;
const LEAK_AGREEMENT = 0.97;
/** With fewer rows of a class, or values in a column, chance could mislead. */
const ENOUGH = 10;

export function classifyColumn(candidate: Candidate, sample: LabelSample): ColumnVerdict {
  const { kind, role, declared, values, isRowWeight } = candidate;
  const useless = (reason: string): ColumnVerdict => ({ meaning: "useless", reason });
  if (role === "position") return useless(POSITION);
  if (isRowWeight) return useless(WEIGHT);
  if (declared) return declared === "useless" || declared === "image" ? useless(DECLARED) : { meaning: declared };
  if (role === "time") return { meaning: "time" };
  const coded = codeValues(values);
  if (coded.size <= 1) return useless("constant");
  // Rows of one user or session may well share a label. But an id that only the positives have came after the outcome.
  if (
    role &&
    givesLabelAway(
      Array.from<unknown, boolean>(values, (value) => value === null),
      sample,
    )
  )
    return useless(LEAK);
  if (role === "user" || role === "item") return { meaning: "id" };
  if (role === "session" || role === "query") return useless(`each ${role} comes only once`);
  if (role === "id") return useless("a row id");
  if (givesLabelAway(values, sample)) return useless(LEAK);
  if (kind === "time") return { meaning: "time" };
  if (kind === "boolean") return { meaning: "number" };
  if (kind === "number[]") return { meaning: "vector" };
  if (kind === "id[]" || kind === "integer[]") return { meaning: "list" };

  const keyed: ColumnVerdict = { meaning: coded.size > MOST_CATEGORIES ? "id" : "category" };
  if (values instanceof Float64Array) {
    if (!values.every((value) => Number.isSafeInteger(value) || Number.isNaN(value))) return { meaning: "number" };
    if (values.length >= ENOUGH && values.every((value, row) => row === 0 || value > values[row - 1]))
      return useless("a row id");
    return isCode(values, coded, sample) ? keyed : { meaning: "number" };
  }
  const texts = values.filter((value) => typeof value === "string");
  const mostly = (test: (text: string) => boolean) => texts.filter(test).length > texts.length / 2;
  if (mostly((text) => EMAIL.test(text))) return useless("e-mail addresses");
  if (coded.size > MOST_CATEGORIES && mostly((text) => text.split(" ").length >= 3)) return { meaning: "text" };
  // A sample holds fewer of a value's repeats than the table does.
  const repeats = 1 - new Set(texts).size / texts.length;
  if (texts.length < ENOUGH || repeats >= 0.02 * sample.share) return keyed;
  return mostly((text) => text.includes(" ")) ? { meaning: "text" } : useless("a row id");
}

export function givesLabelAway(values: Column, { labels }: LabelSample): boolean {
  const baseRate = meanOf(labels);
  if (Math.min(baseRate, 1 - baseRate) * labels.length < ENOUGH) return false;
  const bins = Math.min(256, Math.ceil(labels.length / ENOUGH));
  return agreement(codeColumn(values, bins), labels, baseRate) >= LEAK_AGREEMENT;
}

/** Whole numbers are codes if their exact values clearly say more than their order does. */
function isCode(values: Float64Array, coded: Coded, { labels }: LabelSample): boolean {
  const baseRate = meanOf(labels);
  const centred = labels.map((label) => label - baseRate);
  const byOrder = gainOf(codeBins(values, Math.min(32, Math.ceil(Math.sqrt(coded.size)) + 4)), centred);
  const beyond = gainOf(
    coded,
    centred.map((value, row) => value - byOrder.fitted[row]),
  );
  return beyond.certainty > 4 && beyond.explained > byOrder.explained;
}
