// Arrays that are in memory for as long as a budget lasts, and in a temporary file after that.

import { closeSync, openSync, readSync, writeSync } from "node:fs";
import { explainFullScratch } from "../base/scratch.ts";

type Numbers = Float64Array | Int32Array;

/** The places in it count elements. */
export interface Block<Of extends Numbers> {
  readonly length: number;
  write(values: Of, at: number): void;
  /** Fills `into`. */
  read(at: number, into: Of): Of;
  /** All of it, which must not be changed. It may be in the `room` that is given for so many. */
  whole(room: (length: number) => Of): Of;
}

export class SpillFile {
  readonly #path: string;
  #descriptor: number | undefined;
  #size = 0;

  constructor(path: string) {
    this.#path = path;
  }

  allocate<Of extends Numbers>(length: number, elementBytes: number): Block<Of> {
    const start = this.#size;
    this.#size += length * elementBytes;
    const read = (at: number, into: Of) => this.#move(readSync, into, start + at * elementBytes);
    return {
      length,
      write: (values, at) => void this.#move(writeSync, values, start + at * elementBytes),
      read,
      whole: (room) => read(0, room(length)),
    };
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
  }

  #move<Of extends Numbers>(
    move: (descriptor: number, array: Of, offset: number, length: number, position: number) => number,
    array: Of,
    position: number,
  ): Of {
    try {
      this.#descriptor ??= openSync(this.#path, "w+");
      for (let done = 0; done < array.byteLength; ) {
        const moved = move(this.#descriptor, array, done, array.byteLength - done, position + done);
        if (moved === 0) throw new Error(`${this.#path} ends too soon.`);
        done += moved;
      }
      return array;
    } catch (error) {
      throw explainFullScratch(error);
    }
  }
}

interface ArrayType<Of> {
  new (length: number): Of;
  readonly BYTES_PER_ELEMENT: number;
}

export class Blocks {
  readonly #file: SpillFile;
  #bytesLeft: number;

  constructor(file: SpillFile, bytes: number) {
    this.#file = file;
    this.#bytesLeft = bytes;
  }

  allocate<Of extends Numbers>(Type: ArrayType<Of>, length: number): Block<Of> {
    const bytes = length * Type.BYTES_PER_ELEMENT;
    if (bytes > this.#bytesLeft) return this.#file.allocate(length, Type.BYTES_PER_ELEMENT);
    this.#bytesLeft -= bytes;
    const array = new Type(length);
    return {
      length,
      write: (values, at) => array.set(values, at),
      read(at, into) {
        into.set(array.subarray(at, at + into.length));
        return into;
      },
      whole: () => array,
    };
  }

  copy<Of extends Numbers>(values: Of): Block<Of> {
    const block = this.allocate(values.constructor as unknown as ArrayType<Of>, values.length);
    block.write(values, 0);
    return block;
  }
}
