// Batches as an Arrow file, with the types that Parquet files get.

import {
  bool,
  Column,
  columnFromArray,
  type DataType,
  field,
  float64,
  int64,
  list,
  TimeUnit,
  tableFromColumns,
  tableToIPC,
  timestamp,
  utf8,
} from "@uwdata/flechette";
import { type Batch, elementKind, isList, isTextual, type Kind, type Schema, valueAt } from "../expr/tree.ts";

function typeOf(kind: Kind): DataType {
  if (isList(kind)) return list(field("item", typeOf(elementKind(kind))));
  if (isTextual(kind)) return utf8();
  if (kind === "time") return timestamp(TimeUnit.MILLISECOND);
  return kind === "boolean" ? bool() : kind === "integer" ? int64() : float64();
}

/** In the IPC file format, which Feather is too. Each batch becomes a record batch. */
export async function arrowFile(schema: Schema, batches: AsyncIterable<Batch>): Promise<Uint8Array> {
  const fields = Object.entries(schema).map(([name, kind]) => ({
    name,
    type: typeOf(kind),
    data: [] as Column<unknown>["data"][number][],
  }));
  for await (const { length, columns } of batches)
    for (const { name, type, data } of length > 0 ? fields : []) {
      const cells = Array.from({ length }, (_, row) => valueAt(columns[name], row));
      data.push(...columnFromArray(cells, type).data);
    }
  const table = tableFromColumns(fields.map(({ name, type, data }) => [name, new Column(data, type)]));
  return tableToIPC(table, { format: "file" }) as Uint8Array;
}
