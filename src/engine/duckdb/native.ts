import { requirePackage } from "../../base/installed.ts";

export const api = requirePackage<typeof import("@duckdb/node-api")>("@duckdb/node-api");
export const bindings = requirePackage<typeof import("@duckdb/node-bindings")>("@duckdb/node-bindings");
