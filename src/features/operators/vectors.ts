// Vectors and ranks that are learnt from which ids occur together, and pooling of any vectors. None reads a label.

import { z } from "zod";
import { UsageError } from "../../base/errors.ts";
import { numbering } from "../../base/grouping.ts";
import { parseOptions } from "../../base/options.ts";
import { element } from "../../expr/lists.ts";
import { ELEMENT } from "../../expr/primitives/lists.ts";
import { type Exprs, intern, nodesOf } from "../../expr/rewrite.ts";
import { type Expr, literal, type Textual } from "../../expr/tree.ts";
import * as vectors from "../../expr/vectors.ts";
import { aVector, meanOfVectors, type Vector } from "../../expr/vectors.ts";
import { isFitted, isHistory, type LearnedSpec, learned } from "../nodes.ts";
import { aTime } from "./calendar.ts";
import { lastValues, type Windowed } from "./history.ts";
import { aKey, exprField, groupedFields, type Key, type Keys, keyText, oneKey } from "./keys.ts";

interface InSequence {
  /** What a sequence is: a session, an order or a user. */
  readonly by: Keys;
  /** Its order. Default: that of the rows. */
  readonly at?: Expr<"time">;
}

const sequenceFields = { by: groupedFields.by.unwrap(), at: exprField<Expr<"time">>().optional() };
const sizeField = z.int().min(1).max(512).default(32);
export const word2vecFields = {
  size: sizeField,
  window: z.int().min(1).max(100).default(5),
  minCount: z.int().min(1).default(2),
  iterations: z.int().min(1).max(1000).optional(),
};

const sequenceOf = (item: Key, { by, at }: InSequence): Expr[] => [
  keyText(aKey(item)),
  keyText(oneKey(by)),
  at ? aTime(at) : literal(null, "time"),
];

/** The item's vector by word2vec on sequences of items. Null for one that is in fewer than `minCount` of them. */
export function item2vec(
  item: Key,
  options: InSequence & { readonly [Name in keyof typeof word2vecFields]?: number },
): Vector {
  const fields = z.strictObject({ ...sequenceFields, ...word2vecFields });
  const { by, at, ...settings } = parseOptions(fields, options, "options for item2vec");
  const sources = sequenceOf(item, { by, at });
  return learned({ learner: { of: "items", ...settings }, field: "vector" }, "number[]", sources[0], sources);
}

/** The item's PageRank, where each item links to the next in its sequence. The mean is 1. Null for a new item. */
export function pageRank(item: Key, options: InSequence & { readonly damping?: number }): Expr<"number"> {
  const fields = z.strictObject({ ...sequenceFields, damping: z.number().min(0).max(0.99).default(0.85) });
  const { damping, ...order } = parseOptions(fields, options, "options for pageRank");
  const sources = sequenceOf(item, order);
  return learned({ learner: { of: "pageRank", damping }, field: "rank" }, "number", sources[0], sources);
}

/** Vectors for two ids, in one space, by ALS on the pairs that occur. Null for a new id. */
export function idEmbeddings(user: Key, item: Key, options: { readonly size?: number } = {}): [Vector, Vector] {
  const { size } = parseOptions(z.strictObject({ size: sizeField }), options, "options for idEmbeddings");
  const sources = sequenceOf(item, { by: aKey(user) });
  const side = (field: string, key: Expr) =>
    learned({ learner: { of: "factors", size }, field }, "number[]", key, sources);
  return [side("owner", sources[1]), side("vector", sources[0])];
}

/** What gives each place of a learnt vector its meaning: the learner, and the columns that it was learnt from. */
function spacesOf(given: Exprs): string[] {
  const numberOf = numbering<Expr>();
  const spaceOf = ({ args: [, ...sources], param }: Expr) =>
    JSON.stringify([(param as LearnedSpec).learner, sources.map(numberOf)]);
  // A number, such as a cosine that scales a vector, brings no places of its own.
  const argsOf = ({ op, kind, args }: Expr) => (op === "learned" || kind === "number" ? [] : args);
  return Object.values(intern(given)).flatMap((vector) =>
    nodesOf([vector], argsOf)
      .filter(({ op, kind }) => op === "learned" && kind !== "number")
      .map(spaceOf),
  );
}

const inOneSpace =
  (compare: (a: Vector, b: Vector) => Expr<"number">) =>
  (a: Vector, b: Vector): Expr<"number"> => {
    if (new Set(spacesOf({ a: aVector(a), b: aVector(b) })).size <= 1) return compare(a, b);
    throw new UsageError(
      "These vectors were learnt apart, so their places mean different things and cannot be compared. Give both texts the same corpus and options, as in tfIdf(c.query, { corpus: c.title }), or take both vectors from one call.",
    );
  };

/** Σ a × b. Null unless the two are equally long. */
export const dot = inOneSpace(vectors.dot);
/** From −1 to 1. Null where either vector is null or all zeros, or their lengths differ. */
export const cosine = inOneSpace(vectors.cosine);

/** The mean of what `vector` is for the last k values of `item`. It must follow from the item alone. */
export function pooled(vector: Vector, item: Textual, k: number, options: Windowed): Vector {
  const last = lastValues(item, parseOptions(z.int().min(1).max(50), k, "number of items"), options);
  const { own, key } = intern({ own: aVector(vector), key: item });
  return meanOfVectors(
    Array.from({ length: k }, (_, back) => forAnother(own, key, element(last, -1 - back)) as Vector),
  );
}

/** Whether the argument says what is looked up for the row, and not what was learnt from or when. */
const isAboutRow = ({ op }: Expr, place: number): boolean =>
  place === 0 || !["learned", "vocabulary", "attribute"].includes(op);

/** The expression as it is for another value of `key`. */
function forAnother(expr: Expr, key: Expr, other: Expr): Expr {
  const changed = new Map([[key, other]]);
  const argsOf = (node: Expr) => (node === key ? [] : node.args.filter((_, place) => isAboutRow(node, place)));
  for (const node of nodesOf([expr], argsOf)) {
    if (node === key) continue;
    const isSummary = isHistory(node) || (isFitted(node) && isAboutRow(node, 1));
    if (isSummary || (node.op === "column" && node.param !== ELEMENT))
      throw new UsageError(
        "The vector to pool must follow from the item alone: from item2vec, idEmbeddings, or a table that is joined on it.",
      );
    const args = node.args.map((arg, place) => (isAboutRow(node, place) ? (changed.get(arg) as Expr) : arg));
    changed.set(node, { ...node, args });
  }
  return changed.get(expr) as Expr;
}
