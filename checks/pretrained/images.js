// node images.js [GROCERY-PHOTOS]: odd and broken pictures and, on real photos, how often the nearest is of the right kind.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { embed, train } from "recsmith";
import sharp from "sharp";

const plain = (width, height) => sharp({ create: { width, height, channels: 4, background: "#c008" } });
mkdirSync("pictures");
await plain(40, 40).toColourspace("b-w").png().toFile("pictures/grey.png");
await plain(40, 40).toColourspace("cmyk").jpeg().toFile("pictures/print.jpg");
await plain(1, 9000).webp().toFile("pictures/thin.webp");
writeFileSync("pictures/cut.jpg", readFileSync("pictures/print.jpg").subarray(0, 60));
const files = ["grey.png", "cut.jpg", "print.jpg", "gone.jpg", "thin.webp"];
const notes = [];
const options = { imageModel: "resnet", images: "pictures", out: "odd.jsonl", onNote: (note) => notes.push(note) };
await embed(
  files.map((photo, id) => ({ id, photo })),
  options,
);
const sizes = readFileSync("odd.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line).photo_vector?.length);
assert.deepEqual(sizes, [2048, undefined, 2048, undefined, 2048]);
assert.match(notes.join("\n"), /1 image in "photo", such as "cut.jpg": not a readable/);

const photos = process.argv[2];
if (photos) {
  // The model is given the pictures alone, and two users whose likes it makes no use of here.
  const rows = readFileSync(join(photos, "photos.csv"), "utf8")
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split(","));
  const items = rows.map(([file], id) => ({ id, file }));
  const events = [0, 1].map((id) => ({ user: id, item: id }));
  const model = await train(events, {
    items,
    images: photos,
    imageModel: "resnet",
    model: "content",
    options: { evenness: 1 },
  });
  const [catalogue, taken] = ["catalogue", "in-store"].map((kind) =>
    [...rows.keys()].filter((id) => rows[id][1] === kind),
  );
  let right = 0;
  let chance = 0;
  for (const item of taken) {
    const nearest = (await model.similar({ item, n: rows.length })).find((entry) =>
      catalogue.includes(Number(entry.item)),
    );
    right += rows[nearest.item][3] === rows[item][3];
    chance += catalogue.filter((id) => rows[id][3] === rows[item][3]).length / catalogue.length;
  }
  console.log(`Of ${taken.length} photos, ${right} find the right category, and ${chance.toFixed(1)} would by chance.`);
  assert.ok(right >= 5 * chance);
}
