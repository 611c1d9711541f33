// A state's results. They are stored as its rows were dealt out, and put back in the frame's order as they are read.

import { Floats, Ints } from "../../../base/floats.ts";
import { rememberingLast } from "../../../base/lazy.ts";
import type { Block, Blocks } from "../../../engine/blocks.ts";
import type { KeptColumn } from "../../../engine/frame.ts";
import { meansByOwner } from "../list-keys.ts";
import type { DealtChunk } from "./partitions.ts";

interface ChunkResults extends Omit<DealtChunk, "rows"> {
  readonly results: Block<Float64Array>;
}

export class SweepResults {
  readonly #chunks: readonly ChunkResults[];
  readonly #width: number;
  readonly #room = { results: new Floats(), places: new Ints(), owners: new Ints() };

  constructor(blocks: Blocks, chunks: readonly DealtChunk[], width: number) {
    this.#width = width;
    this.#chunks = chunks.map(({ rows: _, ...chunk }) => ({
      ...chunk,
      results: blocks.allocate(Float64Array, (chunk.starts.at(-1) as number) * width),
    }));
  }

  /** A partition's, for the chunks `from` up to `to`. */
  write(partition: number, from: number, to: number, results: Float64Array): void {
    let taken = 0;
    for (const { starts, results: block } of this.#chunks.slice(from, to)) {
      const length = (starts[partition + 1] - starts[partition]) * this.#width;
      block.write(results.subarray(taken, taken + length), starts[partition] * this.#width);
      taken += length;
    }
  }

  column(place: number): KeptColumn {
    const room = { values: new Floats(), means: new Floats() };
    return (chunk) => {
      const { results, places, owners, length } = this.#read(this.#chunks[chunk]);
      const values = gatherResults(results, this.#width, place, places, room.values.first(places.length));
      return owners ? meansByOwner(values, owners, room.means.first(length)) : values;
    };
  }

  readonly #read = rememberingLast(({ results, places, owners, length }: ChunkResults) => ({
    results: results.whole((count) => this.#room.results.first(count)),
    places: places.whole((count) => this.#room.places.first(count)),
    owners: owners?.whole((count) => this.#room.owners.first(count)),
    length,
  }));
}

function gatherResults(
  results: Float64Array,
  width: number,
  place: number,
  places: Int32Array,
  values: Float64Array,
): Float64Array {
  for (let row = 0; row < places.length; row++)
    values[row] = places[row] < 0 ? Number.NaN : results[places[row] * width + place];
  return values;
}
