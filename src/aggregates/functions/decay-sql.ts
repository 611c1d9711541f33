// Σ w 2^(−age / halfLife) is 2^(−now / halfLife) × a running sum of w 2^(time / halfLife), which would overflow. So times
// count from the start of a block of 512 half-lives. A reader adds its own block so far to all of the one before, and
// anything older has faded below 10⁻¹⁵⁴.

import { DAY } from "../../base/durations.ts";
import { double, over, type SqlAggregate } from "./frame-sql.ts";

const BLOCK_HALF_LIVES = 512;

/** As in decay.ts. A tile is its last period's total as a value, and what is left of the earlier ones. */
export function decay(halfLife: number, dailyCap?: number): SqlAggregate {
  const length = dailyCap === undefined ? 1 : DAY;
  const periods = double(Math.max(1, Math.floor((BLOCK_HALF_LIVES * halfLife) / length)));
  const grown = (by: string) => `power(2e0, (${by}) * ${double(length / halfLife)})`;
  const periodOf = (time: string) => `floor(${time} / ${double(length)})`;
  const capped = (total: string) => (dailyCap === undefined ? total : `least(${total}, ${double(dailyCap)})`);
  return {
    read(frame) {
      const { v } = frame;
      const period = periodOf(frame.either("t", frame.end));
      const block = `floor(${period} / ${periods})`;
      const into = `${period} - ${block} * ${periods}`;
      const sofar = `sum(${v}) ${over(`k, ${periodOf("t")}`, "t, seq")}`;
      // Under a cap, an event adds what it adds to its day's capped total.
      const added =
        dailyCap === undefined
          ? v
          : `CASE WHEN ${v} IS NOT NULL THEN ${capped(sofar)} - ${capped(`${sofar} - ${v}`)} END`;
      const own = `sum(${v}_w) ${over(`k, ${block}`, frame.order())}`;
      const earlier = `sum(${v}_w) OVER (PARTITION BY k, ${block} + ${frame.either("1", "0")})`;
      return {
        layers: [
          [`(${added} + coalesce(${frame.s(0)}, 0)) * ${grown(into)} AS ${v}_w`],
          [
            `(coalesce(${own}, 0) + coalesce(${earlier}, 0) * ${grown(`-${periods}`)}) * ${grown(`-(${into})`)} AS ${v}_n`,
          ],
        ],
        field: () => `${v}_n`,
      };
    },
    reduce(rows) {
      const totals = `(SELECT k, start, ${periodOf("t")} AS turn, sum(v) AS total, sum(coalesce(s0, 0e0)) AS past FROM ${rows} GROUP BY k, start, turn)`;
      return {
        from: `(SELECT *, max(turn) OVER (PARTITION BY k) AS latest FROM ${totals}) GROUP BY k, start`,
        v: "max_by(total, turn)",
        s: [
          `sum((past + CASE WHEN turn < latest THEN ${capped("total")} ELSE 0 END) * ${grown("turn - latest")})`,
          "max(turn)",
        ],
      };
    },
    parts: ([period, past, current]) => [{ t: period * length, v: current, s: [past] }],
    pack: ([{ v, s }]) => [s[1], s[0], v as number],
  };
}
