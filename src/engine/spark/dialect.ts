import type { Dialect } from "../../expr/dialect.ts";
import type { Kind } from "../../expr/tree.ts";

/** What the SQL here takes for granted. They are set for the session alone. */
export const SETTINGS = {
  "spark.sql.session.timeZone": "UTC",
  "spark.sql.ansi.enabled": "false",
  "spark.sql.caseSensitive": "false",
  "spark.sql.parser.escapedStringLiterals": "false",
  // It would put the cluster's own variables into users' text.
  "spark.sql.variable.substitute": "false",
  // With it, a row of CSV with too few cells may pass.
  "spark.sql.csv.parser.columnPruning.enabled": "false",
  "spark.sql.legacy.parquet.nanosAsLong": "true",
  "spark.sql.mapKeyDedupPolicy": "LAST_WIN",
  "spark.sql.optimizer.dynamicPartitionPruning.enabled": "false",
  // It refuses factors of over 1 GB, and passes smaller ones through the driver.
  "spark.connect.session.connectML.mlCache.memoryControl.enabled": "false",
  // Inferring them takes time exponential in a chain of aliases.
  "spark.sql.constraintPropagation.enabled": "false",
};

const TYPES: Readonly<Record<Kind, string>> = {
  id: "STRING",
  text: "STRING",
  number: "DOUBLE",
  integer: "BIGINT",
  time: "DOUBLE",
  boolean: "BOOLEAN",
  "id[]": "ARRAY<STRING>",
  "number[]": "ARRAY<DOUBLE>",
  "integer[]": "ARRAY<BIGINT>",
};

/** In Java, $ also matches before a last line break, and a dot matches fewer characters. */
const forJava = (pattern: string): string =>
  `(?d)${pattern.replace(/\\.|\[(?:\\.|[^\]\\])*\]|\$/gs, (part) => (part === "$" ? "\\z" : part))}`;

/** Works `value` out once for the row. Written inside a lambda, it would be worked out for every element. */
const having = (name: string, value: string, body: string): string =>
  `transform(array(${value}), ${name} -> ${body})[0]`;
const sumOf = (list: string): string => `aggregate(${list}, 0e0, (_0sum, _0term) -> _0sum + coalesce(_0term, 0e0))`;
const moment = (millis: string): string => `timestamp_millis(CAST(${millis} AS BIGINT))`;

let joinsMade = 0;

export const dialect: Dialect = {
  name: (name) => `\`${name.replaceAll("`", "``")}\``,
  text: (text) => `'${text.replace(/[\\']/g, "\\$&").replaceAll("\0", "\\u0000")}'`,
  pattern: (pattern) => dialect.text(forJava(pattern)),
  type: (kind) => TYPES[kind],
  // NaN is above every number.
  isFinite: (number) => `(abs(${number}) <= ${Number.MAX_VALUE.toExponential()})`,
  // Spark's gives a 64-bit integer. Any larger double is whole already.
  floor: (number) => `CASE WHEN abs(${number}) < 9e15 THEN floor(${number}) ELSE ${number} END`,
  matches: (text, pattern) => `regexp_like(${text}, ${pattern})`,
  replaceAll: (text, pattern, replacement) =>
    `regexp_replace(${text}, ${dialect.pattern(pattern)}, ${dialect.text(replacement)})`,
  // SQL has no function for it, but can call the ICU that Spark ships with.
  composed: (text) => `reflect('com.ibm.icu.text.Normalizer', 'compose', ${text}, false)`,
  millis: (text) => millisOf(`TRY_CAST(${text} AS TIMESTAMP)`),
  timestamp: moment,
  localMillis: (millis, zone) => millisOf(`from_utc_timestamp(${moment(millis)}, ${zone})`),
  fromHex: (digits) => `CAST(conv(${digits}, 16, 10) AS BIGINT)`,
  split: (text, separator) =>
    `split(${text}, regexp_replace(${separator}, ${dialect.text("(\\p{Punct})")}, ${dialect.text("\\\\$1")}), -1)`,
  parseList: (text) =>
    `CASE WHEN regexp_like(${text}, ${dialect.pattern("(?s)^\\s*\\[.*\\]\\s*$")}) THEN from_json(${text}, 'ARRAY<STRING>', map('allowSingleQuotes', 'false')) END`,
  list: (elements) => `array(${elements.join(", ")})`,
  length: (list) => `CAST(array_size(${list}) AS BIGINT)`,
  spellList(list) {
    const quoted = `'\\'' || regexp_replace(_0x, ${dialect.text("(['\\\\])")}, ${dialect.text("\\\\$1")}) || '\\''`;
    const needsQuotes = dialect.matches("_0x", dialect.pattern("^$|^\\s|\\s$|^(?i:null)$|[\\[\\]{}(),:='\"]"));
    const parts = `transform(CAST(${list} AS ARRAY<STRING>), _0x -> CASE WHEN ${needsQuotes} THEN ${quoted} ELSE _0x END)`;
    return `('[' || array_join(${parts}, ', ', 'NULL') || ']')`;
  },
  withoutNulls: (list) => `filter(${list}, _0x -> _0x IS NOT NULL)`,
  element: (list, position) => `try_element_at(${list}, ${position})`,
  mapList: (list, element, body) => `transform(${list}, ${element} -> ${body})`,
  dot: (a, b) => `CASE WHEN array_size(${a}) > 0 THEN ${sumOf(`zip_with(${a}, ${b}, (_0a, _0b) -> _0a * _0b)`)} END`,
  scale: (vector, factor) => having("_0factor", factor, `transform(${vector}, _0x -> _0x * _0factor)`),
  meanVector(vectors) {
    const values = "filter(transform(_0all, _0one -> get(_0one, _0place)), _0value -> _0value IS NOT NULL)";
    const mean = having("_0values", values, `${sumOf("_0values")} / array_size(_0values)`);
    const finite = `transform(transform(get(_0all, 0), (_0x, _0place) -> ${mean}), _0x -> CASE WHEN ${dialect.isFinite("_0x")} THEN _0x END)`;
    return having("_0all", `filter(${vectors}, _0one -> array_size(_0one) > 0)`, finite);
  },
  tally(places, weights, size, ofCount) {
    const count = `array_size(filter(${places}, _0other -> _0other = _0place))`;
    const weight = `try_element_at(${weights}, CAST(nullif(array_position(${places}, CAST(_0place AS BIGINT)), 0) AS INT))`;
    return `CASE WHEN ${places} IS NOT NULL THEN transform(array_repeat(0, CAST(${size} AS INT)), (_0x, _0place) -> coalesce(${weight} * (${ofCount(count)}), 0e0)) END`;
  },
  explode: (list, element, position) => `posexplode(${list}) AS (${position}, ${element})`,
  collect: (element, position) =>
    `transform(array_sort(collect_list(struct(${position}, ${element} AS _0x))), _0pair -> _0pair._0x)`,
  // Spark's own as-of join compares every pair. Sorted among the starts, each row has its own as the greatest so far.
  joinAsOf(left, right, key, at) {
    const start = `_0start${joinsMade++}`;
    const both = `SELECT struct(l.*) AS own, ${key} AS key, ${at} AS at, NULL AS start FROM ${left} AS l UNION ALL SELECT NULL, key, start, start FROM ${right}`;
    const found = `SELECT own, max(start) OVER (PARTITION BY key ORDER BY at NULLS FIRST) AS start FROM (${both})`;
    return `(SELECT own.*, start AS ${start} FROM (${found}) WHERE own IS NOT NULL) AS l LEFT JOIN ${right} AS r ON ${key} = r.key AND l.${start} = r.start`;
  },
  gathered: (query, key) => `${query} DISTRIBUTE BY ${key}`,
  exactSum: (integer) => `CAST(sum(CAST(${integer} AS DECIMAL(28, 0))) AS DOUBLE)`,
  quantile(number, level, levels) {
    const between = `percentile(${number}, array(${levels.map((each) => each.toExponential())}))[${levels.indexOf(level)}]`;
    return { between, nearest: `percentile_disc(${level.toExponential()}) WITHIN GROUP (ORDER BY ${number})` };
  },
};

export const millisOf = (timestamp: string): string => `CAST(unix_millis(${timestamp}) AS DOUBLE)`;
