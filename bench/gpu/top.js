// Every user's top 10 of 50,000 items, without what they have. The peer is handed the users' vectors, and gives only items'
// numbers. So recsmith is timed twice: for that same search, and for whole lists, with each vector solved from a history.

import { writeFileSync } from "node:fs";
import { onGpuOr } from "../../dist/compute/device.js";
import { recommendAll, train } from "../../dist/index.js";
import { Shortlister } from "../../dist/models/retrieval/factors/shortlists.js";
import { userContextOf } from "../../dist/pipeline/user.js";
import { pipelineOf } from "../../dist/tasks/recommender.js";
import { workFile } from "../harness.js";
import { compare } from "./compare.js";
import { simulateLog } from "./log.js";

const LENGTH = 10;
const DEPTH = 16;
const FACTORS = 64;

function shared({ lists }, { lists: expected }) {
  const listAt = (place) => expected.subarray(place - (place % LENGTH), place - (place % LENGTH) + LENGTH);
  return lists.filter((item, place) => listAt(place).includes(item)).length / expected.length;
}

async function trainAls({ scale, threads }) {
  const { userCount, historyOf } = simulateLog(scale, 50_000);
  const rowsOf = (_, user) => Array.from(historyOf(user).item, (item) => `${user},${item}\n`).join("");
  const path = workFile("pairs.csv");
  writeFileSync(path, `user,item\n${Array.from({ length: userCount }, rowsOf).join("")}`);
  return train(path, { model: "als", options: { factors: FACTORS }, trials: 0, force: true, threads });
}

export async function run(options) {
  const recommender = await trainAls(options);
  const { dataset, products, contents } = pipelineOf(recommender);
  const { items } = products;
  const seekers = recommender.users.map((user) => {
    const { history } = userContextOf(dataset, { user });
    return { vector: products.vectorOf(history), unwanted: [...history.item] };
  });
  const seen = seekers.map(({ unwanted }) => new Set(unwanted));
  const users = new Float32Array(seekers.length * items.width);
  for (const [user, { vector }] of seekers.entries()) users.set(vector, user * items.width);
  const { offsets, item: indices } = contents.histories;
  const judged = {
    peer: {
      script: "top.py",
      settings: { width: items.width, length: LENGTH },
      arrays: { offsets, indices, users, items: items.data.slice(0, items.rows * items.width) },
    },
    metric: "share of the CPU's items",
    measure: shared,
    tolerance: 0.001,
  };

  async function search({ signal }, gpu) {
    const all = Int32Array.from({ length: items.rows }, (_, item) => item);
    const shortlists = gpu && (await new Shortlister(gpu, items, all, DEPTH, seekers.length).search(seekers, signal));
    const lists = new Float32Array(seekers.length * LENGTH);
    for (const [user, { vector }] of seekers.entries())
      lists.set(
        products.scoresOf(vector, shortlists?.[user]).best(LENGTH, seen[user], dataset.popular.all()),
        user * LENGTH,
      );
    return { lists };
  }
  const ours = (run) =>
    onGpuOr(
      run,
      (gpu) => search(run, gpu),
      () => search(run),
    );
  await compare("Top 10, from the users' vectors", { ...options, threads: 1 }, { ...judged, ours });

  async function wholeLists({ device, threads }) {
    const lists = new Float32Array(seekers.length * LENGTH);
    let place = 0;
    for await (const list of recommendAll(recommender, { n: LENGTH, device, threads }))
      for (const { item } of list) lists[place++] = dataset.itemIndex.get(item);
    return { lists };
  }
  await compare(
    "Top 10, as whole lists from histories",
    { ...options, python: undefined },
    { ...judged, ours: wholeLists },
  );
}
