import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Follower } from "../online/follower.ts";
import type { ListLog } from "../online/lists/log.ts";

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5];

export type Metrics = ReturnType<typeof makeMetrics>;

/** Labels are routes and statuses, never anything that a client wrote. */
export function makeMetrics(follower: Follower, lists: ListLog) {
  const registry = new Registry();
  const about = (name: string, help: string) => ({ name: `recsmith_${name}`, help, registers: [registry] });
  function gauge(name: string, help: string, read: () => number): void {
    const made: Gauge = new Gauge({ ...about(name, help), collect: () => made.set(read()) });
  }
  gauge("store_up", "1 if the store can be read and written.", () => Number(!follower.fault));
  gauge("store_position", "How far the store has been read.", () => follower.state.position);
  gauge("lists_lost", "Lists that were not logged, since the store was down for too long.", () => lists.lost);
  const model: Gauge = new Gauge({
    ...about("model_info", "The model in service."),
    labelNames: ["model", "task"],
    collect() {
      model.reset();
      model.set({ model: follower.state.served.id, task: follower.state.served.task }, 1);
    },
  });
  return {
    registry,
    seconds: new Histogram({
      ...about("request_duration_seconds", "From a request to its reply."),
      labelNames: ["method", "route", "status"],
      buckets: SECONDS,
    }),
    stored: new Counter({
      ...about("entries_stored_total", "Events, edits and deletions that this server stored."),
      labelNames: ["type"],
    }),
    degraded: new Counter(about("degraded_reads_total", "Answers that were given while the store was down.")),
    logged: new Counter(about("feature_samples_total", "Requests whose features were logged.")),
    loads: new Counter({
      ...about("model_loads_total", "New models that were taken or refused."),
      labelNames: ["result"],
    }),
  };
}
