// What a `learned` node looks up: tables that are worked out in memory from the training rows' texts or sequences.

import { groupBy, range } from "../../base/grouping.ts";
import { indexIds } from "../../base/ids.ts";
import type { Run } from "../../base/run.ts";
import { compareTexts } from "../../base/sorted.ts";
import { buildSparse } from "../../compute/sparse.ts";
import { bm25IdfOf, countTerms, idfOf, type Limits } from "../../embed/terms.ts";
import { lookup } from "../../expr/lookup.ts";
import type { Value } from "../../expr/tree.ts";
import { type Column, type Expr, type Kind, type LookupTable, literal, valueAt } from "../../expr/tree.ts";
import { wordsIn } from "../../expr/words.ts";
import { pageRanks } from "../../models/embeddings/pagerank.ts";
import type { Sequences } from "../../models/embeddings/sequences.ts";
import { word2vec } from "../../models/embeddings/word2vec.ts";
import { factorize } from "../../models/retrieval/factorize.ts";
import { noiseLevel } from "../../models/retrieval/weighting.ts";
import type { Relation } from "../execute/relation.ts";
import { fetchAll } from "../execute/relation.ts";
import type { LearnedSpec, Learner } from "../nodes.ts";

/** Each field is a table with the one column `value`, or a constant. */
type Results = Readonly<Record<string, LookupTable | number>>;
type Documents = readonly (readonly string[])[];

/** Learns once for all the nodes that share a learner and its sources. Gives what takes each one's place. */
export async function learn(
  relation: Relation,
  { args: [, ...sources], param }: Expr,
  run: Run,
): Promise<(node: Expr, key: Expr) => Expr> {
  const results = await runLearner(relation, sources, (param as LearnedSpec).learner, run);
  return ({ param: own, kind }, key) => {
    const result = results[(own as LearnedSpec).field];
    return typeof result === "number" ? literal(result, kind) : lookup(result, "value", key);
  };
}

async function runLearner(relation: Relation, sources: readonly Expr[], learner: Learner, run: Run): Promise<Results> {
  if (learner.of === "terms") return studyTerms(await distinctTexts(relation, sources), learner);
  const { owners, documents } =
    learner.of === "words"
      ? { owners: [], documents: await distinctTexts(relation, sources) }
      : await grouped(relation, sources);
  const { keys, sequences } = numbered(documents, "minCount" in learner ? learner.minCount : 1);
  if (learner.of === "pageRank") return { rank: tableOf(keys, "number", pageRanks(sequences, learner.damping)) };
  if (learner.of !== "factors")
    return { vector: vectorTable(keys, await word2vec(sequences, learner, run), learner.size) };
  const { users, items } = await factorsOf(sequences, learner.size, run);
  return { owner: vectorTable(owners, users, learner.size), vector: vectorTable(keys, items, learner.size) };
}

/** A title that a log repeats on every row is still one document. */
async function distinctTexts(relation: Relation, sources: readonly Expr[]): Promise<Documents> {
  const texts = new Set<Value>();
  for await (const { columns } of relation.batches(Object.fromEntries(sources.entries())))
    for (const column of Object.values(columns)) for (const text of column) texts.add(text);
  texts.delete(null);
  return ([...texts] as string[]).sort(compareTexts).map(wordsIn);
}

/** The keys of each owner, in the order of their times and then of the rows. */
async function grouped(
  relation: Relation,
  [key, owner, time]: readonly Expr[],
): Promise<{ owners: string[]; documents: Documents }> {
  const { length, columns } = await fetchAll(relation, { key, owner, time });
  const whole = range(length).filter((row) => columns.key[row] !== null && columns.owner[row] !== null);
  const byOwner = groupBy(whole, (row) => columns.owner[row] as string);
  const timeOf = (row: number) => (valueAt(columns.time, row) as number | null) ?? -Number.MAX_VALUE;
  const owners = [...byOwner.keys()].sort(compareTexts);
  const keysOf = (rows: number[]) =>
    rows.sort((a, b) => timeOf(a) - timeOf(b)).map((row) => columns.key[row] as string);
  return { owners, documents: owners.map((one) => keysOf(byOwner.get(one) as number[])) };
}

function numbered(documents: Documents, minCount: number): { keys: readonly string[]; sequences: Sequences } {
  const { terms: keys } = countTerms(documents, { minCount, maxSize: Number.POSITIVE_INFINITY });
  const places = indexIds(keys);
  const { offsets, indices } = buildSparse(documents.length, totalLength(documents), (row, add) => {
    for (const key of documents[row]) if (places.has(key)) add(places.get(key) as number, 1);
  });
  return { keys, sequences: { offsets, tokens: indices, tokenCount: keys.length } };
}

const totalLength = (documents: Documents): number => documents.reduce((sum, { length }) => sum + length, 0);

function studyTerms(documents: Documents, limits: Limits): Results {
  const { terms, counts } = countTerms(documents, limits);
  const weights = (weigh: typeof idfOf) => Float64Array.from(counts, (count) => weigh(count, documents.length));
  return {
    place: tableOf(terms, "integer", Float64Array.from(terms.keys())),
    idf: tableOf(terms, "number", weights(idfOf)),
    bm25Idf: tableOf(terms, "number", weights(bm25IdfOf)),
    size: terms.length,
    meanLength: totalLength(documents) / documents.length || 1,
  };
}

/** As in the retriever `als`, with its defaults. */
async function factorsOf({ offsets, tokens, tokenCount }: Sequences, factors: number, run: Run) {
  const confidence = 10;
  if (tokens.length === 0) return { users: new Float32Array(), items: new Float32Array() };
  const pairs = buildSparse(offsets.length - 1, tokens.length, (owner, add) => {
    for (const token of new Set(tokens.subarray(offsets[owner], offsets[owner + 1]))) add(token, confidence);
  });
  const regularization = 0.4 * (1 + confidence) * noiseLevel({ ...pairs, items: pairs.indices, itemCount: tokenCount });
  return factorize(pairs, tokenCount, { factors, regularization, iterations: 6 }, run);
}

function tableOf(key: readonly string[], kind: Kind, value: Column): LookupTable {
  return { schema: { key: "id", value: kind }, rows: { length: key.length, columns: { key, value } } };
}

/** Lists are stored as text, so they keep only the digits that mean something. */
function vectorTable(keys: readonly string[], values: Float32Array, size: number): LookupTable {
  const vectorAt = (_: string, row: number) =>
    Array.from(values.subarray(row * size, (row + 1) * size), (value) => Number(value.toPrecision(5)));
  return tableOf(keys, "number[]", keys.map(vectorAt));
}
