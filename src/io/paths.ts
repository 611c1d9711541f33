// From a path, a folder or a glob to the files that it stands for.

import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import querystring from "node:querystring";
import { RecsmithError } from "../base/errors.ts";
import { withoutPassword } from "../base/urls.ts";
import type { LocatedFile } from "./located.ts";

export const STANDARD_INPUT = "-";
export const TYPE_PREFIX = /^([\p{L}\p{N}_ -]+)=(?=.)/u;
/** A workbook's sheet is named after a #. */
export const SHEET = /(?<=\.xls[xm])#(.+)$/i;
const SCHEME = /\b([a-z][a-z\d+.-]+):\/\//i;

/** A path such as date=2024/a.csv is no type, if there is such a file. */
export async function typed(given: string): Promise<{ eventType?: string; pattern: string }> {
  const [prefix, eventType] = TYPE_PREFIX.exec(given) ?? [];
  if (!prefix || (!SCHEME.test(given) && (existsSync(given) || (await matching(given)).length > 0)))
    return { pattern: given };
  return { eventType, pattern: given.slice(prefix.length) };
}

/** To a glob, a backslash is an escape. If that finds nothing, it is taken as Windows writes a path. */
async function matching(pattern: string): Promise<string[]> {
  const { glob } = await import("tinyglobby");
  const matched = await glob(pattern, { expandDirectories: false });
  return matched.length === 0 && pattern.includes("\\") ? matching(pattern.replaceAll("\\", "/")) : matched.sort();
}

export async function expand(pattern: string): Promise<string[]> {
  if (pattern === STANDARD_INPUT) return [pattern];
  const path = pattern.replace(SHEET, "");
  if (existsSync(path)) return (await stat(path)).isDirectory() ? filesIn(path) : [pattern];
  // The rest of a URL may be a password or a token.
  const [, scheme] = SCHEME.exec(pattern) ?? [];
  if (scheme)
    throw new RecsmithError(
      `A source that starts with ${scheme}:// is not read. Give a postgres:// URL or a file, or pipe the rows in and give - as the path.`,
    );
  const { isDynamicPattern } = await import("tinyglobby");
  const shown = withoutPassword(pattern);
  if (!isDynamicPattern(pattern.replaceAll("\\", "/"))) throw new RecsmithError(`${shown} does not exist.`);
  const matched = await matching(pattern);
  if (matched.length === 0) throw new RecsmithError(`No file matches ${shown}.`);
  return matched;
}

/** As Hadoop has it, a name that starts with an underscore is no data, unless it is a partition's. */
const HIDDEN = /(^|\/)_[^/=]*(\/|$)/;
const NO_DATA =
  /\.(crc|md5|sha\d*)(sum)?$|^(md5|sha\d*|check)sums?\b|^(readme|licen[cs]e)\b|^(thumbs\.db|desktop\.ini)$|^~\$|_\$folder\$$/i;
/** These keep the files of deleted and replaced rows beside the others. */
const TABLE_FORMATS = { _delta_log: "a Delta Lake", ".hoodie": "a Hudi" };

async function filesIn(folder: string): Promise<string[]> {
  for (const [log, name] of Object.entries(TABLE_FORMATS))
    if (existsSync(join(folder, log)))
      throw new RecsmithError(`${folder} is ${name} table, whose files may hold deleted rows. Export it as Parquet.`);
  const { glob } = await import("tinyglobby");
  const paths = (await glob("**", { cwd: folder })).filter(
    (path) => !HIDDEN.test(path) && !NO_DATA.test(basename(path)),
  );
  if (paths.length === 0) throw new RecsmithError(`The folder ${folder} has no data files.`);
  return paths.sort().map((path) => join(folder, path));
}

/** Hive's layout, which Spark, Athena and DuckDB write. */
export function partitionsOf(path: string): LocatedFile["partitions"] {
  const folders = [...path.matchAll(/(?<=^|[\\/])([^\\/=]+)=([^\\/]*)(?=[\\/])/g)];
  const cellOf = (text: string) =>
    /^(|__HIVE_DEFAULT_PARTITION__|NULL)$/.test(text) ? null : querystring.unescape(text);
  return [...new Map(folders.map(([, name, text]) => [querystring.unescape(name), cellOf(text)]))];
}
