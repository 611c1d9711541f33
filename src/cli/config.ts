import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../base/errors.ts";
import * as recsmith from "../index.ts";

/** Runs a config file. Its imports of recsmith get this very copy, so it works from a folder with nothing installed. */
export async function loadConfig(path: string): Promise<recsmith.Config> {
  if (!existsSync(path))
    throw new recsmith.UsageError(`There is no ${path}. Write one, or name another with --config.`);
  const { createJiti } = await import("jiti");
  const jiti = createJiti(import.meta.url, { fsCache: false, virtualModules: { recsmith } });
  const config = await jiti
    .import<Partial<recsmith.Config> | undefined>(resolve(path), { default: true })
    .catch((error) => {
      const [, line] = /:(\d+):\d+/.exec(`${error?.stack}`.split(resolve(path))[1] ?? "") ?? [];
      throw new recsmith.UsageError(
        `${path}${line ? `, line ${line}` : ""}: ${messageOf(error).split("\n")[0].trim()}`,
      );
    });
  if (typeof config?.features?.fit === "function") return config as recsmith.Config;
  throw new recsmith.UsageError(
    `${path} must have: export default defineConfig({ features: features({ … }).derive(…) }).`,
  );
}
