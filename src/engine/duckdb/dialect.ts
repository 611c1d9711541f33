import type { Dialect } from "../../expr/dialect.ts";
import type { Kind } from "../../expr/tree.ts";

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
  type: (kind) => TYPES[kind],
  isFinite: (number) => `isfinite(${number})`,
  matches: (text, pattern) => `regexp_matches(${text}, ${pattern})`,
  millis: (text) => millisOf(`TRY_CAST(${text} AS TIMESTAMP)`),
  timestamp: (millis) => `epoch_ms(CAST(${millis} AS BIGINT))`,
  localMillis: (millis, zone) => millisOf(`timezone(${zone}, make_timestamptz(CAST(${millis} AS BIGINT) * 1000))`),
  fromHex: (digits) => `CAST('0x' || ${digits} AS BIGINT)`,
  split: (text, separator) => `string_split(${text}, ${separator})`,
  parseList: (text) => `CASE WHEN json_valid(${text}) THEN from_json(${text}, '["VARCHAR"]') END`,
  list: (elements) => `[${elements.join(", ")}]`,
  withoutNulls: (list) => `list_filter(${list}, lambda element: element IS NOT NULL)`,
  element: (list, position) => `list_extract(${list}, ${position})`,
  mapList: (list, element, body) => `list_transform(${list}, lambda ${element}: ${body})`,
  explode: (list, element, position) => `unnest(${list}) AS ${element}, generate_subscripts(${list}, 1) AS ${position}`,
  collect: (element, position) => `list(${element} ORDER BY ${position})`,
  joinAsOf: (left, right, key, at) =>
    `${left} AS l ASOF LEFT JOIN ${right} AS r ON ${key} = r.key AND ${at} >= r.start`,
  exactSum: (integer) => `CAST(sum(${integer}) AS DOUBLE)`,
  quantiles: (number, levels) =>
    `quantile_cont(${number}, [${levels.map((level) => level.toExponential()).join(", ")}])`,
};

/** Rounds down, also before 1970, where `epoch_ms` would round up. */
export function millisOf(timestamp: string): string {
  return `floor(epoch_us(${timestamp}) / 1000)`;
}
