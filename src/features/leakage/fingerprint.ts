// Telling the training table from others, in any row order and from any file format, without hashing every cell.
//
// Every row adds a cheap digest: its numbers, and each text's last character. Some thousands of rows,
// chosen by that digest, also add an MD5 of their whole text. In a small table all do. The sums are of integers, and so
// the same on every executor. Saved plans hold them, so any change here is a change of format.

import { add, divide, floor, modulo, multiply } from "../../expr/arithmetic.ts";
import { coalesce, equal, noLessThan, noMoreThan, or, when } from "../../expr/conditions.ts";
import { SCRAMBLE_RANGE } from "../../expr/primitives/numbers.ts";
import { concat, hashText, lastCodePoint, spell } from "../../expr/text.ts";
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
  const isHashed = digests.map((digest) => equal(modulo(digest, Math.ceil(rows / HASHED_ROWS)), 0));
  const hashes = sets.map((set, place) => {
    const text = inHalves([literal("", "text"), ...cellsOf(set).map((cell) => coalesce(cell.text, ""))], (a, b) =>
      concat(a, "|", b),
    );
    // The first 6 of its 13 hex digits.
    return when(isHashed[place], floor(divide(hashText(text), 16 ** 7)));
  });
  const sumsOf = (of: Relation, values: readonly Numeric[]) =>
    totals(
      of,
      Object.fromEntries(values.map((value, place) => [`sum${place}`, ["sum", retyped(value, "integer")] as const])),
    );
  const cheap = await sumsOf(relation, digests);
  const hashed = await sumsOf(relation.where(or(literal(false, "boolean"), ...isHashed)), hashes);
  return sets.map((_, place) => `${cheap[`sum${place}`]}-${hashed[`sum${place}`]}`);
}

/** Products of two residues are exact in a double. */
const residue = (whole: Numeric): Expr<"number"> => modulo(whole, SCRAMBLE_RANGE);

/** A cell as text and as a whole number. Engines spell doubles differently, so those are taken to 1/1024 as integers. */
function cellOf(cell: Expr): { text: Textual; digest: Numeric } {
  if (isTextual(cell.kind)) return { text: cell as Textual, digest: lastCodePoint(cell as Textual) };
  if (isList(cell.kind)) return { text: node("spellList", "text", [cell]), digest: literal(1, "integer") };
  const scaled = () => floor(noMoreThan(noLessThan(multiply(cell as Numeric, 1024), -9e15), 9e15));
  const whole = retyped(cell.kind === "number" ? scaled() : cell, "integer");
  return { text: spell(whole), digest: residue(whole) };
}
