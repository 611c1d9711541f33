// Numbers that stay in a file, and are read a part at a time.

import { close, fstatSync, openSync, read, readSync } from "node:fs";
import { promisify } from "node:util";
import { NUMERIC, type NumericType } from "./arrays.ts";
import { RecsmithError } from "./errors.ts";

type Numbers<Type extends NumericType> = {
  int16: Int16Array;
  int32: Int32Array;
  float32: Float32Array;
  float64: Float64Array;
}[Type];

/** Plain data, so that another thread can read by a copy of it, for as long as the original is kept. */
export interface FileArray<Type extends NumericType = NumericType> {
  readonly descriptor: number;
  readonly type: Type;
  readonly length: number;
}

const CHUNK_BYTES = 1 << 22;

const closing = new FinalizationRegistry<number>((descriptor) => close(descriptor, () => {}));

/** The file stays open until the array is collected, so a later save may remove it from its folder. */
export function openFileArray<Type extends NumericType>(path: string, type: Type): FileArray<Type> {
  const descriptor = openSync(path, "r");
  const array = { descriptor, type, length: fstatSync(descriptor).size / NUMERIC[type].BYTES_PER_ELEMENT };
  closing.register(array, descriptor);
  return array;
}

export const isFileArray = (array: object): array is FileArray => "descriptor" in array;

const shortened = () =>
  new RecsmithError("A file of the model was cut short after it was loaded. Restore it from a copy, or train again.");

/** The numbers `from` up to `to`: a view of an array in memory, or a copy from a file. */
export function partOf<Type extends NumericType>(
  array: Numbers<Type> | FileArray<Type>,
  from: number,
  to = array.length,
): Numbers<Type> {
  if (!isFileArray(array)) return array.subarray(from, to) as Numbers<Type>;
  const part = new NUMERIC[array.type as NumericType](to - from);
  const { byteLength, BYTES_PER_ELEMENT } = part;
  if (readSync(array.descriptor, part, 0, byteLength, from * BYTES_PER_ELEMENT) < byteLength) throw shortened();
  return part as Numbers<Type>;
}

export async function* bytesOf(array: FileArray): AsyncGenerator<Uint8Array> {
  const size = array.length * NUMERIC[array.type].BYTES_PER_ELEMENT;
  for (let position = 0; position < size; ) {
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - position));
    const { bytesRead } = await promisify(read)(array.descriptor, chunk, 0, chunk.length, position);
    if (bytesRead === 0) throw shortened();
    position += bytesRead;
    yield chunk.subarray(0, bytesRead);
  }
}
