// Time is cut into blocks as long as the window. A window is then the end of one block and the start of the next, and
// each of those is a running aggregate: one backwards, one forwards.

import { double, type Frame, over, type SqlAggregate } from "./frame-sql.ts";

interface WindowHalf {
  readonly name: string;
  readonly partition: string;
  readonly order: string;
  /** Whether it is part of this reader's window. */
  readonly holds: string;
}

function sidesOf(frame: Frame): WindowHalf[] {
  const { length, step = 1 } = frame.window;
  const { start, end, v } = frame;
  if (length === undefined || start === undefined)
    return [{ name: `${v}a`, partition: "k", order: frame.order(), holds: "true" }];
  const blockOf = (time: string) => `floor(${time} / ${double(Math.ceil(length / step) * step)})`;
  return [
    { name: `${v}a`, partition: `k, ${blockOf(frame.either("t", end))}`, order: frame.order(), holds: "true" },
    {
      name: `${v}b`,
      partition: `k, ${blockOf(frame.either("t", start))}`,
      order: `${frame.order("t", start)} DESC`,
      holds: `${blockOf(start)} < ${blockOf(end)}`,
    },
  ];
}

const running = ({ name, partition, order, holds }: WindowHalf, part: string, aggregate: string): string =>
  `CASE WHEN ${holds} THEN ${aggregate} ${over(partition, order)} END AS ${name}_${part}`;
const total = (sides: readonly WindowHalf[], part: string): string =>
  `(${sides.map(({ name }) => `coalesce(${name}_${part}, 0)`).join(" + ")})`;
const countOf = (v: string, s0: string): string => `coalesce(${s0}, CASE WHEN ${v} IS NOT NULL THEN 1e0 END)`;

export const count: SqlAggregate = {
  read(frame) {
    const sides = sidesOf(frame);
    return {
      layers: [sides.map((side) => running(side, "n", `sum(${countOf(frame.v, frame.s(0))})`))],
      field: () => total(sides, "n"),
    };
  },
  reduce: (rows) => ({ from: `${rows} GROUP BY k, start`, s: [`sum(${countOf("v", "s0")})`] }),
  parts: (packed) => [{ s: packed }],
  pack: ([{ s }]) => s.slice(0, 1),
};

/** A row as a state: n, sum, mean, squares, min, max. */
const stateOf = (v: string, s: (place: number) => string): string[] =>
  [1, 2, 3, 4, 5].reduce(
    (all, place) => all.concat(`coalesce(${s(place)}, ${place === 3 ? "0e0" : v})`),
    [countOf(v, s(0))],
  );

const VARIANCE = 5;

export const summary: SqlAggregate = {
  read(frame, fields) {
    const sides = sidesOf(frame);
    const [n, sum, mean, squares, min, max] = stateOf(frame.v, (place) => frame.s(place));
    const plain = sides.flatMap((side) =>
      Object.entries({ n: `sum(${n})`, sum: `sum(${sum})`, min: `min(${min})`, max: `max(${max})` }).map((pair) =>
        running(side, ...pair),
      ),
    );
    // Squares are taken about a side's first value. That is one of the values, so they cancel by a factor of n at most.
    const spread = fields.includes(VARIANCE) ? sides : [];
    const centres = spread.map(
      ({ name, partition }, place) =>
        `${place ? "max_by" : "min_by"}(${mean}, CASE WHEN ${n} > 0 THEN t END) OVER (PARTITION BY ${partition}) AS ${name}_c`,
    );
    const moments = spread.flatMap((side) => {
      const gap = `(${mean} - ${side.name}_c)`;
      return [running(side, "d", `sum(${n} * ${gap})`), running(side, "q", `sum(${squares} + ${n} * ${gap} * ${gap})`)];
    });
    const [a, b] = sides.map(({ name }) => name);
    const within = sides.map(({ name }) => `coalesce(${name}_q - ${name}_d * ${name}_d / ${name}_n, 0)`).join(" + ");
    const between = b
      ? `coalesce(power(${a}_c - ${b}_c + ${a}_d / ${a}_n - ${b}_d / ${b}_n, 2) * ${a}_n * ${b}_n / (${a}_n + ${b}_n), 0)`
      : "0";
    const all = total(sides, "n");
    const extreme = (pick: string, part: string) => `${pick}(${a}_${part}, ${b ?? a}_${part})`;
    const least = extreme("least", "min");
    const most = extreme("greatest", "max");
    const results = [
      all,
      total(sides, "sum"),
      `greatest(${least}, least(${most}, ${total(sides, "sum")} / nullif(${all}, 0)))`,
      least,
      most,
      `CASE WHEN ${all} > 1 THEN greatest(${within} + ${between}, 0) / (${all} - 1) END`,
    ];
    return { layers: [[...plain, ...centres], moments], field: (place) => results[place] };
  },
  reduce(rows) {
    const [n, sum, mean, squares, min, max] = stateOf("v", (place) => `s${place}`);
    const tile = "OVER (PARTITION BY k, start)";
    const centre = `greatest(min(${min}) ${tile}, least(max(${max}) ${tile}, sum(${sum}) ${tile} / sum(${n}) ${tile}))`;
    return {
      from: `(SELECT *, ${centre} AS centre FROM ${rows}) GROUP BY k, start`,
      s: [
        `sum(${n})`,
        `sum(${sum})`,
        "min(centre)",
        `sum(${squares} + ${n} * power(${mean} - centre, 2))`,
        `min(${min})`,
        `max(${max})`,
      ],
    };
  },
  parts: (packed) => [{ s: packed }],
  pack: ([{ s }]) => [...s],
};
