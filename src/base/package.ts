import { createRequire } from "node:module";

export const manifest: { readonly version: string; readonly description: string } = createRequire(import.meta.url)(
  "../../package.json",
);
