// What a cluster does of a list model: likes, popularity and MLlib's ALS from all the events, and the users' histories on
// their way to the folder. Choosing and measuring are done here, on a sample of the users.

import { open } from "node:fs/promises";
import { join } from "node:path";
import { type Arrays, FileArray, nest, type Writable } from "../../base/arrays.ts";
import { millis } from "../../base/durations.ts";
import { checkpoint, type Run } from "../../base/run.ts";
import { explainFullScratch } from "../../base/scratch.ts";
import { countAtMost } from "../../base/sorted.ts";
import { counted } from "../../base/words.ts";
import type { Numbered } from "../../data/histories.ts";
import { type Cluster, type Engine, ORDINAL } from "../../engine/engine.ts";
import { type AlsOptions, importFactors, penaltyPerLike } from "../../models/retrieval/als.ts";
import { MOST_HALVINGS } from "../../models/retrieval/weighting.ts";

const PAGE_EVENTS = 1_000_000;
const LIKES_A_BLOCK = 1_000_000;

/** As `likesOf` and `weighLikes` have them. A balance that stops at 0 is the total, less the lowest that the running total has been. */
async function storeLikes(engine: Engine, { sql }: Numbered, { emphasis, halfLife }: AlsOptions): Promise<string> {
  const running = `SELECT *, sum(amount) OVER (PARTITION BY owner, item, worth ORDER BY time, ${ORDINAL} ROWS UNBOUNDED PRECEDING) AS sofar FROM ${sql}`;
  const kinds = `SELECT owner, item, worth, sum(amount) - least(min(sofar), 0) AS balance, max(amount) AS most, max(CASE WHEN amount > 0 THEN time END) AS latest
    FROM (${running}) GROUP BY owner, item, worth`;
  const likes =
    await engine.store(`SELECT owner, item, sum(CASE WHEN balance > most * 1e-6 THEN worth * log2(1 + balance) END) AS strength, max(latest) AS latest
    FROM (${kinds}) GROUP BY owner, item HAVING strength > 0`);
  const age = halfLife ? `((SELECT max(latest) FROM ${likes}) - latest) / ${millis(halfLife).toExponential()}` : "0";
  return `(SELECT owner, item, power(strength, ${emphasis.toExponential()}) * power(2e0, -least(${age}, ${MOST_HALVINGS})) AS weight FROM ${likes})`;
}

/** The arrays of `als` and of `popular`, with the items in the order that `loadHistories` gives them. */
export async function fitOnCluster(
  engine: Engine,
  numbered: Numbered,
  options: AlsOptions,
  run: Run,
): Promise<{ retriever: Arrays; fallback: Arrays }> {
  await checkpoint(run, { stage: "Factorizing on the cluster" });
  const [likes, items] = [await storeLikes(engine, numbered, options), numbered.items.length];
  const likers = new Float32Array(items);
  const size = { users: numbered.owners.length, items, likes: 0 };
  let weights = 0;
  for await (const { columns } of engine.stream(
    `SELECT item, count(*) AS n, sum(weight) AS weight FROM ${likes} GROUP BY item ORDER BY item`,
  ))
    for (const [row, item] of (columns.item as Float64Array).entries()) {
      likers[item] = columns.n[row] as number;
      size.likes += likers[item];
      weights += columns.weight[row] as number;
    }
  const boostPerWeight = (options.confidence * size.likes) / weights;
  const settings = {
    factors: Math.min(options.factors, size.users, items),
    iterations: options.iterations,
    penaltyPerLike: penaltyPerLike(options, size),
    blocks: Math.min(200, 1 + Math.ceil(size.likes / LIKES_A_BLOCK)),
  };
  // MLlib takes a boost of 0 for no like at all.
  const boosts = `SELECT CAST(owner AS INT) AS ${engine.dialect.name("user")}, CAST(item AS INT) AS item, greatest(weight * ${boostPerWeight.toExponential()}, 1e-30) AS boost FROM ${likes}`;
  const factors = new Float32Array(items * settings.factors);
  for await (const { columns } of engine.stream(
    `SELECT item, vector FROM ${await (engine.cluster as Cluster).factorize(boosts, settings)}`,
  ))
    for (const [row, item] of (columns.item as Float64Array).entries())
      factors.set(columns.vector[row] as number[], item * settings.factors);
  return { retriever: await importFactors(factors, { ...settings, boostPerWeight }), fallback: { likers } };
}

const COLUMNS = { item: Int32Array, time: Float64Array, worth: Float32Array, amount: Float32Array };

/** Every user's events, in files of the scratch folder. They come a few users at a time, which bounds Spark's driver too. */
export async function spillHistories(engine: Engine, { sql, owners, offsets }: Numbered, run: Run): Promise<Writable> {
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
