// What needs no cluster. checks/spark has the rest.

import { expect, test } from "vitest";
import { parseAddress } from "../../src/engine/spark/address.ts";
import { checkVersion } from "../../src/engine/spark/session.ts";
import { features, tfIdf, train } from "../../src/index.ts";
import { cli } from "../support/harness.js";

test("a token brings TLS to any other machine, and no message repeats it", () => {
  expect(parseAddress("sc://spark.example/;token=a%3Bb=;x-cluster=7;spark.sql.shuffle.partitions=9")).toMatchObject({
    target: "spark.example:15002",
    isSecure: true,
    token: "a;b=",
    headers: { "x-cluster": "7" },
    settings: { "spark.sql.shuffle.partitions": "9" },
  });
  expect(parseAddress("sc://localhost:1/;token=a").isSecure).toBe(false);
  expect(() => parseAddress("spark://host/;token=secret")).toThrow(/^An engine is written sc:(?!.*secret)/);
});

test("a step that cannot run on a cluster is refused by name, before any connection", async () => {
  const rows = [{ user: "a", item: "b" }];
  const engine = "sc://127.0.0.1:0";
  const plan = features({ item: "text" }).derive((c) => ({ terms: tfIdf(c.item) }));
  await expect(plan.fit(rows, { engine })).rejects.toThrow(/"terms" uses .*tfIdf/);
  for (const [options, named] of [
    [{ model: "ease" }, /"ease" cannot run on Spark/],
    [{ task: "rating" }, /"rating" cannot/],
    [{ store: "model.store" }, /`store` cannot/],
    [{ features: plan }, /tfIdf/],
    [{ ranker: { features: plan } }, /tfIdf/],
  ])
    await expect(train(rows, { ...options, engine })).rejects.toThrow(named);
});

test("no spelling of a secret goes out in the clear, or comes back in a message", () => {
  for (const secret of ["Token=sesame", "authorization=Bearer%20sesame"]) {
    expect(parseAddress(`sc://spark.example/;${secret}`).isSecure).toBe(true);
    expect(cli("evaluate", "a", "b", `--engine=sc://spark.example/;${secret}`).stderr).toMatch(/=…'/);
  }
  expect(() => parseAddress("sc://spark.example/;use_ssl=1")).toThrow(/true or false/);
});

test("a server before Spark 4 is refused, as is a heartbeat that is no length of time", () => {
  expect(() => checkVersion("3.5.6", "spark:1")).toThrow(/spark:1 is version 3.5.6, and recsmith needs 4.0 or later/);
  for (const version of ["4.0.0-preview2", "10.1"]) expect(() => checkVersion(version, "spark:1")).not.toThrow();
  expect(() => parseAddress("sc://spark.example/;heartbeat=5")).toThrow(/heartbeat is a length of time/);
});
