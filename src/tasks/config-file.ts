import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, UsageError } from "../base/errors.ts";
import { packageFile } from "../base/installed.ts";
import { option } from "../base/option-names.ts";
import { configFiles } from "../models/plugins/plugins.ts";
import type { Config } from "./config.ts";

/** Its imports of recsmith get the `library`, so it works from a folder with nothing installed. */
export async function runConfig(path: string, library: () => Promise<object>): Promise<Config> {
  if (!existsSync(path))
    throw new UsageError(`There is no ${path}. Write one, or name another with ${option("config")}.`);
  const { createJiti } = await import("jiti");
  const jiti = createJiti(import.meta.url, { fsCache: false, virtualModules: { recsmith: await library() } });
  // Node would import JavaScript by itself, and so with another copy of recsmith.
  const evaluate = async () =>
    jiti.evalModule(readFileSync(path, "utf8"), { filename: resolve(path), async: true, forceTranspile: true });
  const exported = await evaluate().catch((error) => {
    const [, line] = /:(\d+):\d+/.exec(`${error?.stack}`.split(resolve(path))[1] ?? "") ?? [];
    throw new UsageError(`${path}${line ? `, line ${line}` : ""}: ${messageOf(error).split("\n")[0].trim()}`);
  });
  const config = ((exported as { default?: Config } | undefined)?.default ?? exported) as Config | undefined;
  if (config?.plugins instanceof Object) configFiles.set(config.plugins, resolve(path));
  if (
    typeof config?.features?.fit === "function" ||
    ((config?.ranker || config?.shelves || config?.kafka || config?.plugins) && !config.features)
  )
    return config;
  throw new UsageError(`${path} must have: export default defineConfig({ features: features({ … }).derive(…) }).`);
}

/** Runs a config file, in TypeScript or JavaScript, as the command line does. */
export const loadConfig = (path: string): Promise<Config> =>
  runConfig(path, () => import(packageFile("dist/index.js").href));
