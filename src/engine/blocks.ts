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
  /** There if it is in memory, which threads share. */
  readonly array?: Of;
}

/** Some of a block: its own memory, or else a copy in `room`. */
export const partOf = <Of extends Numbers>(
  block: Block<Of>,
  room: { first(length: number): Of },
  from = 0,
  to = block.length,
): Of => (block.array?.subarray(from, to) as Of | undefined) ?? block.read(from, room.first(to - from));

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

    return {
      length,
      write: (values, at) => void this.#move(writeSync, values, start + at * elementBytes),
      read: (at, into) => this.#move(readSync, into, start + at * elementBytes),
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
  new (buffer: SharedArrayBuffer): Of;
  readonly BYTES_PER_ELEMENT: number;
}

export class Blocks {
  readonly #file: SpillFile;
  readonly #budget: number;
  #used = 0;

  constructor(file: SpillFile, bytes: number) {
    this.#file = file;
    this.#budget = bytes;
  }

  /** Whether so many more bytes would be within this share of the budget. */
  fit(bytes: number, share = 1): boolean {
    return this.#used + bytes <= share * this.#budget;
  }

  allocate<Of extends Numbers>(Type: ArrayType<Of>, length: number, inMemory: boolean): Block<Of> {
    const bytes = length * Type.BYTES_PER_ELEMENT;
    if (!inMemory) return this.#file.allocate(length, Type.BYTES_PER_ELEMENT);
    this.#used += bytes;
    const array = new Type(new SharedArrayBuffer(bytes));
    return {
      length,
      write: (values, at) => array.set(values, at),
      read(at, into) {
        into.set(array.subarray(at, at + into.length));
        return into;
      },
      array,
    };
  }

  /** Columns are read in order and spill cheaply, so they leave most of the budget to what is not. */
  copy<Of extends Numbers>(values: Of): Block<Of> {
    const block = this.allocate(
      values.constructor as unknown as ArrayType<Of>,
      values.length,
      this.fit(values.byteLength, 1 / 3),
    );
    block.write(values, 0);
    return block;
  }
}
