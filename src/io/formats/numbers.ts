import { option } from "../../base/option-names.ts";
import { replace, replaceAll } from "../../expr/text.ts";
import type { Textual } from "../../expr/tree.ts";
import { type ColumnFormat, oneOf, TEXT, wholly } from "./format.ts";

/** No separator of thousands, which could be a decimal comma. */
const MONEY = /^((-[$€£¥] ?|[$€£¥] ?-?)\d+(\.\d+)?|-?\d+(\.\d+)? ?[$€£¥])$/;

const SPACE = " \u00a0\u202f";
const quantity = (digits: string): string => `(?:-?[$€£¥][${SPACE}]?)?-?(?:${digits})(?:[${SPACE}]?[$€£¥])?`;
const grouped = (marks: string): string => `[1-9]\\d{0,2}(?:[${marks}]\\d{3})+`;
const written = (marks: string, decimal: string): string =>
  quantity(`(?:\\d+|${grouped(`${marks}${SPACE}'`)})(?:${decimal}\\d+(?:[eE][+-]?\\d+)?)?`);
/** A mark that cannot separate thousands, or one after the other mark, or that other mark twice. */
const proofOf = (decimal: string, other: string): RegExp =>
  new RegExp(
    `${decimal}(?:\\d\\d?|\\d{4,})(?:\\D|$)|(?:\\d{4}|(?:^|\\D)0|\\d[${SPACE}']\\d{3})${decimal}|${other}\\d{3}[.,]`,
  );
const without = (marks: string, text: Textual): Textual => replaceAll(text, `[${marks}${SPACE}'$€£¥]`, "");

export const WITH_COMMAS = oneOf(written(".", ","));
export const WITH_POINTS = oneOf(written(",", "\\."));
const WIDE = "０１２３４５６７８９．－";
/** As Chinese and Japanese keyboards type them. */
export const FULL_WIDTH = /^[-－]?[\d０-９]+([.．][\d０-９]+)?$/;

const sayWhich = () =>
  `Say which mark is the decimal one with ${option("decimal", "comma")} or ${option("decimal", "point")}`;

export const NUMBER_FORMATS: readonly ColumnFormat[] = [
  {
    name: "decimal comma",
    kind: "number",
    formats: TEXT,
    some: oneOf(".*[$€£¥].*", quantity(`.*,.*|${grouped(".")}|${grouped(`${SPACE}'`)}`)),
    all: WITH_COMMAS,
    settled: { by: "decimal", as: "comma", proof: proofOf(",", "\\."), typedProof: /,/ },
    meaning: "numbers with a decimal comma",
    rewrite: (text) => replace(without(".", text), ",", "."),
  },
  {
    name: "thousands",
    kind: "number",
    formats: TEXT,
    some: new RegExp(`\\d[,${SPACE}']\\d{3}|[$€£¥]`),
    all: WITH_POINTS,
    settled: { by: "decimal", as: "point", proof: new RegExp(`\\.|,\\d{3},|\\d[${SPACE}']\\d{3}`) },
    meaning: "numbers with marks between thousands",
    rewrite: (text) => without(",", text),
  },
  {
    name: "unclear comma",
    kind: "number",
    formats: TEXT,
    some: /,/,
    all: oneOf(quantity("\\d+|\\d{1,3},\\d{3}")),
    get meaning() {
      return `may have a decimal comma, or one between thousands. ${sayWhich()}`;
    },
  },
  {
    name: "unclear point",
    kind: "number",
    formats: ["semicolons"],
    some: /\./,
    all: oneOf(quantity("\\d{1,3}|[1-9]\\d{0,2}\\.\\d{3}")),
    settled: { by: "decimal", as: undefined },
    get meaning() {
      return `may have a decimal point, or one between thousands. ${sayWhich()}`;
    },
  },
  {
    name: "full width",
    kind: "number",
    formats: TEXT,
    some: new RegExp(`[${WIDE}]`),
    all: FULL_WIDTH,
    meaning: "numbers with full-width digits",
    rewrite: (text) => [...WIDE].reduce((sofar, wide) => replace(sofar, wide, wide.normalize("NFKC")), text),
  },
  {
    name: "money",
    kind: "number",
    formats: TEXT,
    ...wholly(MONEY),
    meaning: "numbers, without their currency sign",
    rewrite: (text) => without("", text),
  },
];
