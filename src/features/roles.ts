// Which of a plan's inputs are the user, the item and so on. A plan does not say, so they go by their usual names.

import { mapValues } from "../base/grouping.ts";
import { Form } from "../data/form.ts";
import type { ColumnRef } from "../data/read/sheets.ts";
import { plainName } from "../data/read/sheets.ts";
import type { Role } from "../data/roles.ts";
import { usualNames } from "../data/roles.ts";
import type { Exprs } from "../expr/rewrite.ts";
import type { Schema } from "../expr/tree.ts";
import { isTextual } from "../expr/tree.ts";
import { timeInput } from "./inputs.ts";

interface Inputs {
  readonly inputs: Schema;
  readonly columns: Readonly<Record<string, ColumnRef>>;
}

/** By role, the input. */
export function inputsByRole({ inputs, columns }: Inputs, exprs: Exprs): { readonly [R in Role]?: string } {
  const isNamed = (input: string, usual: string) =>
    [input, `${columns[input] ?? input}`].map(plainName).includes(usual);
  const inputFor = (role: Role) =>
    role === "time"
      ? timeInput(inputs, exprs)
      : usualNames(role).flatMap((usual) =>
          Object.keys(inputs).filter(
            (input) => isNamed(input, usual) && (isTextual(inputs[input]) || inputs[input] === "integer"),
          ),
        )[0];
  const found = (["user", "item", "time", "event", "session"] as const).map((role) => [role, inputFor(role)]);
  return Object.fromEntries(found.filter(([, input]) => input !== undefined));
}

export function formOf({
  settings,
  exprs,
}: {
  readonly settings: Inputs & { readonly id?: string };
  readonly exprs: Exprs;
}): Form {
  const roles = mapValues(inputsByRole(settings, exprs), (input) => `${settings.columns[input] ?? input}`);
  return new Form(roles, settings);
}
