// A model's options and search space, from flags.

import { InvalidArgumentError } from "commander";
import type { Dimension, Setting } from "../base/space.ts";

export function setting(text: string): Setting {
  if (text === "true" || text === "false") return text === "true";
  return text === "" || Number.isNaN(Number(text)) ? text : Number(text);
}

const NUMBER = String.raw`-?(?:\d+(?:\.\d+)?|\.\d+)(?:e-?\d+)?`;
const RANGE = new RegExp(String.raw`^(${NUMBER})([a-z]*)\.\.(${NUMBER})\2((?::log|:integer)*)$`);

/** `8..256`, `7d..90d:log` or `cosine|bm25`. */
export function dimension(text: string): Dimension {
  if (!text.includes("..")) return { choices: text.split("|").map(setting) };
  const [, low, unit, high, marks] = RANGE.exec(text) ?? [];
  if (low === undefined)
    throw new InvalidArgumentError("Expected a range such as 8..256, 0.01..1:log or 7d..90d, or choices such as a|b.");
  return {
    low: Number(low),
    high: Number(high),
    log: marks.includes(":log"),
    integer: marks.includes(":integer"),
    ...(unit && { unit }),
  };
}

/** `{ "als.factors": 8 }` becomes `{ als: { factors: 8 } }`. */
export function byModel(flat: Readonly<Record<string, unknown>>): Record<string, unknown> {
  const nested = new Map<string, unknown>();
  for (const [key, value] of Object.entries(flat)) {
    const [model, name] = key.split(/\.(.*)/);
    nested.set(model, name === undefined ? value : { ...Object(nested.get(model)), [name]: value });
  }
  return Object.fromEntries(nested);
}
