// Making a JavaScript string of every cell would take longer than all else in a sweep. So DuckDB hashes the cells, and
// a text is decoded only when its hash is new. Two of ten million texts share 64 bits with a chance of 3 in a million.

import type { DuckDBDataChunk } from "@duckdb/node-api";
import bindings from "@duckdb/node-bindings";
import type { Dictionary } from "../../base/dictionary.ts";

/** A slot is the hash's two halves, the code, and a mark that it is taken. */
const SLOT = 4;
const NULL_CODE = -1;

/** Gives a function from a chunk to the dictionary's code for each of its texts, with NaN for null. */
export function textCoder(
  dictionary: Dictionary,
  textColumn: number,
  hashColumn: number,
): (chunk: DuckDBDataChunk) => Float64Array {
  let slots = new Int32Array(SLOT * 1024);
  let taken = 0;

  /** Open addressing: where this hash is, or else the free slot where it belongs. */
  const find = (table: Int32Array, low: number, high: number): number => {
    const mask = table.length - 1;
    let at = (low * SLOT) & mask;
    while (table[at + 3] !== 0 && (table[at] !== low || table[at + 1] !== high)) at = (at + SLOT) & mask;
    return at;
  };
  const grow = (): void => {
    const grown = new Int32Array(slots.length * 2);
    for (let from = 0; from < slots.length; from += SLOT) {
      if (slots[from + 3] === 0) continue;
      const to = find(grown, slots[from], slots[from + 1]);
      for (let word = 0; word < SLOT; word++) grown[to + word] = slots[from + word];
    }
    slots = grown;
  };

  return (chunk) => {
    const codes = new Float64Array(chunk.rowCount);
    new Uint8Array(codes.buffer).set(
      bindings.vector_get_data(bindings.data_chunk_get_vector(chunk.chunk, hashColumn), codes.byteLength),
    );
    const hashes = new Int32Array(codes.buffer);
    for (let row = 0; row < codes.length; row++) {
      const at = find(slots, hashes[2 * row], hashes[2 * row + 1]);
      let code = slots[at + 2];
      if (slots[at + 3] === 0) {
        const text = chunk.getColumnVector(textColumn).getItem(row) as string | null;
        code = text === null ? NULL_CODE : dictionary.add(text);
        slots.set([hashes[2 * row], hashes[2 * row + 1], code, 1], at);
        if (++taken * 2 * SLOT > slots.length) grow();
      }
      codes[row] = code === NULL_CODE ? Number.NaN : code;
    }
    return codes;
  };
}
