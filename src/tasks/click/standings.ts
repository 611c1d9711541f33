// Each number's standing within its list. A plan sees one row at a time, so these are added to its outputs here.

import { rowsByCode } from "../../base/grouping.ts";
import { countAtMost } from "../../base/sorted.ts";
import type { Inputs } from "../../models/ranking/examples.ts";

/** `rank` and `gap` compare an output with those of the list's other rows. `length` is the number of rows. */
export type Standing = { readonly as: "rank" | "gap"; readonly of: string } | { readonly as: "length" };

interface Named {
  readonly name: string;
  readonly standing?: Standing;
}

/** From a list's known values in ascending order, which no order of its rows can change, to a function of one of them. */
const MEASURES = {
  /** The share of the list that is lower, where equals count half. */
  rank: (sorted: Float32Array) => (value: number) =>
    (sorted.indexOf(value) + countAtMost(sorted, value)) / (2 * sorted.length),
  /** From the list's mean, in standard deviations. */
  gap(sorted: Float32Array) {
    const mean = sorted.reduce((sum, value) => sum + value, 0) / sorted.length;
    const deviation = Math.sqrt(sorted.reduce((sum, value) => sum + (value - mean) ** 2, 0) / sorted.length);
    return (value: number) => (sorted[0] === sorted[sorted.length - 1] ? 0 : (value - mean) / deviation);
  },
};

/** The standings that tell these rows apart: of the numbers that differ within some list, and the lists' lengths. */
export function standingsFor(
  fields: readonly (Named & { readonly type: string })[],
  { columns }: Inputs,
  codes: Int32Array,
): Required<Named>[] {
  const lists = rowsByCode(codes);
  const differs = (values: Float32Array) =>
    lists.some((list) => list.some((row) => !Object.is(values[row], values[list[0]])));
  const compared = fields.filter(({ type }, place) => type === "number" && differs(columns[place].values));
  return [
    ...compared.flatMap(({ name }) =>
      (["rank", "gap"] as const).map((as) => ({ name: `${name} (${as} in its list)`, standing: { as, of: name } })),
    ),
    { name: "(length of the list)", standing: { as: "length" } },
  ];
}

/** `inputs` have a column for each field that is no standing. Those fields come first. */
export function withStandings(inputs: Inputs, fields: readonly Named[], codes: Int32Array): Inputs {
  const lists = rowsByCode(codes);
  const room = new Float32Array(lists.reduce((most, { length }) => Math.max(most, length), 0));
  function valuesOf(standing: Standing): Float32Array {
    if (standing.as === "length") return Float32Array.from(codes, (code) => lists[code].length);
    const { values } = inputs.columns[fields.findIndex(({ name }) => name === standing.of)];
    const standings = new Float32Array(inputs.length).fill(Number.NaN);
    for (const list of lists) {
      let known = 0;
      for (const row of list) if (!Number.isNaN(values[row])) room[known++] = values[row];
      const measure = MEASURES[standing.as](room.subarray(0, known).sort());
      for (const row of list) if (!Number.isNaN(values[row])) standings[row] = measure(values[row]);
    }
    return standings;
  }
  const added = fields.flatMap(({ standing }) => (standing ? { values: valuesOf(standing) } : []));
  return { length: inputs.length, columns: [...inputs.columns, ...added] };
}
