// The aggregates that remember values.

import { double, over, type SqlAggregate } from "./frame-sql.ts";

/** Each event carries those before it, and a reader takes them from the last event that it can see. */
export const recent = (k: number): SqlAggregate => ({
  read(frame, fields) {
    const { v, start } = frame;
    const along = `OVER (PARTITION BY k, ${v} IS NULL ORDER BY t, seq)`;
    const own = (value: string, name: string) =>
      `CASE WHEN ${v} IS NOT NULL THEN ${value} ${along} END AS ${v}_${name}`;
    const seen = over("k", frame.order());
    return {
      layers: [
        [
          own("row_number()", "turn"),
          ...fields.flatMap((back) => [own(`lag(${v}, ${back})`, `v${back}`), own(`lag(t, ${back})`, `t${back}`)]),
        ],
        fields.map(
          (back) =>
            `CASE WHEN ${start ? `max(${v}_t${back}) ${seen} >= ${start}` : "true"} THEN max_by(${v}_v${back}, ${v}_turn) ${seen} END AS ${v}_${back}`,
        ),
      ],
      field: (back) => `${v}_${back}`,
    };
  },
  reduce: (rows) => ({
    from: `(SELECT *, row_number() OVER (PARTITION BY k, start ORDER BY t DESC, seq DESC) AS back FROM ${rows}) WHERE back <= ${k}`,
    seq: "-back",
    v: "v",
    s: ["coalesce(s0, t)"],
  }),
  parts: (packed) => packed.slice(0, packed.length / 2).map((v, at) => ({ v, s: [packed[packed.length / 2 + at]] })),
  pack: (parts) => [...parts.map(({ v }) => v as number), ...parts.map(({ s }) => s[0])],
});

/**
 * An event counts in the windows that have it and not the last earlier event with its value. The ends of those windows
 * are an interval, so a reader counts the intervals that have begun, less those that are over.
 */
export const distinct: SqlAggregate = {
  read(frame) {
    const { v } = frame;
    const { length, step = 1 } = frame.window;
    const before = `lag(t) OVER (PARTITION BY k, ${v} ORDER BY t, seq) AS ${v}_before`;
    const passed = (counted: string, time: string) => `count(${counted}) ${over("k", frame.order(time))}`;
    const lastEnd = (time: string) => `${frame.stepped(time)} + ${double(step - 1 + (length ?? 0))}`;
    const result =
      length === undefined
        ? passed(`CASE WHEN ${v}_before IS NULL THEN ${v} END`, "t")
        : `${passed(v, `greatest(t, ${lastEnd(`${v}_before`)})`)} - ${passed(v, lastEnd("t"))}`;
    return { layers: [[before], [`${result} AS ${v}_n`]], field: () => `${v}_n` };
  },
  reduce: (rows) => ({ from: `${rows} GROUP BY k, start, v`, seq: "min(seq)", v: "v", s: ["sum(coalesce(s0, 1e0))"] }),
  parts: (packed) => packed.flatMap((v, at) => (at % 2 === 0 ? { v, s: [packed[at + 1]] } : [])),
  pack: (parts) => parts.flatMap(({ v, s }) => [v as number, s[0]]),
};
