import {
  type Aggregator,
  AggregatorRegistry,
  Counter,
  Gauge,
  Histogram,
  type MetricValue,
  Registry,
} from "prom-client";
import type { Follower } from "../online/follower.ts";
import type { ListLog } from "../online/lists/log.ts";
import { asMetric, featuresOf } from "./status/features.ts";
import { ownWorker, shareMetrics } from "./worker.ts";

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5];

export type Metrics = ReturnType<typeof makeMetrics>;

/** Labels are routes and statuses, never anything that a client wrote. */
export function makeMetrics(follower: Follower, lists: ListLog) {
  const registry = new Registry();
  const about = (name: string, help: string) => ({ name: `recsmith_${name}`, help, registers: [registry] });
  function gauge(name: string, help: string, aggregator: Aggregator, read: () => number): void {
    const made: Gauge = new Gauge({ ...about(name, help), aggregator, collect: () => made.set(read()) });
  }
  gauge("store_up", "1 if the store can be read and written.", "min", () => Number(!follower.fault));
  gauge("store_position", "How far the store has been read.", "min", () => follower.state.position);
  gauge("lists_lost", "Lists that were not logged, since the store was down for too long.", "sum", () => lists.lost);
  gauge("workers", "The processes that take requests.", "sum", () => 1);
  const measure = async () => [...(await registry.getMetricsAsJSON()), asMetric(follower.state.served)];
  const gather = ownWorker && shareMetrics(ownWorker, measure);
  const model: Gauge = new Gauge({
    ...about("model_info", "The model in service."),
    labelNames: ["model", "task"],
    aggregator: "max",
    collect() {
      model.reset();
      model.set({ model: follower.state.served.id, task: follower.state.served.task }, 1);
    },
  });
  return {
    registry,
    /** Of all the server's workers. */
    whole: async (): Promise<Registry> => (gather ? AggregatorRegistry.aggregate(await gather()) : registry),
    features: async () => featuresOf(follower.state.served, (await gather?.())?.flat() ?? []),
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

export const valuesOf = async (registry: Registry, name: string): Promise<MetricValue<string>[]> =>
  (await registry.getSingleMetric(`recsmith_${name}`)?.get())?.values ?? [];
