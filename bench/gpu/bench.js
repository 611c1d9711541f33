// The heavy work on a GPU, beside recsmith's CPU path and beside PyTorch on the same card.
//
//   --cases als,top    only these
//   --torch 1          install PyTorch even with no real GPU, or with 0 leave it out
//   --python PATH      take PyTorch and NumPy from this Python, and install nothing

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { findAdapter } from "../../dist/compute/gpu/adapter.js";
import { workFile } from "../harness.js";
import * as als from "./als.js";
import * as deepfm from "./deepfm.js";
import * as ease from "./ease.js";
import * as top from "./top.js";
import * as twoTower from "./two-tower.js";

/** Each exports `run(options)`. Its `python` is undefined if there is to be no peer. */
const CASES = { als, ease, top, "two-tower": twoTower, deepfm };

export const defaults = { cases: Object.keys(CASES).join(), torch: "auto", python: "" };
export const installsOwnPeers = true;

function installTorch() {
  const python = workFile(`torch/${process.platform === "win32" ? "Scripts/python.exe" : "bin/python"}`);
  if (!existsSync(python)) execFileSync("python3", ["-m", "venv", workFile("torch")], { stdio: "inherit" });
  execFileSync(python, ["-m", "pip", "install", "--quiet", "torch", "numpy"], { stdio: "inherit" });
  return python;
}

export async function run({ cases, torch, python: given, ...options }) {
  const names = cases.split(",");
  const unknown = names.find((name) => !Object.hasOwn(CASES, name));
  if (unknown !== undefined) throw new Error(`There is no case "${unknown}". The cases are ${defaults.cases}.`);
  const { name, isSoftware } = await findAdapter();
  console.log(
    isSoftware
      ? `${name} is a software adapter, not a GPU. This run shows only that the sides agree. Keep it short with --scale 0.01.`
      : `The GPU is ${name}.`,
  );
  const wantsTorch = torch === "auto" ? !isSoftware : torch !== "0";
  const python = given || (wantsTorch ? installTorch() : undefined);
  for (const one of names) await CASES[one].run({ ...options, python });
}
