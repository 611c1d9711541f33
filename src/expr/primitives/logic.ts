import type { Value } from "../tree.ts";
import { binary, type Primitive, unary } from "./primitive.ts";

function comparison<A extends Value>(symbol: string, holds: (a: A, b: A) => boolean): Primitive {
  return { sql: ([a, b]) => `(${a} ${symbol} ${b})`, js: (args) => binary(args, holds) };
}

/** Three-valued AND or OR: `decisive` settles the result even beside a null. */
function connective(word: string, decisive: boolean): Primitive {
  return {
    sql: (args) => `(${args.join(` ${word} `)})`,
    js: (args) => (row) => {
      let result: boolean | null = !decisive;
      for (const arg of args) {
        const value = arg(row);
        if (value === decisive) return decisive;
        if (value === null) result = null;
      }
      return result;
    },
  };
}

export const logic: Record<string, Primitive> = {
  equal: comparison("=", (a, b) => a === b),
  less: comparison<number>("<", (a, b) => a < b),
  and: connective("AND", false),
  or: connective("OR", true),
  not: { sql: ([a]) => `(NOT ${a})`, js: (args) => unary(args, (a) => !a) },
  isNull: {
    sql: ([a]) => `(${a} IS NULL)`,
    js:
      ([a]) =>
      (row) =>
        a(row) === null,
  },
  coalesce: {
    sql: ([a, b]) => `coalesce(${a}, ${b})`,
    js:
      ([a, b]) =>
      (row) =>
        a(row) ?? b(row),
  },
  when: {
    sql: ([test, yes, no]) => `CASE WHEN ${test} THEN ${yes} ELSE ${no} END`,
    js:
      ([test, yes, no]) =>
      (row) =>
        test(row) ? yes(row) : no(row),
  },
};
