// Text that is no table of rows, named as what it is, with a query that makes one of it.

import { RecsmithError } from "../base/errors.ts";
import { groupBy } from "../base/grouping.ts";
import { requirePackage } from "../base/installed.ts";
import { retryWith } from "../base/option-names.ts";
import type { LocatedFile } from "./located.ts";

type Cells = readonly string[];

const advice = ({ queryOption }: LocatedFile, query: string): string =>
  queryOption ? retryWith({ [queryOption]: query }) : "Only a query over the table lines can read it.";

/** With fewer, the rows of a table that is merely damaged could pass for baskets. */
const LEAST_SIZES = 3;

/** Baskets differ in size, have no gaps, and hold the same items at any place. `rows` may be padded with empty cells. */
export function checkNotBaskets(file: LocatedFile, rows: readonly Cells[], delimiter: string, isQuoted: boolean): void {
  const baskets = rows.map((row) => row.slice(0, row.findLastIndex(Boolean) + 1));
  const sizes = [...groupBy(baskets, ({ length }) => length).values()];
  const isPadded = rows.every(({ length }) => length === rows[0].length);
  const isUneven =
    sizes.length >= LEAST_SIZES + Number(isPadded) && sizes.every(({ length }) => length < 0.7 * rows.length);
  if (!isUneven || baskets.some((basket) => basket.includes(""))) return;
  const firsts = baskets.map(([first]) => first);
  const later = new Set(baskets.flatMap((basket) => basket.slice(1)));
  const recurring = firsts.filter((first) => later.has(first)).length;
  const hasOwners = !isPadded && new Set(firsts).size === firsts.length && (recurring === 0 || firsts.length > 20);
  if (!hasOwners && recurring < firsts.length / 5) return;

  const mark = delimiter === "\t" ? "\\t" : delimiter[0];
  const cells = `regexp_extract_all(line, '${isQuoted ? ' *"(?:[^"]|"")*"|' : ""}[^${mark}]+')`;
  const bare = (cell: string) =>
    isQuoted ? `replace(regexp_replace(trim(${cell}), '^"(.*)"$', '\\1'), '""', '"')` : cell;
  const query = hasOwners
    ? `SELECT ${bare("cells[1]")} AS user_id, ${bare("unnest(cells[2:])")} AS item_id FROM (SELECT ${cells} AS cells FROM lines)`
    : `SELECT number AS basket_id, ${bare(`unnest(${cells})`)} AS item_id FROM lines`;
  throw new RecsmithError(
    `${file.label} seems to have one basket on each line${hasOwners ? ", after its user" : ""}, and a log has a row for each item. ${advice(file, query)}`,
  );
}

interface XmlElement {
  readonly tagName: string;
  readonly children: readonly XmlElement[];
  getAttributeNames(): string[];
}

const XML_NAME = /^[\p{L}\p{N}_:.-]+$/u;
const ENTITIES = { lt: "'<'", gt: "'>'", quot: "chr(34)", apos: "chr(39)", amp: "'&'" };

export function checkNotMarkup(file: LocatedFile, text: string): void {
  if (/^\s*<(!doctype html|html)\b/i.test(text))
    throw new RecsmithError(`${file.label} is a web page, which is not read. If it is a download, fetch it again.`);
  if (!/^\s*<(\?xml\s|!--|!DOCTYPE\s|([\w:.-]+)(\s[^<>]*)?>\s*<\w.*(<\/|\/>))/s.test(text)) return;
  const query = recordsQuery(text);
  throw new RecsmithError(
    `${file.label} is XML, which is not read as it is. ${query ? advice(file, query) : "Export it as CSV or JSON."}`,
  );
}

/** A row for each of the repeated elements that have the most fields. It takes the first of each, as a product feed needs. */
function recordsQuery(text: string): string | undefined {
  const { DOMParser } = requirePackage<typeof import("linkedom")>("linkedom");
  const elements: XmlElement[] = [...new DOMParser().parseFromString(text, "text/xml").querySelectorAll("*")];
  const leavesOf = ({ children }: XmlElement) =>
    children.filter((child) => child.children.length === 0).map(({ tagName }) => tagName);
  const candidates = [...groupBy(elements, ({ tagName }) => tagName)].map(([tag, records]) => {
    const attributes = records.flatMap((record) => record.getAttributeNames());
    const leaves = records.flatMap((record) => [...new Set(leavesOf(record))]);
    return { tag, attributes, leaves, size: new Set([...attributes, ...leaves]).size * Math.log(records.length) };
  });
  const [best] = candidates.filter(({ tag, size }) => size > 0 && XML_NAME.test(tag)).sort((a, b) => b.size - a.size);
  if (!best) return undefined;

  const fields = (names: readonly string[], patternOf: (name: string) => string) =>
    [...new Set(names)]
      .filter((name) => XML_NAME.test(name))
      .map((name) => `regexp_extract(record, '${patternOf(name)}', 1) AS "${name.replace(/.*:/, "")}"`);
  const list = [
    ...fields(best.attributes, (name) => `^<[^>]*\\s${name}=["'']([^"'']*)`),
    ...fields(best.leaves, (name) => `<${name}(?:\\s[^>]*)?>(.*?)</${name}>`),
  ];
  const rest = best.leaves.length > 0 ? `(?:\\s[^>]*)?>.*?</${best.tag}>` : "\\s[^>]*>";
  const records = `SELECT unnest(regexp_extract_all(string_agg(line, ' '), '<${best.tag}${rest}')) AS record FROM lines`;
  const decoded = Object.entries(ENTITIES).reduce(
    (cell, [name, sign]) => `replace(${cell}, '&${name};', ${sign})`,
    "regexp_replace(COLUMNS(*), '<.\\[CDATA\\[|\\]\\]>', '', 'g')",
  );
  return `SELECT ${decoded} FROM (SELECT ${list.join(", ")} FROM (${records}))`;
}
