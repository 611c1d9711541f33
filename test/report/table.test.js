import { expect, test } from "vitest";
import { alignedLines } from "../../src/report/table.ts";

test("columns line up by the cells of the terminal that their text takes", () => {
  const rows = [
    ["item", "rank", "note"],
    ["緑茶碗", "1", ""],
    ["cafe\u0301", "10", "new"],
  ];
  expect(alignedLines(rows, [false, true, false])).toEqual([
    "item    rank  note",
    "緑茶碗     1",
    "cafe\u0301      10  new",
  ]);
});
