/** A set of small whole numbers, at a byte for each up to the largest. A Set takes tens of bytes for each, and at most 2²⁴. */
export class Flags {
  #flags = new Uint8Array(0);

  has(place: number): boolean {
    return this.#flags[place] === 1;
  }

  add(place: number): void {
    if (place >= this.#flags.length) {
      const grown = new Uint8Array(2 * place + 1);
      grown.set(this.#flags);
      this.#flags = grown;
    }
    this.#flags[place] = 1;
  }

  /** Ascending. */
  places(): Int32Array {
    const places: number[] = [];
    for (let place = 0; place < this.#flags.length; place++) if (this.#flags[place] === 1) places.push(place);
    return Int32Array.from(places);
  }
}
