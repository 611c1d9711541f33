// node ask.js MODEL PREDICTIONS: serves a model, and compares its answers for the new carts with the library's own.
import { readFileSync } from "node:fs";
import { serve } from "recsmith/serve";

const [folder, file] = process.argv.slice(2);
const rows = readFileSync("carts.jsonl", "utf8").trim().split("\n").map(JSON.parse);
const expected = JSON.parse(readFileSync(file, "utf8"));

const { url, close } = await serve(folder, { port: 0, logLevel: "error" });
const reply = await fetch(`${url}/v1/predict`, {
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify({ rows }),
});
const { predictions } = await reply.json();
await close();

const gap = Math.max(...expected.map((own, row) => Math.abs(own - predictions[row])));
console.log(
  `Served from ${folder}, ${rows.length} predictions differ from ${file} by at most ${gap.toExponential(1)}.`,
);
if (!(gap <= 1e-6)) process.exitCode = 1;
