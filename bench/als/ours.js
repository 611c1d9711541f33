import { writeFileSync } from "node:fs";
import { factorize } from "../../dist/models/retrieval/factorize.js";
import { input, readArray, run, timed } from "../side.js";

const [offsets, indices] = ["offsets", "indices"].map((name) => readArray(Int32Array, `${input.data}.${name}`));
const values = new Float32Array(indices.length).fill(input.confidence);
const { users, items } = await timed(() => factorize({ offsets, indices, values }, input.items, input, run));
writeFileSync(`${input.out}.users`, users);
writeFileSync(`${input.out}.items`, items);
