import { RecsmithError } from "./errors.ts";
import { indexIds } from "./ids.ts";

/** The most entries that a JavaScript Map can hold. */
export const MOST_KEYS = 2 ** 24;

export function checkKeyCount(count: number): void {
  if (count > MOST_KEYS)
    throw new RecsmithError(
      `A feature can look up at most ${MOST_KEYS.toLocaleString("en-US")} distinct keys or texts. Use a coarser key.`,
    );
}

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
    checkKeyCount(this.texts.length + 1);
    this.#codes.set(text, this.texts.length);
    return this.texts.push(text) - 1;
  }
}
