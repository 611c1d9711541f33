import type { Primitive } from "./primitive.ts";

// Integers are widened first, so that no engine overflows or divides them in its own way.
const double = (sql: string): string => `CAST(${sql} AS DOUBLE)`;

function infix(symbol: string, apply: (a: number, b: number) => number): Primitive {
  return { sql: ([a, b]) => `(${double(a)} ${symbol} ${double(b)})`, js: () => apply };
}

/** Null where the divisor is 0. */
const divide: Primitive = {
  sql: ([a, b]) => `(${double(a)} / nullif(${double(b)}, 0))`,
  js: () => (a: number, b: number) => (b === 0 ? null : a / b),
};

function call(name: string, apply: (a: number) => number): Primitive {
  return { sql: ([a]) => double(`${name}(${double(a)})`), js: () => apply };
}

// The largest prime below 2²⁶: products of two residues are exact in a double.
export const SCRAMBLE_RANGE = 67_108_859;
const MULTIPLIER = 41_475_559;

/** An affine map and two squarings modulo the prime: enough to leave no pattern among neighbouring ordinals. */
function scramble(whole: number, key: number): number {
  const start = whole % SCRAMBLE_RANGE;
  const spread = (start * MULTIPLIER + key) % SCRAMBLE_RANGE;
  const once = (spread * spread + start) % SCRAMBLE_RANGE;
  return (once * once + spread) % SCRAMBLE_RANGE;
}

export const numbers: Record<string, Primitive> = {
  add: infix("+", (a, b) => a + b),
  subtract: infix("-", (a, b) => a - b),
  multiply: infix("*", (a, b) => a * b),
  divide,
  floor: { sql: ([a], _, dialect) => double(dialect.floor(double(a))), js: () => Math.floor },
  abs: call("abs", Math.abs),
  exp: call("exp", Math.exp),
  // Some engines throw outside a function's domain, so the operators that use these four keep within it.
  ln: call("ln", Math.log),
  sqrt: call("sqrt", Math.sqrt),
  sin: call("sin", Math.sin),
  cos: call("cos", Math.cos),
  finite: {
    sql: ([a], _, dialect) => `CASE WHEN ${dialect.isFinite(a)} THEN ${a} END`,
    js: () => (a: number) => (Number.isFinite(a) ? a : null),
  },
  scramble: {
    sql([whole], { param }) {
      const start = `(${whole} % ${SCRAMBLE_RANGE})`;
      const spread = `((${start} * ${MULTIPLIER} + ${Number(param)}) % ${SCRAMBLE_RANGE})`;
      const once = `((${spread} * ${spread} + ${start}) % ${SCRAMBLE_RANGE})`;
      return `((${once} * ${once} + ${spread}) % ${SCRAMBLE_RANGE})`;
    },
    js:
      ({ param }) =>
      (whole: number) =>
        scramble(whole, param as number),
  },
};
