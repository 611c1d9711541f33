// A plan as calls of the public operators. The same recipe becomes the plan that runs and the TypeScript that is shown.

import { mapValues } from "../../base/grouping.ts";
import type { Expr, Schema } from "../../expr/tree.ts";
import type { Definition } from "../fit/fit.ts";
import * as exported from "../operators/index.ts";
import { definition, features, type Plan } from "../plan.ts";

const operators = { ...exported };
type Operator = Exclude<keyof typeof operators, "stats">;

export type Term =
  | string
  | number
  | boolean
  | readonly Term[]
  | { readonly input: string }
  | { readonly call: Operator; readonly args: readonly Term[] }
  | { readonly options: Readonly<Record<string, Term>> };

export const input = (name: string): Term => ({ input: name });
export const call = (operator: Operator, ...args: Term[]): Term => ({ call: operator, args });
export const options = (given: Readonly<Record<string, Term | undefined>>): Term => ({
  options: Object.fromEntries(Object.entries(given).filter((entry): entry is [string, Term] => entry[1] !== undefined)),
});

interface Recipe {
  /** The columns that the outputs may read. */
  readonly schema: Schema;
  readonly joins: readonly { name: string; columns: Schema; on: string; key: string }[];
  readonly outputs: Readonly<Record<string, Term>>;
}

interface Reading<Result> {
  constant(value: string | number | boolean): Result;
  input(name: string): Result;
  list(parts: Result[]): Result;
  call(operator: Operator, args: Result[]): Result;
  options(given: Record<string, Result>): Result;
}

function read<Result>(term: Term, as: Reading<Result>): Result {
  const inner = (part: Term) => read(part, as);
  if (typeof term !== "object") return as.constant(term);
  if ("input" in term) return as.input(term.input);
  if ("call" in term) return as.call(term.call, term.args.map(inner));
  return "options" in term ? as.options(mapValues(term.options, inner)) : as.list(term.map(inner));
}

const propertyName = (name: string): string => (/^[a-z_]\w*$/i.test(name) ? name : JSON.stringify(name));

/** The plan, and a config file that defines it. Both have only the inputs that are read. */
export function cook({ schema, joins, outputs }: Recipe): { plan: Definition; source: string } {
  const used = new Set<string>();
  const imports = new Set(["defineConfig", "features"]);
  const properties = (given: Record<string, string>) =>
    Object.entries(given).map(([name, text]) => `${propertyName(name)}: ${text}`);
  const asSource: Reading<string> = {
    constant: (value) => JSON.stringify(value),
    input(name) {
      used.add(name);
      return propertyName(name) === name ? `c.${name}` : `c[${propertyName(name)}]`;
    },
    list: (parts) => `[${parts.join(", ")}]`,
    call(operator, args) {
      imports.add(operator);
      return `${operator}(${args.join(", ")})`;
    },
    options: (given) => `{ ${properties(given).join(", ")} }`,
  };
  const derived = properties(mapValues(outputs, (term) => read(term, asSource)));
  const inputs = Object.fromEntries(
    Object.entries(schema).filter(([name]) => used.has(name) || joins.some(({ on }) => on === name)),
  );
  const joining = joins.map(({ name, columns, on, key }) => [name, columns, { on, key, asOf: false }] as const);
  const joinCalls = joining.map((args) => `.join(${args.map((arg) => JSON.stringify(arg)).join(", ")})`).join("");
  const indented = (lines: readonly string[]) => lines.map((line) => `    ${line},\n`).join("");
  const source = `import { ${[...imports].sort().join(", ")} } from "recsmith";

export default defineConfig({
  features: features({
${indented(properties(mapValues(inputs, (kind) => `"${kind}"`)))}  })${joinCalls}.derive((c) => ({
${indented(derived)}  })),
});
`;

  const joined = joining.reduce<Plan>(
    (sofar, [name, columns, how]) => sofar.join(name, columns, how as never),
    features(inputs),
  );
  const plan = joined.derive((columns) => {
    const asValue: Reading<unknown> = {
      constant: (value) => value,
      input: (name) => columns[name],
      list: (parts) => parts,
      call: (operator, args) => Reflect.apply(operators[operator], undefined, args),
      options: (given) => given,
    };
    return mapValues(outputs, (term) => read(term, asValue) as Expr);
  });
  return { plan: plan[definition], source };
}
