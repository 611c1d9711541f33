// Arithmetic on lists. DuckDB's own list_dot_product fails the whole query over one null or one short vector.

import type { Dialect } from "../../expr/dialect.ts";

/** Works `value` out once for the row. Written inside a lambda, it would be worked out for every element. */
const having = (name: string, value: string, body: string): string =>
  `list_transform([${value}], lambda ${name}: ${body})[1]`;

export const vectorDialect: Pick<Dialect, "dot" | "scale" | "meanVector" | "tally"> = {
  dot: (a, b) => `list_sum(list_transform(list_zip(${a}, ${b}), lambda _0pair: coalesce(_0pair[1] * _0pair[2], 0)))`,
  scale: (vector, factor) => having("_0factor", factor, `list_transform(${vector}, lambda _0x: _0x * _0factor)`),
  meanVector(vectors) {
    const mean = "list_avg(list_transform(_0all, lambda _0one: _0one[_0place]))";
    const means = `list_transform(_0all[1], lambda _0x, _0place: ${mean})`;
    const finite = `list_transform(${means}, lambda _0x: CASE WHEN isfinite(_0x) THEN _0x END)`;
    return having("_0all", `list_filter(${vectors}, lambda _0one: len(_0one) > 0)`, finite);
  },
  // Each distinct place brings the zeros before it, so the time goes by the text's length and not by `size` times that.
  tally(places, weights, size, ofCount) {
    const count = "len(list_filter(_0text.places, lambda _0other: _0other = _0place))";
    const value = `_0text.weights[list_position(_0text.places, _0place)] * (${ofCount(count)})`;
    const zeros = "list_resize([]::DOUBLE[], _0place - coalesce(_0sorted[_0turn - 1], -1) - 1, 0)";
    const pieces = `list_transform(_0sorted, lambda _0place, _0turn: list_append(${zeros}, ${value}))`;
    const filled = having("_0sorted", "list_sort(list_distinct(_0text.places))", `flatten(${pieces})`);
    const padded = `CASE WHEN _0text.places IS NOT NULL THEN list_resize(${filled}, ${size}, 0) END`;
    return having("_0text", `{ places: ${places}, weights: ${weights} }`, padded);
  },
};
