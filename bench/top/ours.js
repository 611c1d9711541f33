import { writeFileSync } from "node:fs";
import { load, recommendAll } from "../../dist/index.js";
import { input, timed } from "../side.js";

const recommender = await load(input.model);
const numbers = new Map(recommender.items.map((id, item) => [id, item]));
const lists = new Int32Array(10 * recommender.users.length);
await timed(async () => {
  let place = 0;
  for await (const list of recommendAll(recommender, { n: 10, threads: input.threads }))
    for (const { item } of list) lists[place++] = numbers.get(item);
});
writeFileSync(input.out, lists);
