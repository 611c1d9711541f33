// Codes for a fold's keys, which hold for one request.

import { Ints } from "../../../base/floats.ts";
import { PairCoder } from "../../../base/pair-coder.ts";
import type { Chunk, Coded } from "../../../expr/columns/chunk.ts";
import { decoded, takeRows } from "../../../expr/columns/chunk.ts";
import type { Reader } from "../../../expr/columns/loops.ts";
import type { Column, Value } from "../../../expr/tree.ts";
import { valueAt } from "../../../expr/tree.ts";
import { elementsOf } from "../list-keys.ts";

/** Values that are read with a code, as an item is with its number. */
export interface PartReader {
  /** The values' numbers, or else the values. */
  readonly read: Reader;
  readonly isNumbered: boolean;
  readonly isList: boolean;
}

export interface Keyed {
  /** Below 0 where a part is null. */
  readonly keys: Int32Array;
  /** There if a part is a list: the row that each key is of. */
  readonly owners?: Int32Array;
}

/** For the events first, and then for the rows that read them. */
export class FoldKeys {
  /** Keys run from 0 up to this. */
  count = 1;
  readonly #values = new Map<Value, number>();
  readonly #pairs: readonly PairCoder[];
  readonly #room = { part: new Ints(), isNull: new Ints() };

  constructor(parts: number) {
    this.#pairs = Array.from({ length: parts }, () => new PairCoder());
  }

  clear(): void {
    this.#values.clear();
    for (const coder of this.#pairs) coder.clear();
  }

  code(chunk: Chunk, parts: readonly PartReader[], room: Ints): Keyed {
    const list = parts.find((part) => part.isList);
    const exploded = list && elementsOf(decoded(list.read(chunk)));
    const owners = exploded?.owners;
    const keys = room.first(owners?.length ?? chunk.length).fill(0);
    if (parts.length === 0) return { keys };
    const isNull = this.#room.isNull.first(keys.length).fill(0);
    for (const [place, part] of parts.entries()) {
      const column = exploded && (part === list ? exploded.elements : takeRows(part.read(chunk), exploded.owners));
      const own = column ?? part.read(chunk);
      const codes = part.isNumbered ? (own as Coded).codes : this.#codeValues(decoded(own), isNull);
      this.#pairs[place].code(keys, codes, 1, keys);
    }
    for (let row = 0; row < keys.length; row++) if (isNull[row]) keys[row] = -1;
    this.count = this.#pairs[parts.length - 1].size;
    return { keys, owners };
  }

  #codeValues(values: Column, isNull: Int32Array): Int32Array {
    const known = this.#values;
    const codes = this.#room.part.first(values.length);
    for (let row = 0; row < values.length; row++) {
      const value = valueAt(values, row);
      if (value === null) isNull[row] = 1;
      codes[row] = known.get(value) ?? known.size;
      if (codes[row] === known.size) known.set(value, known.size);
    }
    return codes;
  }
}
