// The items with the highest dot products with a vector. No product is above the two lengths multiplied, so items are
// taken from the longest down, until none that is left could enter the list. kernels/search.ts has the rest.

import { type Matrix, roundUp } from "../../../compute/matrix.ts";
import type { Workspace } from "../../../compute/workspace.ts";
import { type Blocked, bestOf, LEAST_POSITIVE } from "../scores/top.ts";
import type { Graph } from "./graph.ts";

const TILE = 16;
/** The bar is raised between blocks. It rises fastest at first, so blocks start small and double. */
const FIRST_TILES = 2;
const MOST_TILES = 128;
/** A length may have been rounded down. */
const MARGIN = 1.001;
/** The graph is asked for so many items for each that is wanted, and then for more, until a scan would be quicker. */
const ASKED_FOR_EACH = 2;
const LEAST_ASKED = 256;
const MOST_ASKED = 4096;

interface ByLength {
  /** The rows, longest first. */
  readonly order: Int32Array;
  readonly lengths: Float32Array;
}

export function byLength(workspace: Workspace, { rows, data, width }: Matrix): ByLength {
  const lengths = workspace.allocate(Float32Array, rows);
  workspace.run("measureRows", rows, rows, data, width, lengths);
  // Positive floats sort as their bits do, so a row and its length sort as one integer.
  const keys = new BigUint64Array(rows);
  const bits = new Int32Array(lengths.buffer, lengths.byteOffset, rows);
  const halves = new Int32Array(keys.buffer);
  for (let row = 0; row < rows; row++) [halves[2 * row], halves[2 * row + 1]] = [row, ~bits[row]];
  keys.sort();
  const order = workspace.allocate(Int32Array, rows);
  for (let place = 0; place < rows; place++) order[place] = halves[2 * place];
  return { order, lengths };
}

/** Gives the function that searches for `vector` as it then is. It writes the scores that it works out to `scores`. */
export function searcher(
  workspace: Workspace,
  items: Matrix,
  vector: Float32Array,
  scores: Float32Array,
  graph?: Graph,
) {
  const { rows, data, width } = items;
  const { order, lengths } = byLength(workspace, items);
  const places = roundUp(rows, TILE);
  const [steps, slacks] = [0, 1].map(() => workspace.allocate(Float32Array, places).fill(Number.NaN));
  const encoded = [data, width, order, workspace.allocate(Int8Array, places * width), steps, slacks] as const;
  workspace.run("encodeRows", rows, rows, ...encoded);
  const shorts = workspace.allocate(Int16Array, width);
  const sizes = workspace.allocate(Float32Array, 2);
  const found = workspace.allocate(Int32Array, 1 + MOST_TILES * TILE);

  return (n: number, blocked: Blocked, ties: Float32Array): number[] => {
    workspace.run("encodeVector", 1, 1, vector, width, shorts, sizes);
    let best: number[] = [];
    let bar: number = LEAST_POSITIVE;
    let tile: number = 0;
    let tiles: number = FIRST_TILES;
    /** Whether the scan ends within so many more items. */
    const endsWithin = (more: number) =>
      tile * TILE + more >= rows || MARGIN * sizes[1] * lengths[order[tile * TILE + more]] < bar;

    function scan(until: number): void {
      for (; tile * TILE < until && !endsWithin(0); tiles = Math.min(2 * tiles, MOST_TILES)) {
        const count = Math.min(tiles, Math.ceil(until / TILE) - tile);
        workspace.run("searchTiles", count, count, tile, bar, ...encoded, vector, shorts, sizes, scores, found);
        tile += count;
        const before = best.length;
        for (let at = 1; at <= found[0]; at++) if (!blocked.has(found[at])) best.push(found[at]);
        if (best.length === before || best.length < n) continue;
        best = bestOf(best, n, scores, ties);
        bar = scores[best[n - 1]];
      }
    }
    /** Undefined if it gives too few that are not blocked. */
    function walk({ nearest }: Graph): number[] | undefined {
      for (let asked = Math.max(ASKED_FOR_EACH * n, LEAST_ASKED); asked <= MOST_ASKED; asked *= 4) {
        const near = nearest(vector, asked);
        if (near.length === 0) break;
        for (const item of near) workspace.run("dotRow", 1, 1, item, data, width, vector, scores);
        const above = near.filter((item) => scores[item] >= bar);
        const joined = new Set([...best, ...above.filter((item) => !blocked.has(item))]);
        if (joined.size >= n && (above.length < near.length || joined.size >= best.length + n))
          return bestOf([...joined], n, scores, ties);
      }
    }

    scan(graph ? rows - graph.size : rows);
    const walked = graph && !endsWithin(graph.cost) && walk(graph);
    if (walked) return walked;
    scan(rows);
    return bestOf(best, n, scores, ties);
  };
}
