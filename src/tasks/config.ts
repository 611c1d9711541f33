import type { FeatureConfig } from "../features/plan.ts";
import type { KafkaOptions } from "../io/kafka.ts";
import type { PluginOptions } from "../models/plugins/plugins.ts";
import type { Shelf } from "../pipeline/shelves.ts";

export interface Config extends FeatureConfig, PluginOptions {
  /** By name, for a server's lists and pages. */
  readonly shelves?: Readonly<Record<string, Shelf>>;
  /** For a server. Its flags and the environment come first. */
  readonly kafka?: Partial<KafkaOptions>;
}

/** For the default export of recsmith.config.ts. It only gives the editor the type. */
export const defineConfig = <Given extends Config>(config: Given): Given => config;
