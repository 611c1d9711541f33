import type { Gpu } from "../gpu/gpu.ts";

type Words = Int32Array;

/** The arguments of the column shaders in kernels/gpu, after the rows that all take. */
interface ShaderArguments {
  fillSequence: [step: number, out: Words];
  gatherWords: [column: Words, width: number, order: Words, out: Words];
  gatherOrderedWords: [values: Words, half: number, order: Words, out: Words];
  countDigits: [words: Words, shift: number, blocks: number, counts: Words];
  scanCounts: [counts: Words, width: number, totals: Words];
  moveByDigit: [
    words: Words,
    order: Words,
    shift: number,
    blocks: number,
    blockStarts: Words,
    digitStarts: Words,
    movedWords: Words,
    movedOrder: Words,
  ];
  totalByKey: [keys: Words, values: Words | 0, firstKey: number, keyCount: number, totals: Words];
}

export const runShader = <Name extends keyof ShaderArguments>(
  gpu: Gpu,
  name: Name,
  rows: number,
  ...given: ShaderArguments[Name]
): void => gpu.runShader(name, rows, ...given);
