// Code of the caller's own. It is only ever handed in: a folder holds a plugin's name and arrays, and no path to its code.

import { z } from "zod";
import { mapValues } from "../../base/grouping.ts";
import { parseOptions } from "../../base/options.ts";
import { spaceField } from "../../base/space.ts";
import { SCHEMES, type StoreOpeners } from "../../store/open.ts";
import { BUILT_IN, type Registry } from "../registry.ts";
import { asMetric, type MetricPlugin } from "./metric.ts";
import { asRanker, type RankerPlugin } from "./ranker.ts";
import { asRetriever, type RetrieverPlugin } from "./retriever.ts";

/** Each by a name of letters and digits. */
export interface Plugins {
  readonly retrievers?: Readonly<Record<string, RetrieverPlugin>>;
  readonly rankers?: Readonly<Record<string, RankerPlugin>>;
  readonly metrics?: Readonly<Record<string, MetricPlugin>>;
  /** By the scheme of their addresses, as `sqlite` is for sqlite://events.db. */
  readonly stores?: StoreOpeners;
}

export interface PluginOptions {
  /** Retrievers, rankers, metrics and stores of your own. */
  readonly plugins?: Plugins;
}

/** The config file that plugins came from. A function cannot be sent to another thread, which runs that file instead. */
export const configFiles = new WeakMap<Plugins, string>();

const method = z.custom((given) => typeof given === "function", "expected a function");
const setting = z.union([z.number(), z.string(), z.boolean()], "expected a number, a text or a boolean");
const model = z
  .object({
    defaults: z.record(z.string(), setting).default({}),
    space: spaceField.default({}),
    fit: method,
    load: method,
  })
  .refine(({ defaults, space }) => Object.keys(space).every((name) => Object.hasOwn(defaults, name)), {
    path: ["space"],
    error: "it names an option that has no default",
  });

/** With no other signs, a name cannot clash with that of a built-in source in the ranker's inputs. */
const byName = (plugin: z.ZodType, taken: readonly string[]) =>
  z
    .record(z.string(), plugin)
    .superRefine((plugins, { addIssue }) => {
      for (const name of Object.keys(plugins)) {
        const fault = (message: string) => addIssue({ code: "custom", path: [name], message });
        if (!/^[a-z][a-zA-Z\d]*$/.test(name)) fault("a name is letters and digits, from a small letter on");
        else if (taken.includes(name) || name in {}) fault("that name is taken");
      }
    })
    .optional();

const { retrievers, rankers, raters, listMetrics } = BUILT_IN;
const MODELS = ["blend", ...Object.keys({ ...retrievers, ...rankers, ...raters })];

const checked = z.strictObject({
  retrievers: byName(model, MODELS),
  rankers: byName(model, MODELS),
  metrics: byName(z.object({ isLoss: z.boolean().optional(), ofUser: method }), Object.keys(listMetrics)),
  stores: byName(method, SCHEMES),
});

/** It gives the very object back, since a copy would lose its methods' `this`, and its config file. */
export const pluginsField = z
  .custom<Plugins>()
  .superRefine((given, { addIssue }) => {
    for (const { path, message } of checked.safeParse(given).error?.issues ?? [])
      addIssue({ code: "custom", path, message });
  })
  .optional();

/** For an entry point whose other options depend on the plugins. */
export const pluginsIn = (given: unknown): Plugins | undefined =>
  parseOptions(z.object({ plugins: pluginsField }), given, "options").plugins;

export const registryWith = (plugins: Plugins = {}): Registry => ({
  ...BUILT_IN,
  retrievers: { ...retrievers, ...mapValues(plugins.retrievers ?? {}, (own, name) => asRetriever(name, own)) },
  rankers: { ...rankers, ...mapValues(plugins.rankers ?? {}, (own, name) => asRanker(name, own)) },
  listMetrics: { ...listMetrics, ...mapValues(plugins.metrics ?? {}, (own, name) => asMetric(name, own)) },
  configFile: configFiles.get(plugins),
});
