// One text, by every way in.

import fc from "fast-check";
import { expect, test } from "vitest";
import { features, train } from "../../src/index.ts";
import { checkProperty, useFolder } from "../support/harness.js";
import { open } from "../support/serving.js";

const { fresh, file } = useFolder();
const two = (number) => `${number}`.padStart(2, "0");
const grouped = (whole, mark) => `${whole}`.replace(/\B(?=(\d{3})+$)/g, mark);
const amount =
  (thousands, decimal, sign = "") =>
  (cents) =>
    `${sign}${grouped(Math.floor(cents / 100), thousands)}${cents % 100 === 0 ? "" : decimal + two(cents % 100)}`;

const AMOUNTS = [
  amount("", "."),
  amount(",", "."),
  amount(".", ","),
  amount(" ", ","),
  amount("", ","),
  amount(",", ".", "$"),
];
const DATES = [
  (y, m, d) => `${y}-${two(m)}-${two(d)}`,
  (y, m, d) => `${two(d)}/${two(m)}/${y}`,
  (y, m, d) => `${m}/${d}/${y}`,
  (y, m, d) => `${d}.${m}.${y}`,
  (y, m, d) => `${y}/${m}/${d}`,
  (y, m, d) => `${d} ${"Jan Feb Mar Apr May Jun".split(" ")[m - 1]} ${y}`,
];

// Whole thousands and early days are the ones that could be read in two ways.
const value = fc.record({
  cents: fc.oneof(
    fc.integer({ min: 1, max: 1e8 }),
    fc.integer({ min: 1000, max: 9999 }).map((whole) => 100 * whole),
  ),
  date: fc.tuple(fc.integer({ min: 2020, max: 2024 }), fc.integer({ min: 1, max: 6 }), fc.integer({ min: 1, max: 14 })),
  pad: fc.constantFrom("", " ", "\u00a0"),
});
const locale = fc.record({
  amount: fc.constantFrom(...AMOUNTS),
  date: fc.constantFrom(...DATES),
  values: fc.array(value, { minLength: 4, maxLength: 8 }),
});

test("a text has one value in a file, a library call, a request, an event, an edit and a condition", {
  timeout: 120_000,
}, async () => {
  await checkProperty(8, locale, async ({ amount, date, values: drawn }) => {
    // The first row shows how its columns are written.
    const values = [{ cents: 123456750, date: [2024, 1, 31], pad: "" }, ...drawn];
    const expected = values.map(({ cents, date: [y, m, d] }, row) => ({
      item: `p${row}`,
      price: cents / 100,
      added: Date.UTC(y, m - 1, d),
    }));
    const texts = values.map(({ cents, date: day, pad }, row) => ({
      item: `p${row}${pad}`,
      price: pad + amount(cents),
      added: date(...day) + pad,
    }));
    const table = file(
      "items.csv",
      ["item;price;added", ...texts.map((row) => Object.values(row).join(";"))].join("\n"),
    );

    const plan = fresh("plan");
    const fitted = await features({ item: "id", price: "number", added: "time" })
      .derive((c) => ({ item: c.item, price: c.price, added: c.added }))
      .fit(table, { out: plan });
    const planned = await open(plan);
    expect(await fitted.transform(table).toRows()).toEqual(expected);
    expect(await fitted.transform(texts.slice(1)).toRows()).toEqual(expected.slice(1));
    expect(texts.map((row) => fitted.transformRow(row))).toEqual(expected);
    expect((await planned.ask("features", { rows: texts })).rows).toEqual(expected);
    await planned.close();

    const out = fresh("model");
    const log = file(
      "log.csv",
      ["user;item;time", ...texts.map(({ item, added }, row) => `u${row % 2};${item};${added}`)].join("\n"),
    );
    await train(log, { items: table, model: "popular", threads: 1, out });
    const server = await open(out);
    await server.ask("items", { items: texts.map((row) => ({ ...row, item: `new-${row.item}` })) });
    await server.send(...texts.map(({ item, added }, row) => ({ user: `live${row}`, item, time: added })));
    for (const [row, { item, ...attributes }] of expected.entries()) {
      for (const id of [item, `new-${item}`])
        expect((await server.get(`/v1/items/${id}`)).attributes).toEqual(attributes);
      const { price, added } = texts[row];
      expect(await server.list({ where: { price, added }, n: 30 })).toEqual(
        expect.arrayContaining([item, `new-${item}`]),
      );
      expect((await server.get(`/v1/users/live${row}`)).events).toMatchObject([
        { item, time: new Date(attributes.added).toISOString() },
      ]);
    }
    await server.close();
  });
});

test("a dirty cell does not change how the rest of a catalogue's column is read", async () => {
  const prices = ["1.234", "2,50", "on request", "3", "4,5", "7"];
  const items = file("items.csv", `item;price\n${prices.map((price, row) => `p${row};${price}`).join("\n")}`);
  const model = await train(
    prices.map((_, row) => ({ user: `u${row % 2}`, item: `p${row}` })),
    { items, model: "popular" },
  );
  expect(await model.recommend({ where: { price: 1234 } })).toMatchObject([{ item: "p0" }]);
});

test("2.0 stays a name of its own wherever it stood beside 2.5, and is 2 elsewhere", async () => {
  const fit = (...ids) =>
    features({ id: "id" })
      .derive((c) => ({ id: c.id }))
      .fit(ids.map((id) => ({ id })));
  const names = await fit("2.0", "2.5");
  const wholes = await fit("2", "3");
  for (const [fitted, id] of [
    [names, "2.0"],
    [wholes, "2"],
  ])
    expect([fitted.transformRow({ id: "2.0" }), ...(await fitted.transform([{ id: "2.0" }]).toRows())]).toEqual([
      { id },
      { id },
    ]);
});

test("a catalogue's day numbers are asked about, and are then dates", async () => {
  const rows = [0, 1].map((row) => ({ user: row, item: row }));
  const items = file("items.csv", "item,date_added\n0,45292\n1,45658\n");
  await expect(train(rows, { items, model: "popular" })).rejects.toThrow(/`dates: "serial"`/);
  const model = await train(rows, { items, model: "popular", dates: "serial" });
  expect(await model.recommend({ where: { date_added: "2025-01-01" } })).toMatchObject([{ item: "1" }]);
});

test("a typed time is itself, even where its digits would be seconds or a packed date", async () => {
  const times = [1000, 20_240_101, 45_000];
  const fitted = await features({ at: "time" })
    .derive((c) => ({ at: c.at }))
    .fit([{ at: 1 }]);
  for (const at of times) {
    const path = fresh("times.parquet");
    await fitted.transform([{ at: new Date(at) }]).toFile(path);
    expect(await fitted.transform(path).toRows()).toEqual([{ at }]);
  }
});
