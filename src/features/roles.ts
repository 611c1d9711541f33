// Which of a plan's inputs are the user, the item and so on. A plan does not say, so they go by their usual names.

import { mapValues } from "../base/grouping.ts";
import { EventSchema } from "../dataset/event-schema.ts";
import { usualNames } from "../dataset/role-names.ts";
import type { Role } from "../dataset/roles.ts";
import type { Exprs } from "../expr/rewrite.ts";
import { isTextual, type Schema } from "../expr/tree.ts";
import { type ColumnRef, plainName } from "../io/input-files.ts";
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

export function eventSchemaOf({
  settings,
  exprs,
}: {
  readonly settings: Inputs & { readonly id?: string };
  readonly exprs: Exprs;
}): EventSchema {
  const roles = mapValues(inputsByRole(settings, exprs), (input) => `${settings.columns[input] ?? input}`);
  return new EventSchema(roles, settings);
}
