// Text as numbers. The documents that these learn from are the distinct texts of the training table.

import { z } from "zod";
import { parseOptions } from "../../base/options.ts";
import { BM25 } from "../../embed/terms.ts";
import { add, divide, multiply } from "../../expr/arithmetic.ts";
import { each, lengthOf, meanOver } from "../../expr/lists.ts";
import { type Expr, expectKind, isTextual, type Kind, literal, type Textual } from "../../expr/tree.ts";
import { tally, unit, type Vector } from "../../expr/vectors.ts";
import { tokenize } from "../../expr/words.ts";
import { learned } from "../nodes.ts";
import { exprField } from "./keys.ts";
import { word2vecFields } from "./vectors.ts";

interface TextOptions {
  /** The columns to learn from. Default: the text itself. Texts with the same corpus and options can be compared. */
  readonly corpus?: Textual | readonly Textual[];
  /** A word in fewer documents is ignored. Default 1. */
  readonly minCount?: number;
}

interface TermOptions extends TextOptions {
  /** Only this many of the commonest words count, so it is a vector's greatest length. Default 2,000. */
  readonly maxSize?: number;
}

const textFields = {
  corpus: z.preprocess((given) => [given].flat(), z.array(exprField<Textual>()).min(1)).optional(),
  minCount: z.int().min(1).default(1),
};
const termOptions = z.strictObject({ ...textFields, maxSize: z.int().min(1).max(1e6).default(2000) });

const aText = (text: Textual): Textual => expectKind(text, isTextual, "text");
const number = (value: number) => literal(value, "number");

function termsOf(text: Textual, options: TermOptions = {}) {
  const { corpus = [text], ...limits } = parseOptions(termOptions, options, "options for text");
  const field = <K extends Kind>(name: string, kind: K, word: Expr = literal(null, "id")) =>
    learned({ learner: { of: "terms", ...limits }, field: name }, kind, word, corpus.map(aText));
  const words = tokenize(text);
  const places = each(words, (word) => field("place", "integer", word));
  const weights = (name: "idf" | "bm25Idf") => each(words, (word) => field(name, "number", word));
  const vector = (weighed: Vector, base = number(1), slope = number(0)) =>
    tally(places, weighed, field("size", "integer"), base, slope);
  return { words, weights, vector, ones: each(words, () => number(1)), meanLength: field("meanLength", "number") };
}

/** How often the text has each word of the vocabulary. */
export function bagOfWords(text: Textual, options?: TermOptions): Vector {
  const { vector, ones } = termsOf(text, options);
  return vector(ones);
}

/** The same counts, divided by the text's number of words. */
export function termFrequency(text: Textual, options?: TermOptions): Vector {
  const { vector, ones, words } = termsOf(text, options);
  return vector(ones, multiply(lengthOf(words), 1));
}

/** 1 + ln((1 + documents) / (1 + those with the word)), for each of the text's words in turn. Null for an unknown one. */
export const idf = (text: Textual, options?: TermOptions): Vector => termsOf(text, options).weights("idf");

/** Each word's count times its `idf`, scaled to a length of 1. */
export function tfIdf(text: Textual, options?: TermOptions): Vector {
  const { vector, weights } = termsOf(text, options);
  return unit(vector(weights("idf")));
}

/** Each word's BM25 weight. Its `dot` with a query's `bagOfWords` is the text's BM25 score for that query. */
export function bm25(text: Textual, options?: TermOptions): Vector {
  const { vector, weights, words, meanLength } = termsOf(text, options);
  const { k1, b } = BM25;
  const damping = multiply(k1, add(1 - b, multiply(b, divide(lengthOf(words), meanLength))));
  return vector(weights("bm25Idf"), divide(damping, k1 + 1), number(1 / (k1 + 1)));
}

/** The mean vector of the text's words, by word2vec on the corpus. Null if it has no known word. */
export function word2vec(
  text: Textual,
  options: TextOptions & { readonly size?: number; readonly window?: number; readonly iterations?: number } = {},
): Vector {
  const fields = z.strictObject({ ...textFields, ...word2vecFields });
  const { corpus = [text], ...settings } = parseOptions(fields, options, "options for word2vec");
  return meanOver(tokenize(text), (word) =>
    learned({ learner: { of: "words", ...settings }, field: "vector" }, "number[]", word, corpus.map(aText)),
  );
}
