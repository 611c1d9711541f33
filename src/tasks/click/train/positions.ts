// The position bias of a log, from its training examples.

import { columnOption } from "../../../base/option-names.ts";
import type { Run } from "../../../base/run.ts";
import { quoted } from "../../../base/words.ts";
import { isExample, roleOf } from "../../../dataset/examples/rows.ts";
import { type ExampleRules, hindsightInputs } from "../../../dataset/examples/rules.ts";
import type { Engine, Table } from "../../../engine/engine.ts";
import { fetchSample, select } from "../../../engine/query.ts";
import { asInteger, coalesce } from "../../../expr/conditions.ts";
import { column, isList } from "../../../expr/tree.ts";
import { givesLabelAway } from "../../../features/auto/classify.ts";
import { codeColumn } from "../../../features/auto/evidence.ts";
import { fitPositionBias, type PositionBias } from "../../../features/auto/position-bias.ts";
import { labelShare } from "../outcomes.ts";

const SAMPLE_ROWS = 200_000;
const BINS = 16;
/** A column with fewer rows to a value would explain each row by its own label. */
const LEAST_ROWS = 5;

export async function findPositionBias(
  engine: Engine,
  training: Table,
  rules: ExampleRules,
  run: Run,
): Promise<PositionBias> {
  const { roles, schema, from } = rules;
  if (!roles.position) return [];
  const placing = [roles.item, roles.query, roles.session, roles.time, roles.id];
  const others = Object.entries(schema).filter(
    ([name, kind]) => !isList(kind) && !hindsightInputs(rules).includes(name) && !placing.includes(`${from[name]}`),
  );
  const causes = [roleOf.item, ...others.map(([name, kind]) => column(name, kind))];
  const exprs = {
    label: labelShare(rules),
    positive: asInteger(roleOf.label),
    weight: coalesce(roleOf.weight, 1),
    place: roleOf.position,
    ...Object.fromEntries(causes.map((cause, place) => [`c${place}`, cause])),
  };
  const { columns, length, share } = await fetchSample(engine, select(engine, training, exprs, isExample), SAMPLE_ROWS);
  const { label, positive, weight, place } = columns as Record<string, Float64Array>;
  const coded = causes
    .map((_, cause) => columns[`c${cause}`])
    .filter((values, cause) => cause === 0 || !givesLabelAway(values, { labels: positive, share }))
    .map((values) => codeColumn(values, BINS))
    .filter(({ size }) => size * LEAST_ROWS <= length);
  const bias = fitPositionBias(place, coded, label, weight);
  const [top, bottom] = [bias[0], bias[bias.length - 1]];
  const found = top
    ? `Position ${top.from} gets ${(top.attention / bottom.attention).toFixed(1)} times the attention of position ${bottom.from}. Training corrects for that, and`
    : "There are too few examples at different positions to measure their bias, and";
  run.onNote(
    `${found} ${quoted(roles.position)} is no feature. To make it one, say ${columnOption("position", null)}.`,
  );
  return bias;
}
