// What an engine works out from all the events of a list model, when only a sample of the users may come into memory. Each query
// is the twin of code that takes events in memory, and tests hold the two equal.

import type { Arrays } from "../../../../base/arrays.ts";
import { lazy, newMemo } from "../../../../base/lazy.ts";
import { checkpoint, type Run } from "../../../../base/run.ts";
import type { EventTable } from "../../../../dataset/events.ts";
import type { HeldHistories } from "../../../../dataset/histories.ts";
import type { Engine } from "../../../../engine/engine.ts";
import type { Source } from "../../../../pipeline/model.ts";
import type { ItemTotals } from "../ranker/item-totals.ts";
import { fetchHistories } from "./histories.ts";
import { RETRIEVERS } from "./retrievers.ts";
import { type EventTables, eventTables } from "./tables.ts";
import { itemTotals } from "./totals.ts";

/** All users' events up to one cut-off. Items are numbered as `loadHistories` numbers them. */
export interface ClusterEvents extends Pick<EventTables, "size"> {
  /** Undefined for a retriever that only this process can fit. */
  fit(retriever: Pick<Source, "model" | "options">, run: Run): Promise<Arrays> | undefined;
  itemTotals(): Promise<ItemTotals>;
  /** The events go to files of the scratch folder. */
  histories(run: Run): Promise<Omit<HeldHistories, "items">>;
}

export async function clusterEvents(engine: Engine, rows: EventTable): Promise<ClusterEvents> {
  const tables = await eventTables(engine, rows);
  const once = newMemo();
  return {
    size: tables.size,
    fit({ model, options }, run) {
      const fit = RETRIEVERS[model];
      return (
        fit &&
        once(JSON.stringify([model, options]), async () => {
          await checkpoint(run, { stage: `Fitting ${model} on the cluster` });
          return fit(tables, options as never);
        })
      );
    },
    itemTotals: lazy(() => itemTotals(tables)),
    histories: (run) => fetchHistories(tables, run),
  };
}
