// Mistakes that must not compile. If one of them does, its directive is an error.
import { categorify, count, features, fillMissing, lastValues, log1p, oneHot, when } from "recsmith";
import { createHandler } from "recsmith/serve";

const plan = features({ item: "id", price: "number", time: "time", sale: "boolean" });

// @ts-expect-error: a misspelt column
plan.derive((c) => ({ a: log1p(c.prise) }));
// @ts-expect-error: an id is not a number
plan.derive((c) => ({ a: log1p(c.item) }));
// @ts-expect-error: a number is not a key
plan.derive((c) => ({ a: categorify(c.price) }));
// @ts-expect-error: a number is not a time
plan.derive((c) => ({ a: count({ at: c.price }) }));
// @ts-expect-error: not a length of time
plan.derive((c) => ({ a: count({ at: c.time, last: "7 days" }) }));
// @ts-expect-error: text cannot fill a number
plan.derive((c) => ({ a: fillMissing(c.price, "none") }));
// @ts-expect-error: a plan that is not fitted cannot transform
plan.transformRow({});

const fitted = await plan
  .derive((c) => ({
    hot: oneHot(c.item),
    seen: lastValues(c.item, 3, { at: c.time }),
    tag: when(c.sale, "sale", "full"),
  }))
  .fit("log.csv");
const row = fitted.transformRow({ item: 7, time: new Date() });
export const typed: [number | null, (string | null)[] | null, string | null] = [row.hot_3, row.seen, row.tag];
// @ts-expect-error: an input that was not passed through
row.price;
// @ts-expect-error: a price is a number
fitted.transformRow({ price: "cheap" });

export async function mounted(): Promise<Response> {
  const handler = await createHandler("model", { logFeatures: 0.01 });
  return handler.fetch(new Request("http://localhost/health"));
}
