import assert from "node:assert/strict";
import type { MetricPlugin, UserList } from "../models/plugins/metric.ts";
import type { Contract } from "./contract.ts";

const listOf = (items: string, relevant: string, k: number): UserList => ({
  items: [...items],
  relevant: new Map([...relevant].map((item) => [item, 1])),
  k,
});

const LISTS = {
  "an empty list": listOf("", "a", 3),
  "a list shorter than k": listOf("a", "ab", 3),
  "a list of one": listOf("a", "a", 1),
  "no hit": listOf("abc", "x", 3),
  "only hits": listOf("abc", "abcd", 3),
};

export const contractOfMetric = (metric: MetricPlugin): Contract => ({
  async "gives a finite number for any list"() {
    for (const [name, list] of Object.entries(LISTS)) {
      const value = metric.ofUser(list);
      assert.ok(Number.isFinite(value), `It gave ${value} for ${name}.`);
    }
  },

  async "scores a list alike, whatever it scored before"() {
    const lists = Object.values(LISTS);
    const values = lists.map((list) => metric.ofUser(list));
    assert.deepEqual(
      lists.toReversed().map((list) => metric.ofUser(list)),
      values.toReversed(),
    );
  },
});
