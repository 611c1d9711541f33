// A rating model on later files.

import { checkpoint, type Run } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { continuedRoles } from "../../data/events.ts";
import { readColumns } from "../../data/read/columns.ts";
import { describeReading, rowCount, type Sheet } from "../../data/read/sheets.ts";
import type { Source } from "../../data/read/source.ts";
import { findRoles, openWithRoles, type Roles } from "../../data/roles.ts";
import type { Engine } from "../../engine/engine.ts";
import { inOrder } from "../../engine/query.ts";
import { type Estimator, PAIR } from "./estimator.ts";

/** A rating for every row, by its ordinal. */
export async function predictRatings(
  engine: Engine,
  estimator: Estimator,
  source: Source,
  options: { readonly columns?: Roles; readonly header?: boolean },
  run: Run,
): Promise<{ sheets: Sheet[]; predictions: Float64Array }> {
  const earlier = estimator.contents.settings.roles;
  await checkpoint(run, { stage: "Reading" });
  const sheets = await openWithRoles(engine, source, options, run, Object.values(earlier));
  run.onNote(describeReading(sheets));
  const wanted = { ...continuedRoles(earlier, sheets[0].names), ...options.columns };
  const roles = await findRoles(engine, sheets, wanted, { needed: ["user", "item"], optional: [] });
  const pairs = await readColumns(engine, sheets, PAIR, roles, run);
  const predictions = new Float64Array(rowCount(sheets));
  let [done, cold] = [0, 0];
  for await (const { length, columns } of engine.stream(inOrder(pairs, Object.keys(PAIR).map(engine.dialect.name)))) {
    await checkpoint(run, { stage: "Predicting", done, total: predictions.length });
    const [users, items] = [columns.user, columns.item] as (string | null)[][];
    for (let row = 0; row < length; row++) {
      predictions[done++] = estimator.estimate(users[row], items[row]);
      if (!estimator.userIndex.has(users[row]) || !estimator.itemIndex.has(items[row])) cold++;
    }
  }
  if (cold > 0)
    run.onNote(
      `With a user or an item that the model does not know, and so from biases alone: ${counted(cold, "row")}.`,
    );
  return { sheets, predictions };
}
