// What a cluster does of a list model: positives, popularity and MLlib's ALS from all the events, and the users' histories on
// their way to the folder. Choosing and measuring are done here, on a sample of the users.

import { open } from "node:fs/promises";
import { join } from "node:path";
import { type Arrays, FileArray, nest, type Writable } from "../../../base/arrays.ts";
import { millis } from "../../../base/durations.ts";
import { checkpoint, type Run } from "../../../base/run.ts";
import { explainFullScratch } from "../../../base/scratch.ts";
import { countAtMost } from "../../../base/sorted.ts";
import { counted } from "../../../base/words.ts";
import type { EventTable } from "../../../dataset/events.ts";
import { type Numbered, numberEvents } from "../../../dataset/histories.ts";
import { type Engine, type Factorize, ORDINAL } from "../../../engine/engine.ts";
import { type AlsOptions, importFactors, penaltyPerInteraction } from "../../../models/retrieval/als.ts";
import { MOST_HALVINGS } from "../../../models/retrieval/weighting.ts";
import { type Backend, LOCAL } from "./backend.ts";
import { fitFirstStage, POPULAR } from "./fit.ts";

const PAGE_EVENTS = 1_000_000;
const INTERACTIONS_A_BLOCK = 1_000_000;

export async function distributed(
  engine: Engine,
  factorize: Factorize,
  all: EventTable,
  inMemory = LOCAL.inMemory,
): Promise<Backend> {
  const numbered = await numberEvents(engine, all);
  const users = numbered.owners.length;
  return {
    inMemory,
    async fit(context, prepared, design, run) {
      const events = prepared.rows === all ? numbered : await numberEvents(engine, prepared.rows);
      const fitted = await fitOnCluster(engine, factorize, events, design.options as AlsOptions, run);
      const rest = await fitFirstStage(context, prepared, POPULAR, run);
      return { ...rest, ...fitted, settings: { ...rest.settings, ...design } };
    },
    spill: async (run) => ({
      arrays: await spillHistories(engine, numbered, run),
      users,
      events: numbered.offsets[users],
    }),
  };
}

/** As `positivesOf` and `weighInteractions` have them. A balance that stops at 0 is the total, less the lowest that the running total has been. */
async function storeInteractions(
  engine: Engine,
  { sql }: Numbered,
  { emphasis, halfLife }: AlsOptions,
): Promise<string> {
  const running = `SELECT *, sum(quantity) OVER (PARTITION BY owner, item, eventWeight ORDER BY time, ${ORDINAL} ROWS UNBOUNDED PRECEDING) AS sofar FROM ${sql}`;
  const kinds = `SELECT owner, item, eventWeight, sum(quantity) - least(min(sofar), 0) AS balance, max(quantity) AS most, max(CASE WHEN quantity > 0 THEN time END) AS latest
    FROM (${running}) GROUP BY owner, item, eventWeight`;
  const interactions =
    await engine.store(`SELECT owner, item, sum(CASE WHEN balance > most * 1e-6 THEN eventWeight * log2(1 + balance) END) AS strength, max(latest) AS latest
    FROM (${kinds}) GROUP BY owner, item HAVING strength > 0`);
  const age = halfLife
    ? `((SELECT max(latest) FROM ${interactions}) - latest) / ${millis(halfLife).toExponential()}`
    : "0";
  return `(SELECT owner, item, power(strength, ${emphasis.toExponential()}) * power(2e0, -least(${age}, ${MOST_HALVINGS})) AS weight FROM ${interactions})`;
}

/** The arrays of `als` and of `popular`, with the items in the order that `loadHistories` gives them. */
async function fitOnCluster(
  engine: Engine,
  factorize: Factorize,
  numbered: Numbered,
  options: AlsOptions,
  run: Run,
): Promise<{ retriever: Arrays; fallback: Arrays }> {
  await checkpoint(run, { stage: "Factorizing on the cluster" });
  const interactions = await storeInteractions(engine, numbered, options);
  const items = numbered.items.length;
  const userCounts = new Float32Array(items);
  const size = { users: numbered.owners.length, items, interactions: 0 };
  let weights = 0;
  for await (const { columns } of engine.stream(
    `SELECT item, count(*) AS n, sum(weight) AS weight FROM ${interactions} GROUP BY item ORDER BY item`,
  ))
    for (const [row, item] of (columns.item as Float64Array).entries()) {
      userCounts[item] = columns.n[row] as number;
      size.interactions += userCounts[item];
      weights += columns.weight[row] as number;
    }
  const boostPerWeight = (options.confidence * size.interactions) / weights;
  const settings = {
    factors: Math.min(options.factors, size.users, items),
    iterations: options.iterations,
    penaltyPerInteraction: penaltyPerInteraction(options, size),
    blocks: Math.min(200, 1 + Math.ceil(size.interactions / INTERACTIONS_A_BLOCK)),
  };
  // MLlib takes a boost of 0 for no positive at all.
  const boosts = `SELECT CAST(owner AS INT) AS ${engine.dialect.name("user")}, CAST(item AS INT) AS item, greatest(weight * ${boostPerWeight.toExponential()}, 1e-30) AS boost FROM ${interactions}`;
  const factors = new Float32Array(items * settings.factors);
  for await (const { columns } of engine.stream(`SELECT item, vector FROM ${await factorize(boosts, settings)}`))
    for (const [row, item] of (columns.item as Float64Array).entries())
      factors.set(columns.vector[row] as number[], item * settings.factors);
  return { retriever: await importFactors(factors, { ...settings, boostPerWeight }), fallback: { userCounts } };
}

const COLUMNS = { item: Int32Array, time: Float64Array, eventWeight: Float32Array, quantity: Float32Array };

/** Every user's events, in files of the scratch folder. They come a few users at a time, which bounds Spark's driver too. */
async function spillHistories(engine: Engine, { sql, owners, offsets }: Numbered, run: Run): Promise<Writable> {
  const total = offsets[owners.length];
  const sorted = await engine.store(`SELECT * FROM ${sql} ORDER BY owner`);
  const files = await Promise.all(
    Object.entries(COLUMNS).map(async ([name, Type]) => {
      const path = join(engine.scratch, `histories.${name}`);
      return { name, Type, array: new FileArray(path, new Type()), file: await open(path, "w") };
    }),
  );
  try {
    for (let from = 0, to = 0; from < owners.length; from = to) {
      await checkpoint(run, { stage: `Fetching ${counted(total, "event")}`, done: offsets[from], total });
      to = Math.max(from + 1, countAtMost(offsets, offsets[from] + PAGE_EVENTS) - 1);
      const page = `SELECT ${Object.keys(COLUMNS)} FROM ${sorted} WHERE owner >= ${from} AND owner < ${to} ORDER BY owner, time, ${ORDINAL}`;
      for await (const { columns } of engine.stream(page))
        for (const { name, Type, file } of files)
          await file.writeFile(new Uint8Array(new Type(columns[name] as Float64Array).buffer));
    }
  } catch (error) {
    throw explainFullScratch(error);
  } finally {
    await Promise.all(files.map(({ file }) => file.close()));
  }
  return {
    ...nest({ histories: { users: owners, offsets } }),
    ...Object.fromEntries(files.map(({ name, array }) => [`histories.${name}`, array])),
  };
}
