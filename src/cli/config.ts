import type { Command } from "commander";
import type { PluginOptions } from "../models/plugins/plugins.ts";
import type { Config } from "../tasks/config.ts";
import { runConfig } from "../tasks/config-file.ts";
import { library } from "./library.ts";

export const loadConfig = (path: string): Promise<Config> => runConfig(path, library);

export interface ConfigFlag {
  readonly config?: string;
}

/** For a command that takes only the plugins from a config. */
export const withPluginsFlag = (command: Command): Command =>
  command.option("--config <file>", "a config with plugins");

export const pluginsFrom = async (config: string | undefined): Promise<PluginOptions> =>
  config === undefined ? {} : { plugins: (await loadConfig(config)).plugins };
