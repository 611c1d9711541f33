import { readFileSync, writeFileSync } from "node:fs";
import { simulateShop } from "../dist/index.js";

export const readIntegers = (path) => new Int32Array(new Uint8Array(readFileSync(path)).buffer);

/** Distinct pairs in compressed rows. Each user's last new item is held out. */
export function writePairs(data, scale, catalogue = 20_000) {
  const [users, items, sessions] = [100_000, catalogue, 1_820_000].map((count) => Math.ceil(count * scale));
  const touched = Array.from({ length: users }, () => new Set());
  for (const { user_id, item_id } of simulateShop({ users, items, sessions }).events)
    touched[user_id.slice(1) - 1].add(item_id.slice(1) - 1);
  const rows = touched.map((set) => [...set]);
  const heldOut = Int32Array.from(rows, (row) => (row.length > 1 ? row.pop() : -1));
  const offsets = new Int32Array(users + 1);
  for (const [user, row] of rows.entries()) offsets[user + 1] = offsets[user] + row.length;
  const indices = Int32Array.from(rows.flatMap((row) => row.sort((a, b) => a - b)));
  for (const [name, array] of Object.entries({ offsets, indices, heldOut })) writeFileSync(`${data}.${name}`, array);
  console.log(`Simulated: ${indices.length} distinct pairs of ${users} users and ${items} items.`);
  return items;
}
