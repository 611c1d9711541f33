// The command line as a few files. Node takes half a second to find and load it as the hundreds that it is written in.
// Only the libraries that every command loads are taken in; they stay dependencies, and so come with their licences.

import { readFileSync } from "node:fs";

const TAKEN_IN = ["commander", "csv-parse", "entities", "string-width", "zod"];
const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const apart = Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !TAKEN_IN.includes(name));

const commandLine = {
  input: "src/cli/main.ts",
  platform: "node",
  external: (id) => id === "#kernels" || apart.some((name) => id === name || id.startsWith(`${name}/`)),
  treeshake: { moduleSideEffects: false },
  // As deep in dist/ as the files that find the workers by a relative path.
  output: { dir: "dist/cli", cleanDir: true, comments: { jsdoc: false } },
};

// The dashboard's script, which the server puts into its page.
const dashboard = {
  input: "src/serve/page/browser/main.ts",
  platform: "browser",
  output: { file: "dist/dashboard.js", format: "iife", minify: true },
};

// The kernels as a module, which an application's bundler takes in as it does any other.
const kernels = {
  input: "dist/kernels.wasm",
  moduleTypes: { ".wasm": "base64" },
  output: { file: "dist/kernels.js" },
};

export default [commandLine, dashboard, kernels];
