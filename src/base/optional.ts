// Packages that only some users need, and install themselves.

import { messageOf, RecsmithError } from "./errors.ts";

export interface Need {
  /** The subject of the message, such as "A Redis store". */
  readonly by: string;
  /** The command that installs all that it needs, if this package alone is not enough. */
  readonly install?: string;
  readonly fail?: (reason: string, remedy: string) => Error;
}

/** The name is no literal in the import, so that a bundler does not fail on a package that is not there. */
export async function importOptional<Exports>(name: string, { by, install, fail }: Need): Promise<Exports> {
  try {
    return await import(/* webpackIgnore: true */ name);
  } catch (error) {
    const reason =
      (error as { code?: string }).code === "ERR_MODULE_NOT_FOUND"
        ? `${by} needs the package ${name}.`
        : `The package ${name} did not load: ${messageOf(error)}.`;
    const remedy = `Run: ${install ?? `npm install ${name}`}`;
    throw fail?.(reason, remedy) ?? new RecsmithError(`${reason} ${remedy}`);
  }
}
