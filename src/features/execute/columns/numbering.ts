import { Dictionary } from "../../../base/dictionary.ts";
import { Ints } from "../../../base/floats.ts";
import type { Coded } from "../../../expr/columns/chunk.ts";

/** Codes as a state numbers them: its own texts first, and then the new ones as they are met. Null gets none. */
export class Numbering {
  readonly texts: string[];
  readonly #known: Dictionary;
  /** By code: 0 until it is met, −1 for null, and otherwise its number plus 1. */
  readonly #numbers = new Ints();

  constructor(texts: readonly string[]) {
    this.texts = [...texts];
    this.#known = new Dictionary(texts);
  }

  /** NaN for null, and for a row with no time. */
  number({ codes, entries }: Coded, times: Float64Array, into: Float64Array): Float64Array {
    const numbers = this.#numbers.first(entries.length);
    for (let row = 0; row < codes.length; row++) {
      const code = codes[row];
      const isTimed = !Number.isNaN(times[row]);
      if (isTimed && numbers[code] === 0) numbers[code] = this.#add((entries as (string | null)[])[code]);
      into[row] = isTimed && numbers[code] > 0 ? numbers[code] - 1 : Number.NaN;
    }
    return into;
  }

  #add(text: string | null): number {
    if (text === null) return -1;
    const known = this.#known.texts.length > 0 ? this.#known.find(text) : undefined;
    return known === undefined ? this.texts.push(text) : known + 1;
  }
}
