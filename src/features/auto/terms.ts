// The columns that automatic features may read, as a recipe names them.

import type { Role } from "../../dataset/roles.ts";
import { type ClassifiedColumn, isBarred } from "./classify.ts";
import { attentionTerm, type PositionBias } from "./position-bias.ts";
import { call, constant, input, type Term } from "./recipe.ts";

export class Terms {
  readonly columns: readonly ClassifiedColumn[];
  /** The attention that a row's position gets, if that was measured. */
  readonly attention?: Term;

  constructor(columns: readonly ClassifiedColumn[], positionBias: PositionBias) {
    this.columns = columns.filter((column) => !isBarred(column));
    const position = this.role("position");
    if (position && positionBias.length > 0)
      this.attention = constant("attention", attentionTerm(positionBias, position));
  }

  key(names: readonly string[]): Term {
    const parts = names.map((name) =>
      this.columns.find((column) => column.name === name)?.kind === "number"
        ? call("asInteger", input(name))
        : input(name),
    );
    return parts.length > 1 ? call("cross", ...parts) : parts[0];
  }

  columnOf(role: Role): ClassifiedColumn | undefined {
    return this.columns.find((column) => column.role === role);
  }

  role(role: Role): Term | undefined {
    const column = this.columnOf(role);
    return column && input(column.name);
  }
}
