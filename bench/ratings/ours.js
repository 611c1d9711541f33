import { readFileSync } from "node:fs";
import { input, run, timed } from "../side.js";
import { fitRater } from "./fit.js";

const { training, test } = JSON.parse(readFileSync(input.data, "utf8"));
const { factors, iterations } = input;
await timed(
  () => fitRater("svd++", training, { factors, iterations }, run),
  (rmseOf) => ({ rmse: rmseOf(test) }),
);
