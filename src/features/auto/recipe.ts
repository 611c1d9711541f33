// A plan as calls of the public operators. The same recipe becomes the plan that runs and the TypeScript that is shown.

import { mapValues } from "../../base/grouping.ts";
import { madeOnce } from "../../base/lazy.ts";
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
  | { readonly options: Readonly<Record<string, Term>>; readonly base?: Term }
  | { readonly constant: string; readonly term: Term };

/** An output. */
export type Named = readonly [name: string, term: Term];

export const input = (name: string): Term => ({ input: name });
export const call = (operator: Operator, ...args: Term[]): Term => ({ call: operator, args });
/** With a `base`, its options and then these. */
export const options = (given: Readonly<Record<string, Term | undefined>>, base?: Term): Term => ({
  options: Object.fromEntries(Object.entries(given).filter((entry): entry is [string, Term] => entry[1] !== undefined)),
  base,
});
/** A term that the source gives a name to, before the outputs that use it. */
export const constant = (name: string, term: Term): Term => ({ constant: name, term });

export interface Recipe {
  /** The columns that the outputs may read. */
  readonly schema: Schema;
  readonly joins: readonly { name: string; columns: Schema; on: string; key: string }[];
  readonly outputs: Readonly<Record<string, Term>>;
}

interface Reading<Result> {
  literal(value: string | number | boolean): Result;
  input(name: string): Result;
  list(parts: Result[]): Result;
  call(operator: Operator, args: Result[]): Result;
  options(given: Record<string, Result>, base?: Result): Result;
  constant(name: string, value: () => Result): Result;
}

function read<Result>(term: Term, as: Reading<Result>): Result {
  const inner = (part: Term) => read(part, as);
  if (typeof term !== "object") return as.literal(term);
  if ("input" in term) return as.input(term.input);
  if ("call" in term) return as.call(term.call, term.args.map(inner));
  if ("constant" in term) return as.constant(term.constant, () => inner(term.term));
  if (!("options" in term)) return as.list(term.map(inner));
  const base = term.base === undefined ? undefined : inner(term.base);
  return as.options(mapValues(term.options, inner), base);
}

const propertyName = (name: string): string => (/^[a-z_]\w*$/i.test(name) ? name : JSON.stringify(name));
export const properties = (given: Readonly<Record<string, string>>): string[] =>
  Object.entries(given).map(([name, text]) => `${propertyName(name)}: ${text}`);

const indented = (text: string): string => text.replace(/^(?=.)/gm, "  ");
/** An object, with a line for each property. */
export const objectSource = (lines: readonly string[]): string =>
  `{\n${indented(lines.map((line) => `${line},\n`).join(""))}}`;

/** The plan, and a config file that defines it. Both have only the inputs that are read. `wrap` gives the config's properties around the plan. */
export function cook(
  { schema, joins, outputs }: Recipe,
  wrap = (plan: string): string[] => [`features: ${plan}`],
): { plan: Definition; source: string } {
  const used = new Set<string>();
  const imports = new Set(["defineConfig", "features"]);
  const constants = new Map<string, string>();
  const asSource: Reading<string> = {
    literal: (value) => JSON.stringify(value),
    input(name) {
      used.add(name);
      return propertyName(name) === name ? `c.${name}` : `c[${propertyName(name)}]`;
    },
    list: (parts) => `[${parts.join(", ")}]`,
    call(operator, args) {
      imports.add(operator);
      return `${operator}(${args.join(", ")})`;
    },
    options: (given, base) => `{ ${[...(base ? [`...${base}`] : []), ...properties(given)].join(", ")} }`,
    constant(name, value) {
      madeOnce(constants, name, value);
      return name;
    },
  };
  const derived = objectSource(properties(mapValues(outputs, (term) => read(term, asSource))));
  const statements = [...[...constants].map(([name, text]) => `const ${name} = ${text};`), `return ${derived};`];
  const body = constants.size === 0 ? `(${derived})` : `{\n${indented(statements.join("\n"))}\n}`;
  const inputs = Object.fromEntries(
    Object.entries(schema).filter(([name]) => used.has(name) || joins.some(({ on }) => on === name)),
  );
  const joining = joins.map(({ name, columns, on, key }) => [name, columns, { on, key, asOf: false }] as const);
  const joinCalls = joining.map((args) => `.join(${args.map((arg) => JSON.stringify(arg)).join(", ")})`).join("");
  const declared = objectSource(properties(mapValues(inputs, (kind) => `"${kind}"`)));
  const source = `import { ${[...imports].sort().join(", ")} } from "recsmith";

export default defineConfig(${objectSource(wrap(`features(${declared})${joinCalls}.derive((c) => ${body})`))});
`;

  const joined = joining.reduce<Plan>(
    (sofar, [name, columns, how]) => sofar.join(name, columns, how as never),
    features(inputs),
  );
  const plan = joined.derive((columns) => {
    const values = new Map<string, unknown>();
    const asValue: Reading<unknown> = {
      literal: (value) => value,
      input: (name) => columns[name],
      list: (parts) => parts,
      call: (operator, args) => Reflect.apply(operators[operator], undefined, args),
      options: (given, base) => ({ ...(base as object), ...given }),
      constant: (name, value) => madeOnce(values, name, value),
    };
    return mapValues(outputs, (term) => read(term, asValue) as Expr);
  });
  return { plan: plan[definition], source };
}
