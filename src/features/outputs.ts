// The last step of a transform, and the description of what it gives.

import { resolve, sep } from "node:path";
import type { Draft } from "../base/atomic.ts";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { isUri } from "../base/machine.ts";
import { option } from "../base/option-names.ts";
import { quoted } from "../base/words.ts";
import { finite } from "../expr/arithmetic.ts";
import { asInteger, equal } from "../expr/conditions.ts";
import { contains } from "../expr/lists.ts";
import { type Exprs, intern, nodesOf } from "../expr/rewrite.ts";
import { type Batch, type Expr, isList, type Kind, literal, type Numeric, type Value, valueAt } from "../expr/tree.ts";
import { isReserved } from "../io/names.ts";
import { TYPE_PREFIX } from "../io/paths.ts";
import { pathsBehind } from "../io/source.ts";
import { outputFormat } from "../io/write.ts";
import type { Outputs } from "./execute/relation.ts";
import { RESERVED } from "./operators/categories.ts";

/** What another tool needs to know about an output column. */
export interface OutputColumn {
  readonly name: string;
  readonly kind: Kind;
  /** For an index: how many there can be, the reserved ones included. They run from `offset` up. */
  readonly cardinality?: number;
  readonly offset?: number;
  /** A rule of thumb: 1.6 × cardinality^0.56, rounded up, and at most 512. */
  readonly embeddingSize?: number;
  /** For one column of a one-hot or multi-hot output: what its 1 stands for. */
  readonly indicates?: Omit<VocabularyEntry, "count">;
}

export interface VocabularyEntry {
  readonly index: number;
  /** Null for a reserved index. */
  readonly value: string | null;
  readonly reserved?: "padding" | "null" | "rare";
  /** How often it occurred in training. */
  readonly count: number;
}

const MOST_INDICATORS = 2000;

/** Engines ignore case in names. */
export function checkNames(names: readonly string[]): void {
  const taken = new Set<string>();
  for (const name of names) {
    if (isReserved(name)) throw new UsageError(`The name ${quoted(name)} is reserved. Choose another.`);
    if (taken.size === taken.add(name.toLowerCase()).size)
      throw new UsageError(`Two columns are named ${quoted(name)}, ignoring case. Rename one.`);
  }
}

function rangeOf({ op, args }: Expr): { cardinality: number; offset: number } | undefined {
  return op === "category" ? { cardinality: args[1].param as number, offset: args[2].param as number } : undefined;
}

export const hasVocabulary = ({ op, args }: Expr): boolean => op === "category" && args[3]?.table !== undefined;

/** What one index of an output stands for, in words. The rest of its vocabulary is not read. */
export function describeIndex(output: Expr, index: number): string {
  const [, , start, rank] = output.args;
  const own = index - (start.param as number);
  if (own === RESERVED.null) return "(missing)";
  if (!rank?.table) return `bucket ${index}`;
  if (own === RESERVED.rare) return "(rare or unseen)";
  const { columns } = rank.table.rows as Batch;
  const places: readonly Value[] | Float64Array = columns[rank.param as string];
  return `${columns.key[places.indexOf(own - RESERVED.first + 1)]}`;
}

/** Every index of an output that `categorify` made, or undefined for any other. */
export function vocabularyOf({ op, args: [, , start, rank, count, rare, nulls] }: Expr): VocabularyEntry[] | undefined {
  if (op !== "category" || !rank?.table) return undefined;
  const offset = start.param as number;
  const entries: VocabularyEntry[] = [
    { index: offset + RESERVED.padding, value: null, reserved: "padding", count: 0 },
    { index: offset + RESERVED.null, value: null, reserved: "null", count: nulls.param as number },
    { index: offset + RESERVED.rare, value: null, reserved: "rare", count: rare.param as number },
  ];
  const { length, columns } = rank.table.rows as Batch;
  const kept: VocabularyEntry[] = [];
  for (let row = 0; row < length; row++) {
    const place = valueAt(columns[rank.param as string], row) as number | null;
    if (place === null) continue;
    kept.push({
      index: offset + RESERVED.first + place - 1,
      value: columns.key[row] as string,
      count: columns[count.param as string][row] as number,
    });
  }
  return entries.concat(kept.sort((a, b) => a.index - b.index));
}

/** The word at each place of a vector that counts or weighs words, or undefined for any other output. */
export function termsOf({ op, args }: Expr): string[] | undefined {
  if (op === "scale") return termsOf(args[0]);
  if (op !== "tally") return undefined;
  const places = nodesOf([args[0]]).findLast(({ table, kind }) => table && kind === "integer");
  if (!places?.table) return undefined;
  const { length, columns } = places.table.rows as Batch;
  const terms = new Array<string>(length);
  for (let row = 0; row < length; row++) terms[columns.value[row] as number] = columns.key[row] as string;
  return terms;
}

/** An output column, and how it follows from the output of the plan that it comes from. */
export interface Layout {
  readonly column: OutputColumn;
  readonly source: string;
}

/** Lays fitted outputs out as columns. Padding never occurs, so it gets no indicator. */
export function layOut(outputs: Exprs, indicators: readonly string[]): Layout[] {
  const layout = Object.entries(outputs).flatMap(([source, output]): Layout[] => {
    const range = rangeOf(output);
    if (!range) return [{ source, column: { name: source, kind: output.kind } }];
    const { cardinality, offset } = range;
    const embeddingSize = Math.min(512, Math.ceil(1.6 * cardinality ** 0.56));
    if (!indicators.includes(source))
      return [{ source, column: { name: source, kind: output.kind, ...range, embeddingSize } }];
    if (cardinality - 1 > MOST_INDICATORS) {
      throw new RecsmithError(
        `${quoted(source)} would be ${cardinality - 1} columns, and the limit is ${MOST_INDICATORS}. Give it a maxSize, or use categorify.`,
      );
    }
    const words = vocabularyOf(output);
    return Array.from({ length: cardinality - 1 }, (_, before) => {
      const { count: _count, ...indicates } = words?.[before + 1] ?? {
        index: offset + before + 1,
        value: null,
        count: 0,
      };
      return { source, column: { name: `${source}_${before + 1}`, kind: "integer", indicates } };
    });
  });
  checkNames(layout.map(({ column }) => column.name));
  return layout;
}

/** One tree for each column. Arithmetic can overflow on the way, so this is where infinity becomes null. */
export function columnExprs(layout: readonly Layout[], outputs: Exprs): Exprs {
  const columns = layout.map(({ source, column: { name, indicates } }) => {
    const output = outputs[source];
    if (indicates) {
      const index = literal(indicates.index, "integer");
      return [
        name,
        asInteger(isList(output.kind) ? contains(output as Expr<"integer[]">, index) : equal(output as Numeric, index)),
      ];
    }
    return [name, output.kind === "number" ? finite(output as Numeric) : output];
  });
  return intern(Object.fromEntries(columns));
}

/** Refuses, before any work, a path that names no format, that would replace an input, or that lies in the plan's folder. */
export function checkOutputPath(
  path: string,
  sources: readonly unknown[],
  { out: folder, engine }: { out?: string; engine?: string } = {},
): void {
  if ((outputFormat(path) !== "parquet" || engine === undefined) && isUri(path))
    throw new UsageError(`Only ${option("engine")} can write to a URI such as ${path}, and only Parquet.`);
  if (
    sources
      .flatMap(pathsBehind)
      .some((source) => [source, source.replace(TYPE_PREFIX, "")].some((one) => resolve(one) === resolve(path)))
  ) {
    throw new UsageError(`${path} is an input, and the results would replace it. Write them to another file.`);
  }
  if (folder && resolve(path).startsWith(resolve(folder) + sep))
    throw new UsageError(`Write ${path} outside the plan's own folder.`);
}

/** Writes the table, and beside a local file NAME.schema.json. */
export async function draftOutputs(
  draft: Draft,
  { relation, exprs }: Outputs,
  layout: readonly Layout[],
  path: string,
): Promise<void> {
  await relation.write(exprs, draft, path);
  if (isUri(path)) return;
  const schema = JSON.stringify({ columns: layout.map(({ column }) => column) }, null, 2);
  await draft.write(path.replace(/\.\w+$/, ".schema.json"), `${schema}\n`);
}
