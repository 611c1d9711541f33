// The retrievers that a cluster fits. Each gives the arrays that the model of its name gives, and is then served by that model.

import type { Arrays } from "../../../../base/arrays.ts";
import { VISIT_GAP } from "../../../../dataset/histories.ts";
import type { Factorize } from "../../../../engine/engine.ts";
import type { RetrieverName } from "../../../../models/registry.ts";
import { type AlsOptions, importFactors, penaltyPerInteraction } from "../../../../models/retrieval/als.ts";
import type { TransitionOptions } from "../../../../models/retrieval/transitions.ts";
import type { Weighting } from "../../../../models/retrieval/weighting.ts";
import type { ClusterRetriever } from "./names.ts";
import { byItem, type EventTables, fading, inPages, lastOf } from "./tables.ts";

const INTERACTIONS_A_BLOCK = 1_000_000;

type Fit = (tables: EventTables, options: never) => Promise<Arrays>;

export const RETRIEVERS: Partial<Record<RetrieverName, Fit>> = {
  als,
  popular,
  transitions,
  trending,
} satisfies Record<ClusterRetriever, Fit>;

const sumOf = (values: Float64Array): number => values.reduce((sum, value) => sum + value, 0);
const ofUsers = (table: string): string => `(SELECT * FROM ${table} WHERE owner >= 0)`;

/** As `weighInteractions`. */
async function weighed({ engine }: EventTables, positives: string, weighting: Weighting) {
  const end = await lastOf(engine, positives, "latest");
  const weight = `power(strength, ${weighting.emphasis.toExponential()}) * ${fading("latest", end, weighting)}`;
  return { end, sql: `(SELECT owner, item, ${weight} AS weight FROM ${positives})` };
}

async function popular(tables: EventTables): Promise<Arrays> {
  const { users } = await byItem(tables, ofUsers(await tables.positives()), { users: "count(*)" });
  return { userCounts: Float32Array.from(users) };
}

async function trending(tables: EventTables, options: Weighting): Promise<Arrays> {
  const { sql, end } = await weighed(tables, await tables.positives(), options);
  const { weights } = await byItem(tables, sql, { weights: "sum(weight)" });
  return { counts: Float32Array.from(weights), end: Float64Array.of(end) };
}

async function als(tables: EventTables, options: AlsOptions): Promise<Arrays> {
  const { engine, size } = tables;
  const { sql } = await weighed(tables, ofUsers(await tables.positives()), options);
  const { users, weights } = await byItem(tables, sql, { users: "count(*)", weights: "sum(weight)" });
  const interactions = sumOf(users);
  const boostPerWeight = (options.confidence * interactions) / sumOf(weights);
  const settings = {
    factors: Math.min(options.factors, size.users, size.items),
    // MLlib does not over-relax, and needs ten passes for the loss of our six.
    iterations: Math.round((options.iterations * 10) / 6),
    penaltyPerInteraction: penaltyPerInteraction(options, { ...size, interactions }),
    blocks: Math.min(200, 1 + Math.ceil(interactions / INTERACTIONS_A_BLOCK)),
  };
  // MLlib takes a boost of 0 for no positive at all.
  const boosts = `SELECT CAST(owner AS INT) AS ${engine.dialect.name("user")}, CAST(item AS INT) AS item, greatest(weight * ${boostPerWeight.toExponential()}, 1e-30) AS boost FROM ${sql}`;
  const vectors = await (engine.factorize as Factorize)(boosts, settings);
  const factors = new Float32Array(size.items * settings.factors);
  for await (const { columns } of engine.stream(`SELECT item, vector FROM ${vectors}`))
    for (const [row, item] of (columns.item as Float64Array).entries())
      factors.set(columns.vector[row] as number[], item * settings.factors);
  return importFactors(factors, { ...settings, boostPerWeight });
}

async function transitions(tables: EventTables, options: TransitionOptions): Promise<Arrays> {
  const { engine, size } = tables;
  const { reach, backward, pause, neighbours, shrinkage } = options;
  const added = `(SELECT * FROM ${await tables.events()} WHERE quantity > 0)`;
  const end = await lastOf(engine, added, "time");
  const distances = Array.from({ length: reach }, (_, place) => place + 1);
  const lags = distances.flatMap((steps) =>
    ["item", "time"].map((name) => `lag(${name}, ${steps}) OVER (PARTITION BY owner ORDER BY step) AS ${name}${steps}`),
  );
  const earlier = (name: string) =>
    `CASE steps ${distances.map((steps) => `WHEN ${steps} THEN ${name}${steps}`).join(" ")} END`;
  const pairs = `SELECT ${earlier("item")} AS earlier, item AS later,
      ${fading("time", end, options)} * CASE WHEN time - ${earlier("time")} > ${VISIT_GAP} THEN ${pause.toExponential()} ELSE 1e0 END / steps AS weight
    FROM (SELECT item, time, ${lags} FROM ${added}) CROSS JOIN (VALUES ${distances.map((steps) => `(${steps})`)}) AS distances(steps)`;
  const forward = await engine.store(
    `SELECT earlier, later, sum(weight) AS weight FROM (${pairs}) WHERE earlier IS NOT NULL GROUP BY earlier, later`,
  );
  const bothWays = `SELECT earlier AS item, later AS other, weight FROM ${forward} UNION ALL SELECT later, earlier, ${backward.toExponential()} * weight FROM ${forward}`;
  const ranked = `SELECT *, sum(weight) OVER (PARTITION BY item) AS total, row_number() OVER (PARTITION BY item ORDER BY weight DESC, other) AS place
    FROM (SELECT item, other, sum(weight) AS weight FROM (${bothWays}) WHERE weight > 0 GROUP BY item, other)`;
  const best = await engine.store(`SELECT * FROM (${ranked}) WHERE place <= ${neighbours}`);

  const { kept, totals } = await byItem(tables, best, { kept: "count(*)", totals: "max(total)" });
  const offsets = new Int32Array(size.items + 1);
  for (const [item, count] of kept.entries()) offsets[item + 1] = offsets[item] + count;
  const indices = new Int32Array(offsets[size.items]);
  const values = new Float32Array(indices.length);
  const shares = `(SELECT item, place, other, weight / (total + ${shrinkage.toExponential()}) AS share FROM ${best})`;
  let filled = 0;
  for await (const { length, columns } of inPages(engine, shares, { key: "item", order: "place", offsets })) {
    indices.set(columns.other as Float64Array, filled);
    values.set(columns.share as Float64Array, filled);
    filled += length;
  }
  return { offsets, indices, values, totals: Float32Array.from(totals), end: Float64Array.of(end) };
}
