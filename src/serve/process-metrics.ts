// The metrics of the process itself, for a server that owns it.

import { monitorEventLoopDelay } from "node:perf_hooks";
import { collectDefaultMetrics, Gauge, type Registry } from "prom-client";

/** In milliseconds. */
const RESOLUTION = 20;

/** Gives the function that stops them. Node samples the time between two timers, and prom-client reports their very interval as lag. */
export function collectProcessMetrics(registry: Registry): () => void {
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 60_000 });
  const delays = monitorEventLoopDelay({ resolution: RESOLUTION });
  const lagOf = (nanoseconds: number) => Math.max(0, nanoseconds / 1e9 - RESOLUTION / 1e3) || 0;
  const figures = {
    min: () => (delays.count > 0 ? lagOf(delays.min) : 0),
    max: () => lagOf(delays.max),
    mean: () => lagOf(delays.mean),
    stddev: () => delays.stddev / 1e9 || 0,
    p50: () => lagOf(delays.percentile(50)),
    p90: () => lagOf(delays.percentile(90)),
    p99: () => lagOf(delays.percentile(99)),
  };
  const gauges = Object.entries(figures).map(([figure, read]) => {
    const name = `nodejs_eventloop_lag_${figure}_seconds`;
    registry.removeSingleMetric(name);
    // The first to be collected sets them all, since that starts the samples afresh.
    const collect = figure === "min" ? sample : undefined;
    return {
      read,
      gauge: new Gauge({
        name,
        help: `The event loop's lag since the last scrape: its ${figure}.`,
        registers: [registry],
        aggregator: figure === "min" ? "min" : "max",
        collect,
      }),
    };
  });
  function sample(): void {
    for (const { gauge, read } of gauges) gauge.set(read());
    delays.reset();
  }
  delays.enable();
  return () => delays.disable();
}
