// From a text, such as an event's id or its user's topic, to the positions of the events that may have it.
//
// In a B-tree, each random key would cost a commit a page or more. This is a buffer tree (Arge, 1995) over the text's hash: records
// are appended to the root, and a node that is full hands all of its own to its children. So pages are written in bulk, and a
// search reads one node of each level. It holds no text, and a removal changes nothing in it: the log says what is there.

import type { Database } from "lmdb";

const HASH_BYTES = 4;
const POSITION_BYTES = 6;
const RECORD_BYTES = HASH_BYTES + POSITION_BYTES;
const NODE_BYTES = 16_000;
/** Each level reads so many more of the hash's high bits. */
const LEVEL_BITS = 4;
const FAN_OUT = 2 ** LEVEL_BITS;
const DEEPEST = (8 * HASH_BYTES) / LEVEL_BITS;
const ROOT = 1;
const NO_RECORDS = Buffer.alloc(0);

/** FNV-1a, and then the last mix of MurmurHash3. It is part of the stored format. */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

const branchOf = (hash: number, depth: number): number => (hash << (depth * LEVEL_BITS)) >>> (32 - LEVEL_BITS);

export class EventIndex {
  readonly #nodes: Database<Buffer, number>;
  readonly #wanted = Buffer.alloc(HASH_BYTES);

  constructor(nodes: Database<Buffer, number>) {
    this.#nodes = nodes;
  }

  /** Ascending. Some may be of another text with the same hash. */
  find(text: string, after: number): number[] {
    const hash = hashOf(text);
    const wanted = this.#wanted;
    wanted.writeUInt32LE(hash);
    const found = new Set<number>();
    for (let depth = 0, node = ROOT; depth <= DEEPEST; node = node * FAN_OUT + branchOf(hash, depth++)) {
      const records = this.#read(node);
      if (!records) break;
      for (let at = records.indexOf(wanted); at >= 0; at = records.indexOf(wanted, at + 1))
        if (at % RECORD_BYTES === 0) found.add(records.readUIntLE(at + HASH_BYTES, POSITION_BYTES));
    }
    return [...found].filter((position) => position > after).sort((a, b) => a - b);
  }

  /** Records of positions up to `expired` are left out of the nodes that are written. */
  add(texts: readonly string[], positions: readonly number[], expired: number): void {
    const records = Buffer.alloc(RECORD_BYTES * texts.length);
    for (let place = 0; place < texts.length; place++) {
      records.writeUInt32LE(hashOf(texts[place]), RECORD_BYTES * place);
      records.writeUIntLE(positions[place], RECORD_BYTES * place + HASH_BYTES, POSITION_BYTES);
    }
    this.#append(ROOT, 0, records, expired);
  }

  /** Valid until the next read. */
  #read(node: number): Buffer | undefined {
    const shared = this.#nodes.getBinaryFast(node);
    return shared && Buffer.from(shared.buffer, shared.byteOffset, shared.length);
  }

  #append(node: number, depth: number, added: Buffer, expired: number): void {
    if (added.length === 0) return;
    const held = this.#read(node) ?? NO_RECORDS;
    // A node's records are in the order of their positions.
    let from = 0;
    while (from < held.length && held.readUIntLE(from + HASH_BYTES, POSITION_BYTES) <= expired) from += RECORD_BYTES;
    const records = Buffer.concat([held.subarray(from), added]);
    const isFull = records.length > NODE_BYTES && depth < DEEPEST;
    this.#nodes.putSync(node, isFull ? NO_RECORDS : records);
    if (!isFull) return;
    for (const [branch, own] of split(records, depth).entries())
      this.#append(node * FAN_OUT + branch, depth + 1, own, expired);
  }
}

/** By branch, each in the order that they had. */
function split(records: Buffer, depth: number): Buffer[] {
  const sizes = new Array<number>(FAN_OUT).fill(0);
  for (let at = 0; at < records.length; at += RECORD_BYTES)
    sizes[branchOf(records.readUInt32LE(at), depth)] += RECORD_BYTES;
  const parts = sizes.map((size) => Buffer.allocUnsafe(size));
  sizes.fill(0);
  for (let at = 0; at < records.length; at += RECORD_BYTES) {
    const branch = branchOf(records.readUInt32LE(at), depth);
    const part = parts[branch];
    for (let byte = 0; byte < RECORD_BYTES; byte++) part[sizes[branch]++] = records[at + byte];
  }
  return parts;
}
