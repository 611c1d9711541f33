import { DAY } from "../../base/durations.ts";
import type { Primitive } from "./primitive.ts";

const PARTS = {
  year: (date: Date) => date.getUTCFullYear(),
  month: (date: Date) => date.getUTCMonth() + 1,
  day: (date: Date) => date.getUTCDate(),
};
export type DatePart = keyof typeof PARTS;

/** How far a zone's clocks are ahead of UTC. Intl is slow, so it is asked about each day's two ends only once. */
function offsetIn(timeZone: string): (time: number) => number {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  const exact = (time: number): number => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(time)) ?? [];
    return (sign === "-" ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  };
  const days = new Map<number, number | null>();
  return (time) => {
    const day = Math.floor(time / DAY);
    if (!days.has(day)) days.set(day, exact(day * DAY) === exact((day + 1) * DAY) ? exact(time) : null);
    return days.get(day) ?? exact(time);
  };
}

export const calendar: Record<string, Primitive> = {
  localTime: {
    sql: ([time], { param }, dialect) => dialect.localMillis(time, dialect.text(param as string)),
    js({ param }) {
      const offset = offsetIn(param as string);
      return (time: number) => time + offset(time);
    },
  },
  datePart: {
    sql: ([time], { param }, dialect) => `CAST(EXTRACT(${param} FROM ${dialect.timestamp(time)}) AS BIGINT)`,
    js:
      ({ param }) =>
      (time: number) =>
        PARTS[param as DatePart](new Date(time)),
  },
};
