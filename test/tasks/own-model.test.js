import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import * as r from "../../src/index.ts";
import { logLoss, sigmoid } from "../../src/metrics/classification.ts";
import { lightGbm, scoreOf, xgBoost } from "../support/foreign-trees.js";
import { cli, csv, useFolder } from "../support/harness.js";
import { DAY } from "../support/operators.js";
import { open } from "../support/serving.js";

const { fresh, file } = useFolder();
const leaf = (value) => ({ value, count: 10 });
const stump = (split, left, right) => ({ missing: "nan", ...split, left: leaf(left), right: leaf(right) });
const close = (values) => values.map((value) => expect.closeTo(value, 6));
const rowsIn = (path) => readFileSync(path, "utf8").trim().split("\n").map(JSON.parse);

describe("a click model on a row's own columns", () => {
  const names = ["price", "user_id", "unused"];
  const users = ["bob", "ann", "eve"];
  const trees = [
    stump({ feature: 0, threshold: 0.1, defaultLeft: true }, 1, -1),
    stump({ feature: 1, codes: [1] }, 2, 0),
  ];
  const path = file("model.txt", lightGbm.write(trees, names, { levels: [users] }));
  const random = seededRandom(0);
  const rows = Array.from({ length: 600 }, (_, row) => ({
    price: [0.1, 0.1 + 1e-12, null, 5][row % 4],
    user_id: [...users, "new", null][row % 5],
    unused: row,
  }));
  const margins = rows.map(({ price, user_id }) =>
    scoreOf(lightGbm, trees, [price ?? Number.NaN, users.indexOf(user_id)]),
  );
  const labelled = rows.map((row, place) => ({ ...row, label: Number(random() < sigmoid(margins[place])) }));
  const labels = labelled.map(({ label }) => label);

  test("predicts for rows, tables and requests alike, and forgets a deleted user", async () => {
    const out = fresh("model");
    await r.importModel(path, { out });
    const model = await r.load(out);
    const expected = close(margins.map(sigmoid));
    expect(await model.predict(rows)).toEqual(expected);
    expect((await r.predict(model, rows).toRows()).map(({ prediction }) => prediction)).toEqual(expected);
    const server = await open(out);
    expect((await server.ask("predict", { rows })).predictions).toEqual(expected);

    const [ann, stranger] = ["ann", "new"].map((user_id) => ({ price: 5, user_id }));
    await server.remove("/v1/users/ann");
    const { predictions } = await server.ask("predict", { rows: [ann, stranger] });
    expect(predictions).toEqual(close([sigmoid(-1), sigmoid(-1)]));
    // The file still has the user, and the folder still knows better.
    await r.importModel(path, { out });
    expect(await (await r.load(out)).predict(ann)).toBeCloseTo(sigmoid(-1), 6);
  });

  test("claims no figures until it is evaluated, and has no choices to reuse", async () => {
    const out = fresh("model");
    expect(cli("import", path, "--out", out).stdout).toContain("Imported 2 trees on 3 features from LightGBM");
    const page = readFileSync(join(out, "report.html"), "utf8");
    expect([/has not been measured/.test(page), /log loss|held-out|NaN/i.test(page)]).toEqual([true, false]);
    const { model } = await (await open(out)).get("/v1/status");
    expect([model.name, model.quality.figures]).toEqual(["LightGBM model", {}]);
    const { stdout } = cli("evaluate", out, file("rows.csv", csv(labelled)));
    expect(stdout).toMatch(new RegExp(`log loss +${logLoss(margins, labels).toFixed(4)}`));
    await expect(r.train(labelled, { reuse: out })).rejects.toThrow(/trained by LightGBM/);
  });

  test("loses by a shuffle what the definition says, for features and groups", async () => {
    const model = await r.importModel(path);
    const groups = { all: names };
    const found = await r.importance(model, labelled, { groups, shuffles: 60 });
    /** The mean rise in the loss, when a row takes these features from any row. */
    function expectedRise(taken) {
      const cells = rows.map(({ price, user_id }) => [price ?? Number.NaN, users.indexOf(user_id)]);
      const losses = cells.slice(0, 20).map((other) => {
        const mixed = cells.map((own) => own.map((cell, feature) => (taken.includes(feature) ? other[feature] : cell)));
        return logLoss(
          mixed.map((row) => scoreOf(lightGbm, trees, row)),
          labels,
        );
      });
      return losses.reduce((sum, loss) => sum + loss / losses.length, 0) - logLoss(margins, labels);
    }
    const near = (taken) => ({ importance: expect.closeTo(expectedRise(taken), 1.7) });
    expect(found).toMatchObject({
      score: expect.closeTo(logLoss(margins, labels), 6),
      features: [
        { feature: "price", ...near([0]) },
        { feature: "user_id", ...near([1]) },
        { feature: "unused", importance: 0, deviation: 0 },
      ],
      groups: [{ group: "all", ...near([0, 1]) }],
    });
    await expect(r.importance(model, labelled, { groups: { a: ["cost"] } })).rejects.toThrow(/no feature "cost"/);
  });

  test("reads padded and empty categories as cells are read, and true and false as 1 and 0", async () => {
    const own = [stump({ feature: 0, codes: [0] }, 1, 0), stump({ feature: 0, codes: [1] }, 2, 0)];
    own.push(stump({ feature: 1, threshold: 0.5 }, 0, -4));
    const written = (levels) =>
      file(
        "model.txt",
        lightGbm.write(own, ["brand", "flag"], { levels: [levels] }).replace(/(feature_infos=\S+) .*/, "$1 [0:1]"),
      );
    const model = await r.importModel(written(["", " x", "y"]));
    const given = [
      ["", true],
      [" x", false],
      ["y", true],
    ].map(([brand, flag]) => ({ brand, flag }));
    const expected = close([-3, 2, -4].map(sigmoid));
    expect(await model.predict(given)).toEqual(expected);
    expect(await model.predict({ brand: "x", flag: 1 })).toBeCloseTo(sigmoid(-2), 6);
    for (const table of [given, file("rows.csv", csv(given))])
      expect((await r.predict(model, table).toRows()).map(({ prediction }) => prediction)).toEqual(expected);
    await expect(r.importModel(written(["x", " x", "y"]))).rejects.toThrow(/"x".* " x", which are read as one/);
  });

  test("must give probabilities", async () => {
    const ranker = file("model.txt", lightGbm.write(trees, names, { objective: "lambdarank" }));
    await expect(r.importModel(ranker)).rejects.toThrow(/objective "lambdarank"/);
  });
});

describe("a click model on a fitted plan", async () => {
  const START = Date.UTC(2025, 0, 1);
  const log = Array.from({ length: 40 }, (_, row) => ({
    item_id: `p${row % 3}`,
    time: START + row * DAY,
    colour: row % 2 ? "red" : "blue",
    clicked: row % 5 === 0,
  }));
  const base = fresh("plan");
  await r
    .features({ item_id: "id", time: "time", colour: "id", clicked: "boolean" })
    .derive((c) => ({
      clicked: c.clicked,
      colour: c.colour,
      when: c.time,
      is: r.oneHot(c.colour),
      "item rows": r.count({ by: c.item_id, at: c.time }),
    }))
    .fit(log, { out: base });
  const trees = [stump({ feature: 0, threshold: 14.5 }, -1, 1), stump({ feature: 1, threshold: 0.5 }, 0, 0.5)];
  const modelOn = (names, library = lightGbm) => file("model", library.write(trees, names));

  test("reads its outputs by name, and follows live events", async () => {
    const out = fresh("model");
    await r.importModel(modelOn(["item_rows", "is_3"]), { base, out });
    const server = await open(out);
    const row = { item_id: "p0", colour: "blue" };
    const ask = async () => (await server.ask("predict", { rows: [row] })).predictions;
    expect(await ask()).toEqual(close([sigmoid(-0.5)]));
    // The first is a copy of a training row.
    await server.send({ ...log[39], time: new Date(log[39].time) });
    expect(await ask()).toEqual(close([sigmoid(-0.5)]));
    await server.send({ ...row, time: new Date(START + 50 * DAY) });
    expect(await ask()).toEqual(close([sigmoid(1.5)]));
  });

  test.each([
    [["item_rows", "weight"], {}, /reads "weight", which the plan in .* does not give/],
    [["item_rows", "colour"], {}, /"colour" is text in the plan/],
    [["item_rows", "when"], {}, /"when" is of kind time/],
    [["item_rows", "clicked"], { columns: { label: "clicked" } }, /"clicked" reads the row's own outcome/],
  ])("refuses %j with %j", async (names, options, reason) => {
    await expect(r.importModel(modelOn(names), { base, ...options })).rejects.toThrow(reason);
  });
});

describe("a second stage", async () => {
  const shop = r.simulateShop({ users: 90, items: 80, sessions: 700 });
  const all = [...shop.events].sort((a, b) => a.event_time - b.event_time);
  const events = all.slice(0, Math.floor(0.85 * all.length));
  const later = all.slice(events.length);
  const base = fresh("model");
  const trained = await r.train(events, { model: "two-stage", effort: "quick", split: { by: "time" }, out: base });
  const path = fresh("candidates.jsonl");
  const { features, ...sizes } = await r.exportCandidates(trained, path);
  const table = rowsIn(path);
  const names = ["rank_by_ease", "popularity"];
  const middle = table.map(({ popularity }) => popularity).sort((a, b) => a - b)[table.length >> 1];
  const trees = [stump({ feature: 0, threshold: 5 }, 1, -1), stump({ feature: 1, threshold: middle }, 0, 0.5)];

  test("the table has whole requests, labelled by what came after the cut-off, from sources that had not seen it", () => {
    expect(Object.keys(table[0])).toEqual(["part", "request", "user", "item", "label", "gain", ...features]);
    expect([...new Set(table.map(({ part }) => part))]).toEqual(["train", "validation", "test"]);
    expect(table.every(({ request }, row) => [0, 1].includes(request - (table[row - 1]?.request ?? 0)))).toBe(true);
    expect(sizes).toEqual({ rows: table.length, requests: table.at(-1).request + 1 });
    expect(table.every(({ label, gain }) => label > 0 === gain > 0 && (gain < 1 || label === 4))).toBe(true);

    const from = Date.parse(/the test from (\S+Z)/.exec(trained.report.notes.join())[1]);
    const pairs = new Set(events.filter((one) => one.event_time >= from).map((one) => `${one.user_id} ${one.item_id}`));
    const positives = table.filter(({ part, label }) => part === "test" && label > 0);
    expect(positives.length).toBeGreaterThan(50);
    expect(positives.filter(({ user, item }) => !pairs.has(`${user} ${item}`))).toEqual([]);
    // The first request is a batch at the cut-off itself.
    const [{ user, likes }] = positives;
    const before = events.filter((one) => one.user_id === user && one.event_time < from);
    expect(Math.round(likes)).toBe(new Set(before.map(({ item_id }) => item_id)).size);
  });

  test.each([
    ["LightGBM", lightGbm, "lambdarank"],
    ["XGBoost", xgBoost, "rank:ndcg"],
  ])("%s's trees alone give the scores and the reasons", async (library, writer, objective) => {
    const model = await r.importModel(file("model", writer.write(trees, names, { objective })), { base });
    const user = trained.users[0];
    const list = await model.recommend({ user, n: 20, explain: true });
    const { rows } = await (await open(base, { store: fresh("store") })).ask("features", {
      user,
      items: list.map(({ item }) => item),
    });
    const cellsOf = (row) => names.map((name) => Object.values(row)[1 + features.indexOf(name)] ?? Number.NaN);
    const margins = rows.map((row) => scoreOf(writer, trees, cellsOf(row)));
    expect(new Set(margins).size).toBeGreaterThan(1);
    expect(list.map(({ score }) => score)).toEqual(close(margins.map(sigmoid)));
    expect(list[0].features.map(({ effect }) => Math.abs(effect))).toEqual([1, 0.25]);
    expect(model.report).toMatchObject({ imported: { library, trees: 2 }, test: { metrics: null }, validation: [] });
    expect([model.report.recalls, model.report.showcase]).toEqual([undefined, undefined]);
  });

  test("in place, it can be evaluated, weighed, reused and rolled back", async () => {
    const out = fresh("model");
    await trained.save(out);
    const model = await r.importModel(file("model", lightGbm.write(trees, names)), { base: out, out });
    expect((await r.evaluate(model, later)).metrics.ndcg).toBeGreaterThan(0);
    const found = await r.importance(model, later);
    expect(found.features.filter(({ importance }) => importance !== 0)).toHaveLength(2);
    expect(found.groups.find(({ group }) => group === "ease").importance).toBeGreaterThan(0);
    expect(found.groups.find(({ group }) => group === "slist").importance).toBe(0);

    const { report } = await r.train(events, { reuse: out });
    expect([report.imported, report.test.users > 0]).toEqual([undefined, true]);
    expect(report.notes.join()).toContain("but not its ranker from LightGBM");
    await r.rollback(out);
    expect((await r.load(out)).report).toEqual(JSON.parse(JSON.stringify(trained.report)));
  });

  test("a deleted user is in no table, nor in a model imported from the folder", async () => {
    const folder = fresh("model");
    await trained.save(folder);
    const { user } = table.at(-1);
    await (await open(folder)).remove(`/v1/users/${user}`);
    const again = fresh("candidates.jsonl");
    expect(cli("export", folder, "--candidates", again).status).toBe(0);
    expect(rowsIn(again).filter((row) => [user, "", null].includes(row.user))).toEqual([]);
    // A cumulative export still has what they did before.
    await r.exportCandidates(await r.load(folder), again, { later: all });
    expect(rowsIn(again).filter((row) => row.user === user)).toEqual([]);
    const out = fresh("model");
    await r.importModel(file("model", lightGbm.write(trees, names)), { base: folder, out });
    expect((await r.load(out)).users).toEqual(trained.users.filter((id) => id !== user));
  });

  test("a released model with a config explains, and its candidates come from later events", async () => {
    const model = await r.load(new URL("../formats/v3/two-stage", import.meta.url).pathname);
    const [user] = model.users;
    const [{ item, features: reasons }] = await model.recommend({ user, explain: true });
    expect(reasons.map(({ effect }) => Number.isFinite(effect))).toEqual([true, true, true]);
    await expect(r.exportCandidates(model, path)).rejects.toThrow(/features of a config.*later/);
    const again = fresh("candidates.jsonl");
    const next = [{ user_id: user, item_id: item, event_type: "purchase", event_time: "2025-02-01 10:00:00" }];
    const exported = await r.exportCandidates(model, again, { later: next });
    expect(exported.features.at(-1)).toMatch(/^config_\w+$/);
    expect(new Set(rowsIn(again).flatMap((row) => (row.label > 0 ? `${row.part} ${row.item}` : [])))).toEqual(
      new Set([`test ${item}`]),
    );
  });
});

test("an automatic recipe loses columns that are noise, and a reuse keeps it so", async () => {
  const random = seededRandom(1);
  const rows = Array.from({ length: 12_000 }, () => {
    const price = random();
    const device = random() < 0.5 ? "phone" : "desk";
    const label = Number(random() < sigmoid(4 * (0.5 - price) + (device === "phone" ? 0.5 : -0.5)));
    return { price, noise1: random(), noise2: random(), noise3: random(), noise4: random(), device, label };
  });
  const out = fresh("model");
  const model = await r.train(rows, { model: "gbdt", out });
  // By chance, some noise seems to help.
  expect(model.report.pruned.join()).toMatch(/^noise\d(,noise\d)+$/);
  expect(model.report.pruned.filter((name) => model.report.features.includes(name))).toEqual([]);
  const kept = [1, 2, 3, 4].map((one) => `noise${one}`).filter((name) => !model.report.pruned.includes(name));
  const left = Object.fromEntries(kept.map((name) => [name, 0.5]));
  expect(await r.predict(model, [{ price: 0.1, device: "phone", ...left }]).toRows()).toMatchObject([
    { prediction: expect.closeTo(sigmoid(2.1), 1) },
  ]);
  const { report } = await r.train(rows, { reuse: out });
  expect([report.pruned, report.features]).toEqual([model.report.pruned, model.report.features]);
});
