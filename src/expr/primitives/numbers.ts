import type { Primitive } from "./primitive.ts";

// Integers are widened first, so that no engine overflows or divides them in its own way.
const double = (sql: string): string => `CAST(${sql} AS DOUBLE)`;

const infix = (symbol: string): Primitive => ({
  sql: ([a, b]) => `(${double(a)} ${symbol} ${double(b)})`,
  source: ([a, b]) => `${a} ${symbol} ${b}`,
  takesNull: true,
});

/** Null where the divisor is 0. */
const divide: Primitive = {
  sql: ([a, b]) => `(${double(a)} / nullif(${double(b)}, 0))`,
  source: ([a, b], { args }) =>
    args[1].op === "literal" && args[1].param ? `${a} / ${b}` : `${b} === 0 ? NaN : ${a} / ${b}`,
  takesNull: true,
};

/** It has the sign of the divisor, and is null where that is 0. */
const modulo: Primitive = {
  sql: ([a, b], _, { floor }) =>
    `(${double(a)} - ${double(b)} * ${double(floor(`${double(a)} / nullif(${double(b)}, 0)`))})`,
  source: ([a, b]) => `${a} - ${b} * Math.floor(${a} / ${b})`,
  takesNull: true,
};

const call = (name: string, inMath = name): Primitive => ({
  sql: ([a]) => double(`${name}(${double(a)})`),
  source: ([a]) => `Math.${inMath}(${a})`,
  takesNull: true,
});

// The largest prime below 2²⁶: products of two residues are exact in a double.
export const SCRAMBLE_RANGE = 67_108_859;
const MULTIPLIER = 41_475_559;

/** `%` on doubles is several times as slow. */
function residue(whole: number): number {
  const rest = whole - Math.floor(whole * (1 / SCRAMBLE_RANGE)) * SCRAMBLE_RANGE;
  return rest < 0 ? rest + SCRAMBLE_RANGE : rest < SCRAMBLE_RANGE ? rest : rest - SCRAMBLE_RANGE;
}

/** An affine map and two squarings modulo the prime: enough to leave no pattern among neighbouring ordinals. */
function scramble(whole: number, key: number): number {
  const start = whole >= 0 && whole < SCRAMBLE_RANGE ? whole : whole % SCRAMBLE_RANGE;
  const spread = residue(start * MULTIPLIER + key);
  const once = residue(spread * spread + start);
  return residue(once * once + spread);
}

export const numbers: Record<string, Primitive> = {
  add: infix("+"),
  subtract: infix("-"),
  multiply: infix("*"),
  divide,
  modulo,
  floor: { ...call("floor"), sql: ([a], _, dialect) => double(dialect.floor(double(a))) },
  abs: call("abs"),
  exp: call("exp"),
  // Some engines throw outside a function's domain, so the operators that use these four keep within it.
  ln: call("ln", "log"),
  sqrt: call("sqrt"),
  sin: call("sin"),
  cos: call("cos"),
  finite: {
    sql: ([a], _, dialect) => `CASE WHEN ${dialect.isFinite(a)} THEN ${a} END`,
    // Infinity × 0 is NaN.
    source: ([a]) => `${a} + ${a} * 0`,
    takesNull: true,
  },
  scramble: {
    sql([whole], { param }) {
      const start = `(${whole} % ${SCRAMBLE_RANGE})`;
      const spread = `((${start} * ${MULTIPLIER} + ${Number(param)}) % ${SCRAMBLE_RANGE})`;
      const once = `((${spread} * ${spread} + ${start}) % ${SCRAMBLE_RANGE})`;
      return `((${once} * ${once} + ${spread}) % ${SCRAMBLE_RANGE})`;
    },
    source: ([whole], { param }, constant) => `${constant(scramble)}(${whole}, ${constant(param)})`,
  },
};
