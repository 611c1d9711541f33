import type { Dialect } from "../../expr/dialect.ts";
import type { Kind } from "../../expr/tree.ts";
import { vectorDialect } from "./lists.ts";

const TYPES: Readonly<Record<Kind, string>> = {
  id: "VARCHAR",
  text: "VARCHAR",
  number: "DOUBLE",
  integer: "BIGINT",
  time: "DOUBLE",
  boolean: "BOOLEAN",
  "id[]": "VARCHAR[]",
  "number[]": "DOUBLE[]",
  "integer[]": "BIGINT[]",
};

export const dialect: Dialect = {
  name: (name) => `"${name.replaceAll('"', '""')}"`,
  text(text) {
    // A NUL inside a literal would end the statement early.
    const parts = text.split("\0").map((part) => `'${part.replaceAll("'", "''")}'`);
    return parts.length === 1 ? parts[0] : `(${parts.join(" || chr(0) || ")})`;
  },
  pattern: (pattern) => dialect.text(pattern),
  floor: (number) => `floor(${number})`,
  type: (kind) => TYPES[kind],
  isFinite: (number) => `isfinite(${number})`,
  matches: (text, pattern) => `regexp_matches(${text}, ${pattern})`,
  replaceAll: (text, pattern, replacement) =>
    `regexp_replace(${text}, ${dialect.text(pattern)}, ${dialect.text(replacement.replaceAll("$", "\\"))}, 'g')`,
  composed: (text) => `nfc_normalize(${text})`,
  millis: (text) => millisOf(`TRY_CAST(${text} AS TIMESTAMP)`),
  timestamp: (millis) => `epoch_ms(CAST(${millis} AS BIGINT))`,
  localMillis: (millis, zone) => millisOf(`timezone(${zone}, make_timestamptz(CAST(${millis} AS BIGINT) * 1000))`),
  fromHex: (digits) => `CAST('0x' || ${digits} AS BIGINT)`,
  split: (text, separator) => `string_split(${text}, ${separator})`,
  parseList: (text) => `CASE WHEN json_valid(${text}) THEN from_json(${text}, '["VARCHAR"]') END`,
  list: (elements) => `[${elements.join(", ")}]`,
  length: (list) => `len(${list})`,
  spellList: (list) => `CAST(${list} AS VARCHAR)`,
  withoutNulls: (list) => `list_filter(${list}, lambda element: element IS NOT NULL)`,
  element: (list, position) => `list_extract(${list}, ${position})`,
  mapList: (list, element, body) => `list_transform(${list}, lambda ${element}: ${body})`,
  ...vectorDialect,
  explode: (list, element, position) => `unnest(${list}) AS ${element}, generate_subscripts(${list}, 1) AS ${position}`,
  collect: (element, position) => `list(${element} ORDER BY ${position})`,
  joinAsOf: (left, right, key, at) =>
    `${left} AS l ASOF LEFT JOIN ${right} AS r ON ${key} = r.key AND ${at} >= r.start`,
  gathered: (query) => query,
  exactSum: (integer) => `CAST(sum(${integer}) AS DOUBLE)`,
  quantile(number, level, levels) {
    const of = (name: string) =>
      `${name}(${number}, [${levels.map((each) => each.toExponential())}])[${levels.indexOf(level) + 1}]`;
    return { between: of("quantile_cont"), nearest: of("quantile_disc") };
  },
};

/** Rounds down, also before 1970, where `epoch_ms` would round up. */
export function millisOf(timestamp: string): string {
  return `floor(epoch_us(${timestamp}) / 1000)`;
}
