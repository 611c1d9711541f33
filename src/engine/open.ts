import { importOptional } from "../base/optional.ts";
import type { Run } from "../base/run.ts";
import type { Engine } from "./engine.ts";

const SPARK_PACKAGES = ["@grpc/grpc-js", "protobufjs"];

/** An engine is loaded here and no sooner, so that a program that only recommends never pays for it. */
export async function openEngine(run: Run): Promise<Engine> {
  if (run.engine !== undefined) {
    const need = { by: "Spark", install: `npm install ${SPARK_PACKAGES.join(" ")}` };
    for (const name of SPARK_PACKAGES) await importOptional(name, need);
    return (await import("./spark/engine.ts")).openSpark(run.engine, run);
  }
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
