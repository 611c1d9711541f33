// From values to codes.

import { checkKeyCount } from "../../base/dictionary.ts";
import { Floats, Ints } from "../../base/floats.ts";
import { rememberingLast } from "../../base/lazy.ts";
import { PairCoder } from "../../base/pair-coder.ts";
import type { Column, Expr, Kind, Value } from "../tree.ts";
import { isUnboxed, unbox } from "../unboxed.ts";
import type { Chunk } from "./chunk.ts";
import {
  append,
  type ChunkColumn,
  type Coded,
  type Entries,
  gatherCodes,
  isCoded,
  newEntries,
  numbersOf,
  sliceColumn,
  valuesOf,
} from "./chunk.ts";
import type { Reader } from "./loops.ts";

/** Gives each distinct value of a column one code. */
export class ValueCoder {
  readonly entries: Entries;
  readonly #numbers = new PairCoder();
  readonly #texts = new Map<Value, number>();
  readonly #canonical = new Floats();
  readonly #codes = new Ints();
  /** For a column that is coded already: its entries, and the code here of each one so far. */
  #translation = { of: undefined as Entries | undefined, length: 0, codes: new Ints() };

  constructor(kind: Kind) {
    this.entries = newEntries(kind);
  }

  code(column: ChunkColumn): Coded {
    const { entries } = this;
    if (!isCoded(column)) return { entries, codes: this.#fill(column, this.#codes.first(column.length)) };
    if (this.#translation.of !== column.entries)
      this.#translation = { of: column.entries, length: 0, codes: new Ints() };
    const translation = this.#translation;
    const known = translation.codes.first(column.entries.length);
    const fresh = sliceColumn(valuesOf(column.entries), translation.length, known.length) as Column;
    this.#fill(fresh, known.subarray(translation.length));
    translation.length = known.length;
    return { entries, codes: gatherCodes(known, column.codes, this.#codes.first(column.codes.length)) };
  }

  #fill(values: Column, codes: Int32Array): Int32Array {
    if (values instanceof Float64Array) this.#fillNumbers(values, codes);
    else
      for (let row = 0; row < values.length; row++) codes[row] = this.#texts.get(values[row]) ?? this.#add(values[row]);
    return codes;
  }

  #fillNumbers(values: Float64Array, codes: Int32Array): void {
    const canonical = this.#canonical.first(values.length);
    // NaN has many patterns of bits, and 0 has two.
    for (let row = 0; row < values.length; row++)
      canonical[row] = Number.isNaN(values[row]) ? Number.NaN : values[row] + 0;
    this.#numbers.codeBits(canonical, codes);
    for (const row of this.#numbers.firstRows) (this.entries as Floats).push(canonical[row]);
  }

  #add(text: Value): number {
    checkKeyCount(this.#texts.size + 1);
    this.#texts.set(text, this.#texts.size);
    return (this.entries as Value[]).push(text) - 1;
  }
}

/** Gives each distinct combination of several codes one code. */
export class CombinationCoder {
  readonly #steps: readonly PairCoder[];
  readonly #codes = new Ints();

  constructor(parts: number) {
    this.#steps = Array.from({ length: Math.max(1, parts - 1) }, () => new PairCoder());
  }

  get size(): number {
    return this.#steps[this.#steps.length - 1].size;
  }

  /** Also gives the rows at which a combination was new. */
  code(parts: readonly Int32Array[]): { codes: Int32Array; firstRows: Int32Array } {
    const codes = this.#codes.first(parts[0].length);
    for (const [step, coder] of this.#steps.entries())
      coder.code(step === 0 ? parts[0] : codes, parts[step + 1] ?? parts[0], 1, codes);
    return { codes, firstRows: new Int32Array(this.#steps[this.#steps.length - 1].firstRows) };
  }
}

export function constantReader({ kind, param }: Expr): Reader<Coded> {
  const entries = newEntries(kind);
  const value = unbox(param as Value, kind);
  append(entries, isUnboxed(kind) ? Float64Array.of(value as number) : [value]);
  const zeros = new Ints();
  return ({ length }) => ({ codes: zeros.first(length), entries });
}

/** For whole numbers from 0 up to `size` − 1, which is the code of null. */
export function rangeReader(read: Reader, size: number): Reader<Coded> {
  const entries = new Floats();
  for (let code = 0; code < size; code++) entries.push(code < size - 1 ? code : Number.NaN);
  const room = { numbers: new Floats(), codes: new Ints() };
  return rememberingLast((chunk: Chunk) => {
    const numbers = numbersOf(read(chunk), room.numbers);
    const codes = room.codes.first(numbers.length);
    for (let row = 0; row < codes.length; row++)
      codes[row] = numbers[row] >= 0 && numbers[row] < size ? numbers[row] : size - 1;
    return { codes, entries };
  });
}

export function gridCodes(keys: Int32Array, parts: Int32Array, width: number, codes: Int32Array): Int32Array {
  for (let row = 0; row < codes.length; row++) codes[row] = keys[row] * width + parts[row];
  return codes;
}
