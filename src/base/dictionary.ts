import { RecsmithError } from "./errors.ts";
import { indexIds } from "./ids.ts";

/** The most entries that a JavaScript Map can hold. */
const MOST_TEXTS = 2 ** 24;

/** Numbers texts from 0, in the order in which they are first met. */
export class Dictionary {
  readonly texts: string[];
  readonly #codes: Map<string, number>;

  constructor(texts: readonly string[] = []) {
    this.texts = [...texts];
    this.#codes = indexIds(texts);
  }

  find(text: string): number | undefined {
    return this.#codes.get(text);
  }

  add(text: string): number {
    const known = this.#codes.get(text);
    if (known !== undefined) return known;
    if (this.texts.length === MOST_TEXTS) {
      throw new RecsmithError(
        `A history can follow at most ${MOST_TEXTS.toLocaleString("en-US")} distinct keys or texts. Use a coarser key.`,
      );
    }
    this.#codes.set(text, this.texts.length);
    return this.texts.push(text) - 1;
  }
}
