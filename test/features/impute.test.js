import { expect, test } from "vitest";
import { normal, seededRandom } from "../../src/base/random.ts";
import { features, fillByModel, fillMean, loadFeatures } from "../../src/index.ts";
import { useFolder } from "../support/harness.js";

const { fresh } = useFolder();
const plan = features({ engagement: "number", price: "number", category: "id" }).derive((c) => ({
  byModel: fillByModel(c.engagement, [c.price, c.category]),
  byMean: fillMean(c.engagement, { by: c.category }),
}));

function catalogue(count, seed) {
  const random = seededRandom(seed);
  return Array.from({ length: count }, () => {
    const category = Math.floor(random() * 8);
    const price = random() < 0.1 ? null : 100 * random();
    const truth = 1e6 + (price === null ? 80 : (category % 2 ? 1 : -1) * price) + 10 * category;
    return { category: `c${category}`, price, truth, engagement: truth + 3 * normal(random) };
  });
}

test("a new item's engagement follows from its price and category, in a table and in one row, and known values stay", async () => {
  const out = fresh("plan");
  const fitted = await plan.fit(catalogue(2000, 1), { out });
  const items = catalogue(200, 2).map((item) => ({ ...item, engagement: null }));
  const filled = await fitted.transform(items).toRows();
  const error = (name) =>
    Math.hypot(...filled.map((row, place) => row[name] - items[place].truth)) / Math.sqrt(items.length);
  expect(error("byModel")).toBeLessThan(4);
  expect(error("byMean")).toBeGreaterThan(25);
  const loaded = await loadFeatures(out);
  expect(items.map((item) => loaded.transformRow(item).byModel)).toEqual(
    filled.map(({ byModel }) => expect.closeTo(byModel, 6)),
  );
  expect(loaded.transformRow({ engagement: -5, price: 1 }).byModel).toBe(-5);
});

test("with no value to learn from it gives null, and with one, that one", async () => {
  const filled = async (engagement) =>
    (await plan.fit([{ engagement, price: 1, category: "a" }])).transformRow({ price: 2, category: "b" }).byModel;
  expect([await filled(null), await filled(0.1)]).toEqual([null, 0.1]);
});
