// What needs no broker. The rest is in checks/kafka.

import { expect, test } from "vitest";
import { kafkaOptions } from "../../src/serve/kafka/options.ts";

test("an address is brokers and a topic", () => {
  expect(kafkaOptions.parse("a.example.com:1,b,[::1]:9093/shop.events")).toEqual({
    brokers: [
      { host: "a.example.com", port: 1 },
      { host: "b", port: 9092 },
      { host: "::1", port: 9093 },
    ],
    topic: "shop.events",
  });
});

test.each([
  ["localhost:9092", /topic's name/],
  ["localhost:99999/events", /a port is from/],
  ["shop:secret@localhost/events", /no scheme, user or password/],
  [{ brokers: ["localhost"], topic: "events", sasl: { mechanism: "plain", password: "secret" } }, /needs a username/],
])("%j is refused, and not repeated", (given, reason) => {
  const { message } = kafkaOptions.safeParse(given).error;
  expect(message).toMatch(reason);
  expect(message).not.toContain("secret");
});
