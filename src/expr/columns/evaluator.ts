// Fitted trees on a table, a chunk at a time. It remembers what it has worked out for each code, from chunk to chunk.

import { Ints } from "../../base/floats.ts";
import { mapValues } from "../../base/grouping.ts";
import { rememberingLast, weaklyCached } from "../../base/lazy.ts";
import { withSearches } from "../lookup.ts";
import { type Exprs, intern, nodesOf, rowArgs } from "../rewrite.ts";
import type { Column, Expr } from "../tree.ts";
import {
  append,
  type Chunk,
  type Coded,
  decoded,
  type Entries,
  MOST_CACHED,
  newEntries,
  SLICE_ROWS,
  sliceColumn,
  slicesOf,
  takeRows,
  valuesOf,
} from "./chunk.ts";
import { CombinationCoder, constantReader, gridCodes, rangeReader, ValueCoder } from "./coders.ts";
import { type Domain, Domains, isGrid, isTextColumn } from "./domains.ts";
import { compileLoops, type LoopInput, type Reader } from "./loops.ts";

/** A domain, after one more chunk. */
interface Advance {
  readonly codes: Int32Array;
  /** Another object whenever the codes start afresh. */
  readonly dictionary: object;
  readonly size: number;
  /** How many of the codes are new, and an input's values for some of those. */
  readonly added: number;
  valuesOf(input: Expr, from: number, to: number): Column;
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
  readonly #sourceReader = weaklyCached(({ source, isLasting, size }: Domain): Reader<Coded> => {
    const expr = source as Expr;
    if (isTextColumn(expr)) return this.#reader(expr) as Reader<Coded>;
    if (expr.op === "literal") return constantReader(expr);
    if (size) return rangeReader(this.#reader(expr), size);
    let coder = new ValueCoder(expr.kind);
    return rememberingLast((chunk: Chunk) => {
      if (!isLasting && coder.entries.length > MOST_CACHED) coder = new ValueCoder(expr.kind);
      return coder.code(this.#reader(expr)(chunk));
    });
  });

  readonly #advancer = weaklyCached(
    (domain: Domain): Reader<Advance> =>
      rememberingLast(
        domain.source
          ? this.#followValues(domain)
          : isGrid(domain)
            ? this.#followGrid(domain)
            : this.#followCombinations(domain),
      ),
  );

  #followValues(domain: Domain): Reader<Advance> {
    let known: Entries | undefined;
    let size = 0;
    return (chunk) => {
      const { codes, entries } = this.#sourceReader(domain)(chunk);
      const from = entries === known ? size : 0;
      known = entries;
      size = entries.length;
      const fresh = (_: Expr, first: number, end: number) =>
        sliceColumn(valuesOf(entries), from + first, from + end) as Column;
      return { codes, dictionary: entries, size, added: size - from, valuesOf: fresh };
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
      const fresh = (input: Expr, from: number, to: number) =>
        decoded(takeRows(this.#reader(input)(chunk), firstRows.subarray(from, to)));
      return { codes, dictionary: coder, size: coder.size, added: firstRows.length, valuesOf: fresh };
    };
  }

  #followGrid({ parts: [keys, range] }: Domain): Reader<Advance> {
    const width = range.size as number;
    const room = new Ints();
    return (chunk) => {
      const ofKeys = this.#advancer(keys)(chunk);
      const codes = gridCodes(ofKeys.codes, this.#advancer(range)(chunk).codes, width, room.first(chunk.length));
      const first = (ofKeys.size - ofKeys.added) * width;
      const fresh = (input: Expr, from: number, to: number) => {
        const part = this.#domains.homeOf(input) === keys || input === keys.source ? keys : range;
        const { entries } = (input === part.source ? this.#sourceReader(part) : this.#reader(input))(chunk) as Coded;
        const own = new Int32Array(to - from);
        for (let at = 0; at < own.length; at++)
          own[at] = part === keys ? (first + from + at) / width : (from + at) % width;
        return decoded({ codes: own, entries });
      };
      return {
        codes,
        dictionary: ofKeys.dictionary,
        size: ofKeys.size * width,
        added: ofKeys.added * width,
        valuesOf: fresh,
      };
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
      for (let from = 0; from < added; from += SLICE_ROWS) {
        const to = Math.min(from + SLICE_ROWS, added);
        const slice = {
          length: to - from,
          columns: Object.fromEntries(inputs.map((input) => valuesOf(input, from, to)).entries()),
        };
        for (const [place, read] of readers.entries()) append(results[place], read(slice) as Column);
      }
      return new Map(outputs.map((expr, place) => [expr, { codes, entries: results[place] }]));
    });
  });
}
