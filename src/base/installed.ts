// What lies beside the code in an install: the package's own files, and packages that are native or optional. A bundler
// would fail on these, so they are named where it does not look, and are found only when they are needed.

import { createRequire } from "node:module";

const here = (): string => import.meta.url;

/** From the package's root, which is as far from src/base/ as from dist/base/ and dist/cli/. */
export const packageFile = (path: string): URL => new URL(`../../${path}`, here());

export const requirePackage = <Exports>(name: string): Exports => createRequire(here())(name);
