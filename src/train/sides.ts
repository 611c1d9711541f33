// The catalogue and the table of users, for the top-N task.

import { UsageError } from "../base/errors.ts";
import { checkpoint, type Run } from "../base/run.ts";
import { counted, quoted } from "../base/words.ts";
import { openSide, SIDES, type SideName } from "../data/attributes/key.ts";
import { readAttributes, toldColumn } from "../data/attributes/table.ts";
import type { Histories } from "../data/histories.ts";
import type { FoundRoles } from "../data/roles.ts";
import type { Engine } from "../engine/engine.ts";
import { packSide, Side } from "../recommender/lists/side.ts";
import { pretrainedColumns } from "./embed.ts";
import type { Settled } from "./options.ts";

export type Sides = { readonly [Name in SideName]?: Side };

export async function readSides(
  engine: Engine,
  log: Histories,
  roles: FoundRoles,
  options: Settled,
  run: Run,
): Promise<Sides> {
  const sides: { [Name in SideName]?: Side } = {};
  const untold = new Set(Object.keys(options.kinds ?? {}));
  const opened = [];
  for (const side of SIDES) {
    if (!options.tables[side]) continue;
    const logged = { column: roles[side === "items" ? "item" : "user"], ids: new Set(log[side]) };
    const sheets = await openSide(engine, side, options.tables[side], logged);
    for (const name of untold) if (toldColumn(side, sheets[0], name) !== undefined) untold.delete(name);
    opened.push({ side, logged, sheets });
  }
  for (const name of untold)
    throw new UsageError(`--kinds names ${quoted(name)}, which is no column of --items or --users.`);

  for (const { side, logged, sheets } of opened) {
    await checkpoint(run, { stage: `Reading the ${side}` });
    const told = { key: options.columns?.[side], kinds: options.kinds };
    const attributes = await readAttributes(engine, side, sheets, logged, told, run);
    const vectors = side === "items" ? await pretrainedColumns(attributes, sheets, options, run) : [];
    sides[side] = new Side(packSide({ ...attributes, columns: [...attributes.columns, ...vectors] }));
    const shared = attributes.ids.filter((id) => logged.ids.has(id)).length;
    const [fresh, lacking] = [attributes.ids.length, logged.ids.size].map((count) =>
      counted(count - shared, side.slice(0, -1)),
    );
    run.onNote(`New, with attributes and no events: ${fresh}. In the log but not in that table: ${lacking}.`);
  }
  return sides;
}
