// Telling the training table from others, in any row order and from any file format, without hashing every cell.
//
// Every row adds a cheap digest: its numbers, and each text's last character. Some thousands of rows,
// chosen by that digest, also add an MD5 of their whole text. In a small table all do. The sums are of integers, and so
// the same on every executor. Saved plans hold them, so any change here is a change of format.

import { add, floor, modulo, multiply } from "../../expr/arithmetic.ts";
import { coalesce, equal, noLessThan, noMoreThan, when } from "../../expr/conditions.ts";
import { SCRAMBLE_RANGE } from "../../expr/primitives/numbers.ts";
import { lastCodePoint } from "../../expr/text.ts";
import type { Expr, Numeric, Textual } from "../../expr/tree.ts";
import { columnsOf, inHalves, isList, isTextual, literal, node, retyped } from "../../expr/tree.ts";
import type { Relation } from "../execute/relation.ts";
import { totals } from "../execute/relation.ts";

const HASHED_ROWS = 20_000;

/** One fingerprint for each set of columns. */
export async function fingerprints(
  relation: Relation,
  rows: number,
  sets: readonly (readonly string[])[],
): Promise<string[]> {
  const columns = columnsOf(relation.schema);
  const cellsOf = (set: readonly string[]) => set.toSorted().map((name) => cellOf(columns[name]));
  const digests = sets.map((set) => {
    const terms = cellsOf(set).map(({ digest }, order) =>
      residue(multiply(coalesce(digest, -1), 7919 ** (order % 3) + order)),
    );
    const row = residue(inHalves<Numeric>([literal(0, "number"), ...terms], add));
    return residue(multiply(row, row));
  });
  const sums = sets.flatMap((set, place) => {
    const isHashed = equal(modulo(digests[place], Math.ceil(rows / HASHED_ROWS)), 0);
    const hash = when(
      isHashed,
      node(
        "digest",
        "integer",
        cellsOf(set).map(({ part }) => part),
      ),
    );
    return [
      [`cheap${place}`, ["sum", retyped(digests[place], "integer")]],
      [`hashed${place}`, ["sum", hash]],
    ];
  });
  const found = await totals(relation, Object.fromEntries(sums));
  return sets.map((_, place) => `${found[`cheap${place}`]}-${found[`hashed${place}`]}`);
}

/** Products of two residues are exact in a double. */
const residue = (whole: Numeric): Expr<"number"> => modulo(whole, SCRAMBLE_RANGE);

/** A cell as it is hashed, and as a whole number. Engines spell doubles differently, so those are taken to 1/1024 as integers. */
function cellOf(cell: Expr): { part: Expr; digest: Numeric } {
  if (isTextual(cell.kind)) return { part: cell, digest: lastCodePoint(cell as Textual) };
  if (isList(cell.kind)) return { part: node("spellList", "text", [cell]), digest: literal(1, "integer") };
  const scaled = () => floor(noMoreThan(noLessThan(multiply(cell as Numeric, 1024), -9e15), 9e15));
  const whole = retyped(cell.kind === "number" ? scaled() : cell, "integer");
  return { part: whole, digest: residue(whole) };
}
