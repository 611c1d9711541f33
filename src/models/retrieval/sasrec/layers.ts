// The parts of a transformer. Each works on the first `rows` tokens of arrays that it keeps, and its `backward` takes the
// loss's gradients by its output to those by its input and its weights.

import { lazy } from "../../../base/lazy.ts";
import type { Device } from "../../../compute/workspace.ts";
import { makeUnits, type Units } from "../../ranking/network/perceptron.ts";

/** The tokens that a thread takes at a time, and that make one part of a weight's gradient. */
export const BLOCK_TOKENS = 64;
export const PART_TOKENS = 128;

export interface Pass {
  /** A multiple of 4, and of PART_TOKENS on the way back. */
  readonly rows: number;
  readonly dropout: number;
  readonly seed: number;
}

export interface Layer {
  readonly output: Units;
  forward(pass: Pass): void;
  backward(pass: Pass): void;
}

/** Where each token's window starts and ends. */
export interface Windows {
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

/** Weights, and the loss's gradient by each. */
export type Weights = Pick<Units, "values" | "gradients">;

const rowsOf = ({ values, width }: Units): number => values.length / width;

/** output = input × matrix. With `isTransposed`, the matrix has a row for each output. */
export function product(device: Device, input: Units, matrix: Weights, isTransposed = false): Layer {
  const { length } = matrix.values;
  const output = makeUnits(device, rowsOf(input), length / input.width);
  const [tall, wide] = isTransposed ? [output, input] : [input, output];
  const turned = lazy(() => device.allocate(Float32Array, length));
  const parts = lazy(() => device.allocate(Float32Array, (rowsOf(input) / PART_TOKENS) * length));
  function oriented(turns: boolean): Float32Array {
    if (!turns) return matrix.values;
    device.run("transposeRows", tall.width / 4, 16, matrix.values, wide.width, tall.width, turned());
    return turned();
  }
  const multiply = (rows: number, left: Float32Array, inner: number, right: Float32Array, out: Float32Array) =>
    device.run(
      "multiply",
      rows / 4,
      BLOCK_TOKENS / 4,
      left,
      inner,
      1,
      inner,
      right,
      length / inner,
      out,
      length / inner,
    );
  return {
    output,
    forward: ({ rows }) => multiply(rows, input.values, input.width, oriented(isTransposed), output.values),
    backward({ rows }) {
      const [left, right] = isTransposed ? [output.gradients, input.values] : [input.values, output.gradients];
      device.run("multiplyParts", rows / PART_TOKENS, 1, PART_TOKENS, left, tall.width, right, wide.width, parts());
      device.run("addParts", length / 4, 512, parts(), rows / PART_TOKENS, length, matrix.gradients);
      multiply(rows, output.gradients, output.width, oriented(!isTransposed), input.gradients);
    },
  };
}

/** RMSNorm, with no gains: the product after it can learn them. With `adds`, the input's gradients are added to. */
export function normalization(device: Device, input: Units, adds: boolean): Layer {
  const { values, gradients, width } = input;
  const output = makeUnits(device, rowsOf(input), width);
  const scales = device.allocate(Float32Array, rowsOf(input));
  const base = adds ? gradients : 0;
  return {
    output,
    forward: ({ rows }) => device.run("standardizeRows", rows, BLOCK_TOKENS, values, width, output.values, scales),
    backward: ({ rows }) =>
      device.run(
        "unstandardizeRows",
        rows,
        BLOCK_TOKENS,
        output.values,
        width,
        scales,
        output.gradients,
        base,
        gradients,
      ),
  };
}

/** The input has each token's query, key and value. There is a head for each slope, and no window is longer than `length`. */
export function attention(device: Device, input: Units, windows: Windows, slopes: Float32Array, length: number): Layer {
  const output = makeUnits(device, rowsOf(input), input.width / 3);
  const shares = makeUnits(device, rowsOf(input) * slopes.length, length);
  const shared = [input.values, output.width, slopes.length, windows.starts, length, shares.values] as const;
  const gradients = [output.gradients, shares.gradients, input.gradients] as const;
  return {
    output,
    forward: ({ rows }) => device.run("attend", rows, BLOCK_TOKENS, ...shared, slopes, output.values),
    backward({ rows }) {
      device.run("queryGradients", rows, BLOCK_TOKENS, ...shared, ...gradients);
      device.run("keyGradients", rows, BLOCK_TOKENS, ...shared, ...gradients, windows.ends);
    },
  };
}

/** max(x, 0), in place. The first unit becomes 1, so that the next product has biases. */
export function rectifier(device: Device, units: Units): Layer {
  const { values, gradients, width } = units;
  return {
    output: units,
    forward: ({ rows }) => device.run("rectify", rows, BLOCK_TOKENS, values, width, 0, 0),
    backward: ({ rows }) => device.run("unrectify", rows, BLOCK_TOKENS, values, width, 0, gradients),
  };
}

/** Puts the input into the stream with dropout: in place of what is there, or with `adds` on top of it. */
export function dropout(device: Device, input: Units, stream: Units, adds: boolean): Layer {
  const { values, gradients, width } = input;
  const base = adds ? stream.values : 0;
  return {
    output: stream,
    forward: ({ rows, seed, dropout }) =>
      device.run("addDropped", rows, BLOCK_TOKENS, values, width, seed, dropout, base, stream.values),
    backward: ({ rows, seed, dropout }) =>
      device.run("addDropped", rows, BLOCK_TOKENS, stream.gradients, width, seed, dropout, 0, gradients),
  };
}
