// Fitted trees on a table, a chunk at a time. It remembers what it has worked out for each code, from chunk to chunk.

import { Ints } from "../../base/floats.ts";
import { mapValues } from "../../base/grouping.ts";
import { rememberingLast, weaklyCached } from "../../base/lazy.ts";
import { withSearches } from "../lookup.ts";
import { type Exprs, intern, nodesOf, rowArgs } from "../rewrite.ts";
import type { Column, Expr, Value } from "../tree.ts";
import { isUnboxed, unbox } from "../unboxed.ts";
import {
  append,
  type Chunk,
  type Coded,
  decoded,
  type Entries,
  MOST_CACHED,
  newEntries,
  sliceColumn,
  slicesOf,
  takeRows,
  valuesOf,
} from "./chunk.ts";
import { CombinationCoder, ValueCoder } from "./coders.ts";
import { type Domain, Domains, isTextColumn } from "./domains.ts";
import { compileLoops, type LoopInput, type Reader } from "./loops.ts";

/** A domain, after one more chunk. */
interface Advance {
  readonly codes: Int32Array;
  /** Another object whenever the codes start afresh. */
  readonly dictionary: object;
  /** How many codes are new, and an input's value for each of them. */
  readonly added: number;
  valuesOf(input: Expr): Column;
}

export class Evaluator {
  /** The columns that a chunk must have. Those of text must be coded. */
  readonly columns: readonly string[];
  readonly lastingColumns: readonly string[];
  readonly #domains: Domains;
  readonly #byRow: (expr: Expr) => Reader;
  readonly #readers: Readonly<Record<string, Reader>>;

  /** Each of the `keys` comes out coded, with one lasting code for each of its values. */
  constructor(exprs: Exprs, keys: Exprs = {}) {
    const all = withSearches(intern({ ...exprs, ...keys }));
    const own = (named: Exprs) => Object.keys(named).map((name) => all[name]);
    const domains = new Domains(own(exprs), own(keys));
    this.#domains = domains;
    this.columns = [
      ...new Set(nodesOf(all, rowArgs).flatMap(({ op, param }) => (op === "column" ? [param as string] : []))),
    ];
    this.lastingColumns = domains.lastingColumns;
    this.#byRow = compileLoops([...domains.byRow], this.#inputOf);
    this.#readers = mapValues(all, (expr, name) =>
      Object.hasOwn(keys, name) ? this.#keyReader(expr) : this.#reader(expr),
    );
  }

  /** The same rows, in smaller chunks. */
  *run(chunk: Chunk): Generator<Chunk> {
    for (const slice of slicesOf(chunk))
      yield { length: slice.length, columns: mapValues(this.#readers, (read) => read(slice)) };
  }

  readonly #reader = weaklyCached((expr: Expr): Reader => this.#byRow(expr));

  #keyReader(key: Expr): Reader {
    const domain = this.#domains.distinct(key);
    return domain.source === key ? this.#sourceReader(domain) : this.#reader(key);
  }

  readonly #inputOf = weaklyCached((expr: Expr): LoopInput | undefined => {
    if (expr.op === "column")
      return { isCoded: isTextColumn(expr), read: ({ columns }) => columns[expr.param as string] };
    const home = this.#domains.homeOf(expr);
    return home && { isCoded: true, read: (chunk) => this.#outputsReader(home)(chunk).get(expr) as Coded };
  });

  /** The domain's source, with a code for each distinct value. */
  readonly #sourceReader = weaklyCached(({ source, isLasting }: Domain): Reader<Coded> => {
    const expr = source as Expr;
    if (isTextColumn(expr)) return this.#reader(expr) as Reader<Coded>;
    if (expr.op === "literal") return constantReader(expr);
    let coder = new ValueCoder(expr.kind);
    return rememberingLast((chunk: Chunk) => {
      if (!isLasting && coder.entries.length > MOST_CACHED) coder = new ValueCoder(expr.kind);
      return coder.code(this.#reader(expr)(chunk));
    });
  });

  readonly #advancer = weaklyCached(
    (domain: Domain): Reader<Advance> =>
      rememberingLast(domain.source ? this.#followValues(domain) : this.#followCombinations(domain)),
  );

  #followValues(domain: Domain): Reader<Advance> {
    let known: Entries | undefined;
    let size = 0;
    return (chunk) => {
      const { codes, entries } = this.#sourceReader(domain)(chunk);
      const from = entries === known ? size : 0;
      known = entries;
      size = entries.length;
      const fresh = () => sliceColumn(valuesOf(entries), from, entries.length) as Column;
      return { codes, dictionary: entries, added: size - from, valuesOf: fresh };
    };
  }

  #followCombinations({ parts, isLasting }: Domain): Reader<Advance> {
    let coder = new CombinationCoder(parts.length);
    let known: object[] = [];
    return (chunk) => {
      const advances = parts.map((part) => this.#advancer(part)(chunk));
      const isStale = advances.some(({ dictionary }, place) => dictionary !== known[place]);
      if (isStale || (!isLasting && coder.size > MOST_CACHED)) coder = new CombinationCoder(parts.length);
      known = advances.map(({ dictionary }) => dictionary);
      const { codes, firstRows } = coder.code(advances.map((advance) => advance.codes));
      const fresh = (input: Expr) => decoded(takeRows(this.#reader(input)(chunk), firstRows));
      return { codes, dictionary: coder, added: firstRows.length, valuesOf: fresh };
    };
  }

  /** Works the domain's nodes out for its new codes, as if each code were a row. */
  readonly #outputsReader = weaklyCached((domain: Domain): Reader<Map<Expr, Coded>> => {
    const inputs = domain.source ? [domain.source] : [...domain.inputs];
    const outputs = [...domain.outputs].filter((expr) => expr !== domain.source);
    const bound = new Map(
      inputs.map((input, place): [Expr, LoopInput] => [
        input,
        { isCoded: false, read: ({ columns }) => columns[place] },
      ]),
    );
    const readers = outputs.map(compileLoops(outputs, (expr) => bound.get(expr)));
    let known: object | undefined;
    let results: Entries[] = [];
    return rememberingLast((chunk: Chunk) => {
      const { codes, dictionary, added, valuesOf } = this.#advancer(domain)(chunk);
      if (dictionary !== known) results = outputs.map(({ kind }) => newEntries(kind));
      known = dictionary;
      if (added > 0)
        for (const slice of slicesOf({ length: added, columns: Object.fromEntries(inputs.map(valuesOf).entries()) }))
          for (const [place, read] of readers.entries()) append(results[place], read(slice) as Column);
      return new Map(outputs.map((expr, place) => [expr, { codes, entries: results[place] }]));
    });
  });
}

function constantReader({ kind, param }: Expr): Reader<Coded> {
  const entries = newEntries(kind);
  const value = unbox(param as Value, kind);
  append(entries, isUnboxed(kind) ? Float64Array.of(value as number) : [value]);
  const zeros = new Ints();
  return ({ length }) => ({ codes: zeros.first(length), entries });
}
