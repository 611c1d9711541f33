import { expect, test } from "vitest";
import { normal, seededRandom } from "../../src/base/random.ts";
import { addToSample } from "../../src/base/user-sample.ts";
import { train } from "../../src/index.ts";
import { liftOver } from "../../src/metrics/sequential.ts";
import { Experiment } from "../../src/online/lists/experiment.ts";
import { resultOf } from "../../src/online/lists/verdict.ts";
import { emptyArm } from "../../src/store/lists/participants.ts";
import { useFolder } from "../support/harness.js";
import { copyShop, open } from "../support/serving.js";

const { fresh } = useFolder();
const experimentOf = (share) => new Experiment([{ name: "new", share, isHoldout: false }]);

/** Users of very different keenness come again and again. Gives the result at each look. */
function* looks(seed, { lift = 0, share = 0.5, actualShare = share, visits, users }) {
  const random = seededRandom(seed);
  const sums = { from: 0, to: 0, arms: { default: emptyArm(), new: emptyArm() } };
  const people = new Map();
  for (let visit = 1; visit <= visits; visit++) {
    const id = Math.floor(users * random() ** 1.5);
    if (!people.has(id)) {
      const variant = random() < actualShare ? "new" : "default";
      people.set(id, {
        arm: sums.arms[variant],
        chance: 0.5 * random() * (variant === "new" ? 1 + lift : 1),
        clicks: 0,
        purchases: 0,
        revenue: 0,
      });
      sums.arms[variant].users++;
    }
    const person = people.get(id);
    const clicks = Number(random() < person.chance);
    const purchases = clicks && Number(random() < 0.2);
    const amounts = { clicks, purchases, revenue: purchases && Math.exp(3 + normal(random)) };
    for (const measure of clicks ? ["clicks", "purchases", "revenue"] : []) {
      addToSample(person.arm[measure], person[measure], amounts[measure]);
      person[measure] += amounts[measure];
    }
    if (visit % (visits / 50) === 0) yield resultOf(experimentOf(share).key, sums);
  }
}
const runs = (count, settings) => Array.from({ length: count }, (_, seed) => [...looks(seed, settings)]);
const winnerOf = ({ comparisons }) => comparisons[0].winner;

test.each([0.5, 0.1])(
  "in 200 A/A tests with a share of %d and 50 looks each, at most 5%% ever have a winner",
  (share) => {
    const all = runs(200, { share, visits: 10_000, users: 4000 });
    expect(all.every((results) => results.at(-1).comparisons[0].clicks.interval)).toBe(true);
    expect(all.filter((results) => results.some(winnerOf)).length).toBeLessThanOrEqual(10);
    expect(all.filter((results) => results.some(({ warning }) => warning)).length).toBeLessThanOrEqual(1);
  },
);

test("a true lift of 10% is found, and its interval holds it at every look", () => {
  for (const results of runs(4, { lift: 0.1, visits: 250_000, users: 150_000 })) {
    expect(results.at(-1).comparisons[0]).toMatchObject({
      winner: "new",
      verdict: expect.stringMatching(/^"new" is better.*clicks \+/),
    });
    for (const { comparisons } of results) {
      const [low, high] = comparisons[0].clicks.interval;
      expect([low < 0.1, 0.1 < high]).toEqual([true, true]);
    }
  }
});

test("an interval is Fieller's, at the mixture's boundary", () => {
  const group = (active) => ({ users: 1000, sum: active, squares: active, active, events: active });
  const { lift, interval } = liftOver(group(200), group(300), 0.05);
  // n = ρ gives z² = 2 ln 800. The control takes the pooled variance, which is the larger.
  const [pooled, own] = [375 / 1999, 210 / 999];
  for (const ratio of interval.map((end) => end + 1))
    expect((0.3 - 0.2 * ratio) ** 2 / ((own + ratio ** 2 * pooled) / 1000)).toBeCloseTo(2 * Math.log(800), 9);
  expect(lift).toBeCloseTo(0.5, 12);
});

test("shares that are off get a warning, and no verdict", () => {
  const last = [...looks(0, { lift: 1, actualShare: 0.45, visits: 20_000, users: 10_000 })].at(-1);
  expect([last.warning, winnerOf(last)]).toEqual([expect.stringMatching(/"new" has 4\d.\d% .* should have 50%/), null]);
});

test("a variant has its share of users, and keeps them when the share grows", () => {
  const usersOf = (share) => {
    const experiment = Experiment.of(experimentOf(share).key);
    return Array.from({ length: 10_000 }, (_, user) => `${user}`).filter(
      (user) => experiment.variantOf(user) === "new",
    );
  };
  const [few, more] = [0.1, 0.3].map(usersOf);
  expect(Math.abs(few.length - 1000)).toBeLessThan(120);
  expect(Math.abs(more.length - 3000)).toBeLessThan(180);
  expect(new Set([...few, ...more]).size).toBe(more.length);
});

test("each variant answers from its own model and the live events, and replicas agree", async () => {
  const folder = copyShop(fresh("model"));
  const other = fresh("other");
  const log = Array.from({ length: 60 }, (_, row) => ({ user: `u${row % 20}`, item: `q${row % 7}` }));
  await train(log, { model: "item-knn", trials: 0, out: other });
  const variants = { new: { model: other, share: 0.3 }, holdout: { model: "popular", share: 0.3 } };
  const server = await open(folder, { variants });
  const replica = await open(folder, { variants: { holdout: variants.holdout, new: variants.new } });
  const users = {};
  for (let user = 0; user < 20; user++) {
    const { variant, items } = await server.ask("recommend", { user: `v${user}` });
    expect(await replica.ask("recommend", { user: `v${user}` })).toMatchObject({ variant, items });
    expect(items[0].item[0]).toBe(variant === "new" ? "q" : "p");
    users[variant] = `v${user}`;
  }
  const before = await server.list({ user: users.holdout });
  await server.send({ user: users.new, item: "q1" }, { user: users.holdout, item: "p9", event: "view" });
  expect(await server.list({ user: users.holdout })).toEqual(before);
  expect(await server.list({ user: users.new })).not.toContain("q1");
  await expect(
    open(folder, { variants: { a: { model: "popular", share: 0.5 }, b: { model: other, share: 0.5 } } }),
  ).rejects.toThrow(/leave some users/);
});
