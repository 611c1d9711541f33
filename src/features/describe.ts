// Plans, as a terminal or a notebook shows them.

import { counted, listed } from "../base/words.ts";
import { nodesOf } from "../expr/rewrite.ts";
import type { Expr, Schema } from "../expr/tree.ts";
import { tablePage } from "../report/display.ts";
import type { Page } from "../report/summary.ts";
import type { Definition } from "./fit/fit.ts";
import { isFitted, isHistory } from "./nodes.ts";
import type { OutputColumn } from "./outputs.ts";

const withKinds = (schema: Schema): string => listed(Object.entries(schema).map(([name, kind]) => `${name}: ${kind}`));

function readBy(output: Expr): string[] {
  const names = nodesOf([output], ({ op, args }) => (op === "attribute" ? [] : args)).flatMap(({ op, param }) => {
    if (op !== "attribute") return op === "column" ? `${param}` : [];
    const { table, name } = param as { table: string; name: string };
    return `${table}.${name}`;
  });
  return [...new Set(names)];
}

export function planPage({ inputs, joins, outputs, indicators }: Definition): Page {
  const rows = Object.entries(outputs).map(([name, output]) => {
    const nodes = nodesOf([output]);
    return {
      output: name,
      kind: indicators.includes(name) ? "indicators" : output.kind,
      reads: listed(readBy(output)),
      needs: [nodes.some(isFitted) ? "fitting" : [], nodes.some(isHistory) ? "history" : []].flat().join(", "),
    };
  });
  const lines = [
    `A plan of ${counted(rows.length, "output")}, not yet fitted.`,
    `Inputs: ${withKinds(inputs)}.`,
    ...joins.map(({ name, key, columns }) => `Joins ${name} by ${key}: ${withKinds(columns)}.`),
  ];
  return tablePage("plan", lines, rows);
}

export const schemaRows = (schema: readonly OutputColumn[]) =>
  schema.map(({ name, kind, cardinality, offset, embeddingSize }) => ({
    output: name,
    kind,
    cardinality: cardinality ?? "",
    offset: offset ?? "",
    embedding: embeddingSize ?? "",
  }));

export const fittedPage = (inputs: Schema, schema: readonly OutputColumn[]): Page =>
  tablePage(
    "fitted plan",
    [`A fitted plan of ${counted(schema.length, "column")}.`, `Inputs: ${withKinds(inputs)}.`],
    schemaRows(schema),
  );

/** Showing it must not run it: that may take long, and some sources can be read only once. */
export const transformPage = (schema: readonly OutputColumn[]): Page =>
  tablePage(
    "transform",
    `A transform to ${counted(schema.length, "column")}. Run it with toRows, toArrow or toFile.`,
    schemaRows(schema),
  );
