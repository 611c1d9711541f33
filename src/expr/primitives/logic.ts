import { nullTest } from "../unboxed.ts";
import type { Primitive } from "./primitive.ts";

/** Three-valued AND. Without a null it is a product, which takes no branch. */
function conjunction(tests: readonly string[]): string {
  const product = tests.join(" * ");
  return `${product} >= 0 ? ${product} : ${tests.map((test) => `${test} === 0`).join(" || ")} ? 0 : NaN`;
}

export const logic: Record<string, Primitive> = {
  cast: {
    sql: ([a], { kind }, dialect) => `CAST(${a} AS ${dialect.type(kind)})`,
    source: ([a]) => a,
    takesNull: true,
  },
  equal: { sql: ([a, b]) => `(${a} = ${b})`, source: ([a, b]) => `+(${a} === ${b})` },
  less: { sql: ([a, b]) => `(${a} < ${b})`, source: ([a, b]) => `+(${a} < ${b})` },
  and: { sql: (args) => `(${args.join(" AND ")})`, source: conjunction, takesNull: true },
  or: {
    sql: (args) => `(${args.join(" OR ")})`,
    source: (args) => `1 - (${conjunction(args.map((test) => `(1 - ${test})`))})`,
    takesNull: true,
  },
  not: { sql: ([a]) => `(NOT ${a})`, source: ([a]) => `1 - ${a}`, takesNull: true },
  isNull: {
    sql: ([a]) => `(${a} IS NULL)`,
    source: ([a], { args }) => `+(${nullTest(a, args[0].kind)})`,
    takesNull: true,
  },
};
