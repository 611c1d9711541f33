// A shop's log often says on each row what the item costs, and what kind it is.

import { mapValues } from "../base/grouping.ts";
import { option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { type Engine, ORDINAL, type Table } from "../engine/engine.ts";
import { fetchBatch } from "../engine/query.ts";
import { readColumns } from "../io/columns.ts";
import { inferFormat } from "../io/formats/all.ts";
import type { FileFormat } from "../io/formats/format.ts";
import { type ColumnRef, findColumn, hasPlainColumn, type InputFile } from "../io/input-files.ts";
import { amountIn, asText, attributeReader, isAmount, orMissing } from "./attributes/cells.ts";
import type { Attribute } from "./attributes/table.ts";
import type { EventTable } from "./events.ts";

/** Each one's usual names, the likeliest first. */
export const FACT_NAMES = {
  price: ["price", "unitprice", "itemprice", "productprice", "saleprice"],
  category: ["category", "categoryid", "categorycode", "genre", "genres"],
  brand: ["brand", "brandid", "merchant", "seller"],
};
export const FACTS = Object.keys(FACT_NAMES) as (keyof typeof FACT_NAMES)[];
export type FactColumns = { readonly [Fact in (typeof FACTS)[number]]?: ColumnRef | null };

export type LoggedFacts = Table & { readonly format: FileFormat };

/** Those columns as text, so that no cell of theirs can stop a training. */
export async function readFacts(
  engine: Engine,
  files: readonly InputFile[],
  declared: FactColumns,
  run: Run,
): Promise<LoggedFacts | undefined> {
  const isPlain = (name: string) => files.every((file) => hasPlainColumn(file, name));
  const found = FACTS.flatMap((fact) => {
    const column = declared[fact] === undefined ? FACT_NAMES[fact].find(isPlain) : declared[fact];
    return column ? [[fact, files[0].names[findColumn(files[0], column)]]] : [];
  });
  if (found.length === 0) return undefined;
  run.onNote(
    `A ranker may also read each item's last ${found.map((pair) => pair.join("=")).join(", ")}. Change with ${option("columns")}.`,
  );
  const from = Object.fromEntries(found);
  const table = await readColumns(
    engine,
    files,
    mapValues(from, () => "text" as const),
    from,
    run,
  );
  return { ...table, format: files[0].format };
}

/** For each of the items, the last value that these events give. */
export async function lastFacts(
  engine: Engine,
  facts: LoggedFacts,
  events: EventTable,
  items: readonly string[],
  run: Run,
): Promise<Attribute[]> {
  const columns: Attribute[] = [];
  for (const name of Object.keys(facts.schema)) {
    // Groupings and joins, where a window would sort every row.
    const declared = `(SELECT ${ORDINAL}, item, coalesce(time, 0) AS time FROM ${events.sql} JOIN ${facts.sql} USING (${ORDINAL}) WHERE ${name} <> '')`;
    const latest = await engine.store(`SELECT item, max(time) AS time FROM ${declared} GROUP BY item`);
    const rows = `(SELECT item, max(${ORDINAL}) AS ${ORDINAL} FROM ${declared} JOIN ${latest} USING (item, time) GROUP BY item)`;
    const query = `SELECT item, ${name} AS cell FROM ${facts.sql} JOIN ${rows} USING (${ORDINAL})`;
    const last = await fetchBatch(engine, query, { item: "id", cell: "text" });
    const texts = new Map((last.columns.item as string[]).map((item, row) => [item, asText(last.columns.cell[row])]));
    const cells = items.map((item) => texts.get(item) ?? null);
    const amounts = cells.filter((text) => text !== null && isAmount(text)).map((text) => amountIn(text as string));
    const columnFormat = name === "price" ? inferFormat("number", facts.format, amounts, run) : undefined;
    const format = {
      meaning: name === "price" ? "number" : "category",
      columnFormat: columnFormat?.rewrite && columnFormat.name,
    } as const;
    columns.push({ name, ...format, cells: cells.map(attributeReader(format)).map(orMissing) });
  }
  return columns;
}
