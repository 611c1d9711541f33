// Percentiles from the histogram that Prometheus reads. Each is a bucket's upper bound, so it is never too low.

import type { Registry } from "prom-client";
import { groupBy } from "../../base/grouping.ts";
import { valuesOf } from "../metrics.ts";
import type { Status } from "./schema.ts";

/** Only the POST routes, which are a shop's own: the dashboard's reads would swamp a quiet server's. */
export async function latencyOf(registry: Registry): Promise<Status["latency"]> {
  const buckets = (await valuesOf(registry, "request_duration_seconds")).flatMap(({ labels, value: count }) => {
    const { method, route, status, le }: Partial<Record<string, string | number>> = labels;
    if (method !== "POST" || le === undefined) return [];
    const ms = le === "+Inf" ? Number.POSITIVE_INFINITY : 1000 * Number(le);
    return { route: `${route}`, isFailure: Number(status) >= 500, ms, count };
  });
  return [...groupBy(buckets, ({ route }) => route)].map(([route, own]) => {
    // A bucket counts all the requests up to its bound, for one status.
    const within = (bound: number, among = own) =>
      among.reduce((sum, { ms, count }) => sum + (ms === bound ? count : 0), 0);
    const requests = within(Number.POSITIVE_INFINITY);
    const failures = own.filter(({ isFailure }) => isFailure);
    const percentile = (share: number) =>
      own.find(({ ms }) => Number.isFinite(ms) && within(ms) >= share * requests)?.ms ?? null;
    const failed = within(Number.POSITIVE_INFINITY, failures);
    return { route, requests, failed, p50: percentile(0.5), p95: percentile(0.95) };
  });
}
