// The heavy work on a GPU, beside recsmith's CPU path and beside PyTorch on the same card.
//
//   --cases als,top    only these
//   --gpu 0            leave the GPU out, to time the CPU beside PyTorch
//   --torch 1          install PyTorch even with no real GPU, or with 0 leave it out
//   --python PATH      take PyTorch and NumPy from this Python, and install nothing

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { findAdapter } from "../../dist/compute/gpu/adapter.js";
import { workFile } from "../harness.js";
import * as als from "./als.js";
import * as deepfm from "./deepfm.js";
import * as ease from "./ease.js";
import * as features from "./features.js";
import * as sasrec from "./sasrec.js";
import * as top from "./top.js";
import * as twoTower from "./two-tower.js";

/** Each exports `run(options)`. Its `adapter` and `python` are undefined if there is to be no GPU, or no peer. */
const CASES = { als, ease, top, "two-tower": twoTower, deepfm, sasrec, features };

export const defaults = { cases: Object.keys(CASES).join(), gpu: 1, torch: "auto", python: "" };
export const installsOwnPeers = true;

function installTorch() {
  const python = workFile(`torch/${process.platform === "win32" ? "Scripts/python.exe" : "bin/python"}`);
  if (!existsSync(python)) execFileSync("python3", ["-m", "venv", workFile("torch")], { stdio: "inherit" });
  execFileSync(python, ["-m", "pip", "install", "--quiet", "torch", "numpy"], { stdio: "inherit" });
  return python;
}

async function announcedAdapter() {
  await import("../../checks/gpu/install.js");
  const adapter = await findAdapter();
  console.log(
    adapter.isSoftware
      ? `${adapter.name} is a software adapter, not a GPU. This run shows only that the sides agree. Keep it short with --scale 0.01.`
      : `The GPU is ${adapter.name}.`,
  );
  return adapter;
}

export async function run({ cases, torch, python: given, ...options }) {
  const names = cases.split(",");
  const unknown = names.find((name) => !Object.hasOwn(CASES, name));
  if (unknown !== undefined) throw new Error(`There is no case "${unknown}". The cases are ${defaults.cases}.`);
  const adapter = options.gpu ? await announcedAdapter() : undefined;
  const wantsTorch = torch === "auto" ? !adapter?.isSoftware : torch !== "0";
  const python = given || (wantsTorch ? installTorch() : undefined);
  for (const one of names) await CASES[one].run({ ...options, adapter, python });
}
