import type { Scalar } from "../tree.ts";
import type { Primitive } from "./primitive.ts";

/** Three-valued AND or OR: `decisive` settles the result even beside a null. */
function connective(word: string, decisive: boolean): Primitive {
  return {
    sql: (args) => `(${args.join(` ${word} `)})`,
    js:
      () =>
      (...tests: Scalar[]) =>
        tests.includes(decisive) ? decisive : tests.includes(null) ? null : !decisive,
    takesNull: true,
  };
}

export const logic: Record<string, Primitive> = {
  cast: {
    sql: ([a], { kind }, dialect) => `CAST(${a} AS ${dialect.type(kind)})`,
    js: () => (a: Scalar) => a,
    takesNull: true,
  },
  equal: { sql: ([a, b]) => `(${a} = ${b})`, js: () => (a: Scalar, b: Scalar) => a === b },
  less: { sql: ([a, b]) => `(${a} < ${b})`, js: () => (a: number, b: number) => a < b },
  and: connective("AND", false),
  or: connective("OR", true),
  not: { sql: ([a]) => `(NOT ${a})`, js: () => (a: boolean) => !a },
  isNull: { sql: ([a]) => `(${a} IS NULL)`, js: () => (a: Scalar) => a === null, takesNull: true },
};
