import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { prepare } from "../../dist/index.js";
import { workFile } from "../harness.js";
import { input, timed } from "../side.js";
import { plans } from "./plans.js";

const { job, log, out, threads, apart, split, memory, cli, device } = input;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const asNumbers = ["price", "bought", "listed"];
const rows = () =>
  parse(readFileSync(log), {
    columns: true,
    cast: (cell, { column }) => (asNumbers.includes(column) ? (cell ? Number(cell) : null) : cell),
  });
const given = memory ? rows() : log;

async function labelled() {
  const { parts } = await prepare(given, {
    threads,
    out: workFile("parts"),
    funnel: ["view", "cart"],
    split: { by: "time", dates: split },
  });
  return parts.train.file;
}

function throughCli() {
  const flags = ["--config", here("config.js"), "--out", workFile("plan"), "--transformed", out, "--threads", threads];
  execFileSync(process.execPath, [here("../../dist/cli/main.js"), "features", "fit", log, ...flags], {
    env: { ...process.env, JOB: job },
    stdio: "ignore",
  });
}

await timed(async () => {
  if (cli) return throughCli();
  const source = job === "pipeline" ? await labelled() : given;
  const fitted = await plans[job].fit(source, { threads, device, transformed: apart ? undefined : out });
  if (apart) await fitted.transform(source, { threads, device }).toFile(out);
});
