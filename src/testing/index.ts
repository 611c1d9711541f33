// recsmith/testing: what every retriever, ranker, metric and store owes its callers, as checks for any test runner.

import type { Arrays } from "../base/arrays.ts";
import { parseOptions } from "../base/options.ts";
import type { Settings } from "../base/space.ts";
import type { MetricPlugin } from "../models/plugins/metric.ts";
import { type Plugins, pluginsField, registryWith } from "../models/plugins/plugins.ts";
import type { RankerPlugin } from "../models/plugins/ranker.ts";
import type { RetrieverPlugin } from "../models/plugins/retriever.ts";
import type { Contract } from "./contract.ts";
import { contractOfMetric } from "./metric.ts";
import { contractOfRanker } from "./ranker.ts";
import { contractOfRetriever, type RetrieverChecks } from "./retriever.ts";

export type { Contract } from "./contract.ts";
export { storeContract } from "./store.ts";

const registered = (plugins: Plugins) => registryWith(parseOptions(pluginsField, plugins, "plugin"));

export const retrieverContract = <Options extends Settings, Fitted extends Arrays>(
  plugin: RetrieverPlugin<Options, Fitted>,
  checks: RetrieverChecks = {},
): Contract => contractOfRetriever(registered({ retrievers: { plugin } }).retrievers.plugin, checks);

export const rankerContract = <Options extends Settings, Fitted extends Arrays>(
  plugin: RankerPlugin<Options, Fitted>,
  checks: Pick<RetrieverChecks, "options"> = {},
): Contract => contractOfRanker(registered({ rankers: { plugin } }).rankers.plugin, checks);

export function metricContract(plugin: MetricPlugin): Contract {
  registered({ metrics: { plugin } });
  return contractOfMetric(plugin);
}
