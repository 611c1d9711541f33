// How often each node has to be worked out. What depends on one text alone, such as a user's count or an item's hash, is
// worked out once for each distinct text, and gathered by its code. Text that is made of several things, such as a
// cross, is made once for each combination of their codes. Only the rest is worked out for each row.

import { numbering } from "../../base/grouping.ts";
import { nodesOf, rowArgs } from "../rewrite.ts";
import { type Expr, isList, isTextual } from "../tree.ts";

/** The distinct values of one node, or the distinct combinations of several domains' codes. */
export interface Domain {
  readonly source?: Expr;
  readonly parts: readonly Domain[];
  /** There if the source has so few values that each is its own code. Null's is the last. */
  readonly size?: number;
  /** What its nodes read of others, and those of its nodes that others read. */
  readonly inputs: Set<Expr>;
  readonly outputs: Set<Expr>;
  /** Whether its codes must keep their meaning from the first chunk to the last. */
  isLasting: boolean;
}

export const isTextColumn = ({ op, kind }: Expr): boolean => op === "column" && isTextual(kind);

const MOST_IN_RANGE = 20;

/** The number of codes of a node that is always a small whole number or null, as a row's fold is. */
export function smallRangeOf({ op, args }: Expr): number | undefined {
  if (op === "finite" || op === "cast") return smallRangeOf(args[0]);
  if (op !== "modulo" || args[0].kind !== "integer" || args[1].op !== "literal") return undefined;
  const count = args[1].param as number;
  return Number.isInteger(count) && count > 0 && count <= MOST_IN_RANGE ? count + 1 : undefined;
}

/** A domain of keys by a small range. A combination's code is then arithmetic, and needs no search. */
export const isGrid = ({ parts }: Domain): boolean => parts.length === 2 && !parts[0].size && Boolean(parts[1].size);

export class Domains {
  /** The nodes that are worked out for each row and that something besides a loop reads. */
  readonly byRow = new Set<Expr>();
  readonly #homes = new Map<Expr, Domain>();
  readonly #made = new Map<Expr | string, Domain>();
  readonly #numberOf = numbering<Domain>();

  constructor(roots: readonly Expr[], keys: readonly Expr[]) {
    for (const expr of nodesOf([...roots, ...keys], rowArgs)) {
      const home = this.#choose(expr);
      if (home) this.#homes.set(expr, home);
      for (const arg of rowArgs(expr)) {
        if (arg.op === "literal" || this.homeOf(arg) === home) continue;
        home?.inputs.add(arg);
        this.#expose(arg);
      }
    }
    for (const root of [...roots, ...keys]) this.#expose(root);
    for (const key of keys) this.#keep(this.distinct(key));
  }

  /** Undefined for a node that is worked out for each row. */
  homeOf(expr: Expr): Domain | undefined {
    return this.#homes.get(expr);
  }

  /** The domain that has one code for each value of the node. Only a strict cross may have several for null. */
  distinct(expr: Expr): Domain {
    const home = this.homeOf(expr);
    if (home && expr.op === "cross") return home;
    const isRespelt = home && ["cast", "spell"].includes(expr.op) && this.#isDistinct(home, expr.args[0]);
    return isRespelt ? home : this.#valuesOf(expr);
  }

  #isDistinct(domain: Domain, expr: Expr): boolean {
    return domain.source === expr || (this.homeOf(expr) === domain && this.distinct(expr) === domain);
  }

  #choose(expr: Expr): Domain | undefined {
    if (isTextColumn(expr)) return this.#valuesOf(expr);
    const args = rowArgs(expr).filter(({ op }) => op !== "literal");
    // A vector for each distinct text could take far more memory than the texts do.
    if (args.length === 0 || expr.kind === "number[]") return undefined;
    if (expr.op === "cross") return this.#combinationsOf(args.map((arg) => this.distinct(arg)));
    const homes = [
      ...new Set(args.map((arg) => this.homeOf(arg) ?? (smallRangeOf(arg) ? this.#valuesOf(arg) : undefined))),
    ];
    if (homes.length === 1 && homes[0]) return homes[0];
    const grid = expr.op === "when" ? this.#gridOf(homes) : undefined;
    if (grid) return grid;
    const isCostly = isTextual(expr.kind) || expr.op === "firstRow";
    if (!isCostly || args.some((arg) => isList(arg.kind) && !this.homeOf(arg))) return undefined;
    const parts = [...new Set(args.map((arg) => this.homeOf(arg) ?? this.#valuesOf(arg)))];
    return parts.length === 1 ? parts[0] : this.#combinationsOf(parts);
  }

  /** A choice by fold among a key's values would branch at random on every row. So it is made once for each key and fold. */
  #gridOf(homes: readonly (Domain | undefined)[]): Domain | undefined {
    const parts = [
      ...new Set(homes.flatMap<Domain | undefined>((home) => (home && isGrid(home) ? home.parts : [home]))),
    ];
    const keys = parts.find((part) => !part?.size);
    const range = parts.find((part) => part?.size);
    return parts.length === 2 && keys && range ? this.#combinationsOf([keys, range]) : undefined;
  }

  #valuesOf(source: Expr): Domain {
    this.#expose(source);
    return this.#domain(source, { source, parts: [], size: smallRangeOf(source) });
  }

  #combinationsOf(parts: readonly Domain[]): Domain {
    return this.#domain(parts.map(this.#numberOf).join(), { parts });
  }

  #domain(name: Expr | string, of: Pick<Domain, "source" | "parts" | "size">): Domain {
    const domain = this.#made.get(name) ?? { ...of, inputs: new Set(), outputs: new Set(), isLasting: false };
    this.#made.set(name, domain);
    return domain;
  }

  #expose(expr: Expr): void {
    (this.homeOf(expr)?.outputs ?? this.byRow).add(expr);
  }

  #keep(domain: Domain): void {
    domain.isLasting = true;
    for (const part of domain.parts) this.#keep(part);
  }

  /** The columns of text whose codes must last. */
  get lastingColumns(): string[] {
    return [...this.#made.values()].flatMap(({ source, isLasting }) =>
      isLasting && source && isTextColumn(source) ? [source.param as string] : [],
    );
  }
}
