import { calendar } from "./calendar.ts";
import { crosses } from "./crosses.ts";
import { lists } from "./lists.ts";
import { logic } from "./logic.ts";
import { numbers } from "./numbers.ts";
import type { Primitive } from "./primitive.ts";
import { text } from "./text.ts";
import { vectors } from "./vectors.ts";
import { words } from "./words.ts";

export const primitives: Readonly<Record<string, Primitive>> = {
  ...logic,
  ...numbers,
  ...text,
  ...crosses,
  ...words,
  ...lists,
  ...vectors,
  ...calendar,
};
