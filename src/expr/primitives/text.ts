// Patterns are the product's own, and keep to what RE2, Java and JavaScript read alike.

import { hash } from "node:crypto";
import type { Scalar } from "../tree.ts";
import type { Primitive } from "./primitive.ts";

const SPACES = " \t\u00a0";
const PADDING = new RegExp(`^[${SPACES}]+|(?<![${SPACES}])[${SPACES}]+$`, "g");
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$/;
const MOMENT = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d+))?Z?)?)?$/;

function parseMoment(text: string): number | null {
  const [, year, month, day, hour = "0", minute = "00", second = "00", fraction = ""] = MOMENT.exec(text) ?? [];
  const date = `${year}-${month}-${day}`;
  // Date.parse takes 30 February for a day in March.
  if (new Date(date).getUTCDate() !== Number(day)) return null;
  const time = Date.parse(
    `${date}T${hour.padStart(2, "0")}:${minute}:${second}.${fraction.padEnd(3, "0").slice(0, 3)}Z`,
  );
  return Number.isNaN(time) ? null : time;
}

export const text: Record<string, Primitive> = {
  lastCodePoint: {
    sql: ([a]) => `CAST(ascii(substr(${a}, -1)) AS BIGINT)`,
    js: () => (a: string) => {
      const pair = a.codePointAt(a.length - 2) ?? 0;
      return pair > 0xffff ? pair : (a.codePointAt(a.length - 1) ?? 0);
    },
  },
  concat: { sql: ([a, b]) => `(${a} || ${b})`, js: () => (a: string, b: string) => a + b },
  trim: {
    sql: ([a], _, dialect) => `TRIM(BOTH ${dialect.text(SPACES)} FROM ${a})`,
    js: () => (a: string) => a.replace(PADDING, ""),
  },
  replace: {
    sql: ([a], { param }, dialect) => `replace(${a}, ${(param as string[]).map(dialect.text).join(", ")})`,
    js({ param }) {
      const [from, to] = param as string[];
      return (a: string) => (a.includes(from) ? a.split(from).join(to) : a);
    },
  },
  // 13 hex digits are 52 bits, which a double holds exactly.
  hash: {
    sql: ([a], _, dialect) => dialect.fromHex(`substr(md5(${a}), 1, 13)`),
    js: () => (a: string) => Number.parseInt(hash("md5", a).slice(0, 13), 16),
  },
  /** The first 6 hex digits of the MD5 of the parts, each after a bar. Stored fingerprints depend on it. */
  digest: {
    sql(parts, _, dialect) {
      const spelled = parts.map((part) => ` || '|' || coalesce(CAST(${part} AS ${dialect.type("text")}), '')`);
      return dialect.fromHex(`substr(md5(''${spelled.join("")}), 1, 6)`);
    },
    js:
      () =>
      (...parts: Scalar[]) =>
        Number.parseInt(hash("md5", ["", ...parts].join("|")).slice(0, 6), 16),
    takesNull: true,
  },
  matches: {
    sql: ([a], { param }, dialect) => dialect.matches(a, dialect.pattern(param as string)),
    js({ param }) {
      const pattern = new RegExp(param as string, "u");
      return (a: string) => pattern.test(a);
    },
  },
  extract: {
    sql: ([a], { param }, dialect) => `regexp_extract(${a}, ${dialect.pattern(param as string)}, 1)`,
    js({ param }) {
      const pattern = new RegExp(param as string, "u");
      return (a: string) => pattern.exec(a)?.[1] ?? "";
    },
  },
  spell: {
    sql: ([a], _, dialect) => `CAST(${a} AS ${dialect.type("text")})`,
    js: () => String,
  },
  parseNumber: {
    sql: ([a], _, dialect) =>
      `CASE WHEN ${dialect.matches(a, dialect.pattern(DECIMAL.source))} THEN TRY_CAST(${a} AS DOUBLE) END`,
    js: () => (a: string) => (DECIMAL.test(a) ? Number(a) : null),
  },
  parseMoment: {
    sql: ([a], _, dialect) =>
      `CASE WHEN ${dialect.matches(a, dialect.pattern(MOMENT.source))} THEN ${dialect.millis(a)} END`,
    js: () => parseMoment,
  },
};
