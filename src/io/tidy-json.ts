// Whether JSON Lines can be read in place, and with which fields. One pattern passes over all the rows that have only
// the fields seen so far, at a fraction of the cost of parsing them. Any doubt is a no, which costs only time.

import { isUtf8 } from "node:buffer";
import type { Run } from "../base/run.ts";
import type { LocatedFile } from "./located.ts";
import { encodingOf } from "./text.ts";
import { wholeLines } from "./tidy.ts";

/** Well within the limit on nesting. */
const MOST_LEVELS = 12;
/** Each is tried in turn for every field of every row. */
const MOST_KEYS = 100;

const TEXT = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"`;
const SPACE = "[ \\t]*";
const BETWEEN = String.raw`[^"{}[\]\n\r]*`;
const nested = (levels: number): string =>
  String.raw`[{[]${BETWEEN}(?:(?:${TEXT}${levels > 1 ? `|${nested(levels - 1)}` : ""})${BETWEEN})*[}\]]`;
/** It finds where a value ends. Whether that is sound JSON is left to the engine. */
const VALUE = String.raw`(?:${TEXT}|[\w.+-]+|${nested(MOST_LEVELS)})`;

const fieldWith = (key: string): string => `${key}${SPACE}:${SPACE}${VALUE}${SPACE}(?:,${SPACE}|(?=\\}))`;
const ANY_FIELD = new RegExp(fieldWith(`(${TEXT})`), "gy");

function rowsWith(keys: Iterable<string>): RegExp {
  const key = [...keys].map((one) => one.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  return new RegExp(`(?:(?:\\{${SPACE}(?:${fieldWith(`(?:${key})`)})+\\})?${SPACE}\\r?\\n){0,100}`, "y");
}

/** The fields' names in the order in which they first come, or undefined if the file needs a closer look. */
export async function checkTidyJson(file: LocatedFile, run: Run): Promise<string[] | undefined> {
  if (new TextDecoder(encodingOf(file, run)).encoding !== "utf-8") return undefined;
  /** As they are written, in Latin-1. */
  const keys = new Set<string>();
  let rows = rowsWith(keys);
  for await (const bytes of wholeLines(file, "\n")) {
    run.signal.throwIfAborted();
    if (!bytes || !isUtf8(bytes)) return undefined;
    const text = bytes.toString("latin1");
    for (let at = 0; at < text.length; at = rows.lastIndex) {
      rows.lastIndex = at;
      rows.test(text);
      if (rows.lastIndex > at) continue;
      const known = keys.size;
      const fields = text.slice(at + 1, text.indexOf("\n", at)).trimStart();
      for (const [, key] of fields.matchAll(ANY_FIELD)) keys.add(key);
      if (keys.size === known || keys.size > MOST_KEYS) return undefined;
      rows = rowsWith(keys);
      rows.lastIndex = at;
    }
  }
  return namesOf([...keys]);
}

/** The engine takes no empty name, nor two that differ only in case. */
function namesOf(keys: readonly string[]): string[] | undefined {
  try {
    const names = [...new Set<string>(keys.map((key) => JSON.parse(Buffer.from(key, "latin1").toString())))];
    const areUsable = names.length > 0 && new Set(["", ...names.map((name) => name.toLowerCase())]).size > names.length;
    return areUsable && !names.some((name) => name.includes("\0")) ? names : undefined;
  } catch {
    return undefined;
  }
}
