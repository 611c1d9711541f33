// Batches, from and to the Arrow streams that Spark Connect sends.

import type { Column as ArrowColumn, DataType } from "@uwdata/flechette";
import { mapValues } from "../../base/grouping.ts";
import { requirePackage } from "../../base/installed.ts";
import {
  type Batch,
  type Column,
  elementKind,
  isList,
  isTextual,
  type Kind,
  type Scalar,
  type Schema,
  type Value,
  valueAt,
} from "../../expr/tree.ts";

const { bool, float64, int64, list, Type, tableFromArrays, tableFromIPC, tableToIPC, utf8 } =
  requirePackage<typeof import("@uwdata/flechette")>("@uwdata/flechette");

const NUMERIC: readonly number[] = [Type.Int, Type.Float, Type.Decimal];

const plain = (value: unknown): Scalar => (typeof value === "bigint" ? Number(value) : (value as Scalar));

function columnOf(column: ArrowColumn<unknown>): Column {
  const values = column.toArray() as ArrayLike<unknown>;
  if (column.type.typeId === Type.List)
    return Array.from(values, (cell) => (cell === null ? null : Array.from(cell as ArrayLike<unknown>, plain)));
  if (!NUMERIC.includes(column.type.typeId)) return values as Value[];
  const numbers = new Float64Array(values.length);
  for (let row = 0; row < values.length; row++) numbers[row] = values[row] === null ? Number.NaN : Number(values[row]);
  return numbers;
}

export function batchFrom(bytes: Uint8Array): Batch {
  // A copy starts on a boundary that typed arrays can be laid over.
  const table = tableFromIPC(new Uint8Array(bytes), { useBigInt: true });
  return {
    length: table.numRows,
    columns: Object.fromEntries(table.names.map((name, place) => [name, columnOf(table.getChildAt(place))])),
  };
}

function typeOf(kind: Kind): DataType {
  if (isList(kind)) return list(typeOf(elementKind(kind)));
  return isTextual(kind) ? utf8() : kind === "boolean" ? bool() : kind === "integer" ? int64() : float64();
}

/** The rows `from` up to `to`. */
export function arrowOf(schema: Schema, { columns }: Batch, from: number, to: number): Uint8Array {
  const cells = mapValues(schema, (_, name) =>
    Array.from({ length: to - from }, (_, row) => valueAt(columns[name], from + row)),
  );
  return tableToIPC(tableFromArrays(cells, { types: mapValues(schema, typeOf) }), { format: "stream" }) as Uint8Array;
}
