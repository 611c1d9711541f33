import type { Kind } from "../expr/tree.ts";

export const MEANINGS = ["id", "category", "number", "time", "text", "list", "vector", "image", "useless"] as const;
export type Meaning = (typeof MEANINGS)[number];

/** What a column is read as when the user has said what it is. */
export const KIND_OF_MEANING: Readonly<Record<Meaning, Kind>> = {
  id: "id",
  category: "text",
  number: "number",
  time: "time",
  text: "text",
  list: "id[]",
  vector: "number[]",
  image: "text",
  useless: "text",
};

export const EMAIL = /^[^\s@]+@[^\s@]+\.\w+$/;
