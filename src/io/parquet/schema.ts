// How each kind is stored. Every value may be null, and so may a list and its elements.

import type { ParquetType, SchemaElement } from "hyparquet";
import { elementKind, isList, isTextual, type Kind, type Schema } from "../../expr/tree.ts";

/** A value's definition level: how many of the optional fields on its path are there. */
export const LEVELS = { nullList: 0, emptyList: 1, nullElement: 2, element: 3 } as const;

export const scalarKind = (kind: Kind): Kind => (isList(kind) ? elementKind(kind) : kind);

export function physicalType(kind: Kind): ParquetType {
  if (isTextual(kind)) return "BYTE_ARRAY";
  return kind === "number" ? "DOUBLE" : kind === "boolean" ? "BOOLEAN" : "INT64";
}

export const pathOf = (name: string, kind: Kind): string[] => (isList(kind) ? [name, "list", "element"] : [name]);

function elementsOf(name: string, kind: Kind): SchemaElement[] {
  const optional = { name, repetition_type: "OPTIONAL" } as const;
  if (isList(kind))
    return [
      { ...optional, num_children: 1, converted_type: "LIST", logical_type: { type: "LIST" } },
      { name: "list", repetition_type: "REPEATED", num_children: 1 },
      ...elementsOf("element", elementKind(kind)),
    ];
  const leaf = { ...optional, type: physicalType(kind) };
  if (isTextual(kind)) return [{ ...leaf, converted_type: "UTF8", logical_type: { type: "STRING" } }];
  if (kind !== "time") return [leaf];
  const timestamp = { type: "TIMESTAMP", isAdjustedToUTC: false, unit: "MICROS" } as const;
  return [{ ...leaf, converted_type: "TIMESTAMP_MICROS", logical_type: timestamp }];
}

export const schemaElements = (schema: Schema): SchemaElement[] => [
  { name: "schema", num_children: Object.keys(schema).length },
  ...Object.entries(schema).flatMap(([name, kind]) => elementsOf(name, kind)),
];
