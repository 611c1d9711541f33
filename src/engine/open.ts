import type { Run } from "../base/run.ts";
import type { Engine } from "./engine.ts";

/** An engine is loaded here and no sooner, so that a program that only recommends never pays for it. */
export async function openEngine(run: Run): Promise<Engine> {
  if (run.engine !== undefined) return (await import("./spark/engine.ts")).openSpark(run.engine, run);
  return (await import("./duckdb/engine.ts")).openDuckDB(run);
}

export async function withEngine<Result>(run: Run, work: (engine: Engine) => Promise<Result>): Promise<Result> {
  const engine = await openEngine(run);
  try {
    return await work(engine);
  } catch (error) {
    // Whatever an interrupted step threw, the caller is told of the cancellation.
    run.signal.throwIfAborted();
    throw error;
  } finally {
    await engine.close();
  }
}
