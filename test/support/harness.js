import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { afterAll, test } from "vitest";
import { readEvents } from "../../src/dataset/events.ts";
import { openWithRoles } from "../../src/dataset/roles.ts";
import { openEngine } from "../../src/engine/open.ts";
import { batchOf, fetchRows } from "../../src/engine/query.ts";

export const built = (file) => fileURLToPath(new URL(`../../dist/${file}`, import.meta.url));

export function makeRun(overrides = {}) {
  const notes = [];
  return {
    seed: 0,
    threads: 2,
    device: "cpu",
    signal: new AbortController().signal,
    onProgress() {},
    onNote: (note) => notes.push(note),
    notes,
    ...overrides,
  };
}

/** A real DuckDB, closed when the test file ends. */
export async function useEngine() {
  const engine = await openEngine(makeRun());
  afterAll(() => engine.close());
  return {
    engine,
    tableOf: (schema, rows) => engine.load(schema, [batchOf(rows, schema)]),
    rowsIn: (table) => {
      const names = Object.keys(table.schema).map(engine.dialect.name);
      return fetchRows(engine, `SELECT ${names} FROM ${table.sql} ORDER BY _ordinal`);
    },
  };
}

export const eventsOf = async (engine, source, options, run) =>
  readEvents(engine, await openWithRoles(engine, source, options, run), options, run);

/** A temporary folder, removed when the test file ends. Each `fresh` path has a parent of its own. */
export function useFolder() {
  const root = mkdtempSync(join(tmpdir(), "test-"));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  const fresh = (name) => join(mkdtempSync(join(root, "case-")), name);
  const file = (name, contents) => {
    const path = fresh(name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents);
    return path;
  };
  return { fresh, file };
}

export function cli(...args) {
  // With this set, each process parses a file of certificates first.
  const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
  const { status, stdout, stderr } = spawnSync(process.execPath, [built("cli/main.js"), ...args], {
    encoding: "utf8",
    env,
  });
  return { status, stdout, stderr };
}

/** `interactions({ ann: "AB" })` gives ann A, and then B. */
export const interactions = (itemsByUser) =>
  Object.entries(itemsByUser).flatMap(([user, items]) => [...items].map((item) => ({ user, item })));

export const csv = (rows) =>
  [Object.keys(rows[0]), ...rows.map(Object.values)].map((row) => `${row.join(",")}\n`).join("");

/** Runs the checks of a contract from src/testing. */
export function testAll(contract) {
  for (const [name, check] of Object.entries(contract)) test(name, check);
}

export const DEPTH = Number(process.env.DEPTH ?? 1);

/** Checks a property whose cases are slow. `DEPTH=5` tries five times as many of them, and `SEED=N` tries others. */
export const checkProperty = (cases, ...parts) =>
  fc.assert(fc.asyncProperty(...parts), { numRuns: cases * DEPTH, endOnFailure: true });
