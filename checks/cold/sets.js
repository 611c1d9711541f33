// Two public sets as a log and a catalogue, with a fifth of the items held out by a hash of their ids.

import { hash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";

const linesOf = (data, file) =>
  gunzipSync(readFileSync(join(data, file)))
    .toString()
    .trimEnd()
    .split(/\r?\n/);
const afterCount = (line) => line.trim().split(" ").slice(1);

export const SETS = {
  "citeulike-a"(data) {
    const tags = linesOf(data, "tags.dat.gz");
    return {
      pairs: linesOf(data, "users.dat.gz").flatMap((line, user) => afterCount(line).map((item) => [`${user}`, item])),
      items: linesOf(data, "item-tag.dat.gz").map((line, item) => ({
        item_id: `${item}`,
        tags: afterCount(line).map((tag) => tags[tag]),
      })),
    };
  },
  "amazon-clothing": (data) => ({
    pairs: linesOf(data, "rating.txt.gz").map((line) => line.split("\t").slice(0, 2)),
    items: linesOf(data, "text.txt.gz").map((line) => {
      const [item_id, text] = line.split(/::(.*)/s);
      return { item_id, text };
    }),
  }),
};

/** From 0 to 4. The items of fifth 0 are the test's, and the peer is tuned on those of fifth 1. */
const fifthOf = (item) => Number.parseInt(hash("md5", item).slice(0, 8), 16) % 5;

/** Writes a split as score.py reads it, and items.jsonl. Gives the held-out items. */
export function writeSplit(shared, name, folder) {
  const { pairs, items } = SETS[name](join(shared, "data", name));
  mkdirSync(folder, { recursive: true });
  for (const part of ["train", "test"]) {
    const rows = pairs.filter(([, item]) => (fifthOf(item) === 0) === (part === "test"));
    writeFileSync(join(folder, `${part}.csv.gz`), gzipSync(["user_id,item_id", ...rows].join("\n")));
  }
  writeFileSync(join(folder, "items.jsonl"), items.map((item) => JSON.stringify(item)).join("\n"));
  return items.map(({ item_id }) => item_id).filter((item) => fifthOf(item) === 0);
}
