import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { simulateShop } from "../../src/index.ts";
import { built, csv, useFolder } from "../../test/support/harness.js";

const { fresh, file } = useFolder();
const { events } = simulateShop({ users: 60, items: 40, sessions: 400 });
const log = file("events.csv", csv(Array.from(events, ({ user_id, item_id }) => ({ user: user_id, item: item_id }))));
const NO_ADAPTER = { VK_DRIVER_FILES: file("none.json", "{}") };

/** `hear` gets all of stderr so far, and the process. */
async function command(args, env = {}, hear = () => {}) {
  const child = spawn(process.execPath, [built("cli/main.js"), ...args], { env: { ...process.env, ...env } });
  const printed = { stdout: "", stderr: "" };
  for (const name of Object.keys(printed))
    child[name].on("data", (text) => {
      printed[name] += text;
      hear(printed.stderr, child);
    });
  const [status] = await once(child, "close");
  return { status, ...printed };
}

function training(out, device, options = "factors=8,iterations=2") {
  const model = ["--model", "als", "--options", options, "--trials", "0"];
  return ["train", log, "--out", out, ...model, "--threads", "1", "--device", device];
}

// Only Vulkan's loader can be told to find no driver.
describe.runIf(process.platform === "linux")("with no adapter", () => {
  test("a model from the GPU has the CPU's files, and gives the lists that it gives on the GPU", async () => {
    const [onGpu, onCpu] = [fresh("gpu"), fresh("cpu")];
    expect(await command(training(onGpu, "gpu"))).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("Heavy work runs on"),
    });
    expect(await command(training(onCpu, "auto"), NO_ADAPTER)).toMatchObject({ status: 0 });
    const layoutOf = (folder) => readdirSync(folder).map((name) => name.replace(/-\w+\.array$/, ""));
    expect(layoutOf(onGpu)).toEqual(layoutOf(onCpu));

    const all = ["recommend", onGpu, "--all", "--json"];
    const withGpu = await command([...all, "--device", "gpu", "--gpu-memory", "0.5"]);
    const without = await command(all, NO_ADAPTER);
    expect([withGpu.status, without.status]).toEqual([0, 0]);
    expect(withGpu.stderr).toContain("Heavy work runs on");
    expect(JSON.parse(withGpu.stdout)).toEqual(JSON.parse(without.stdout));

    const refused = await command([...all, "--device", "gpu"], NO_ADAPTER);
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringMatching(/No GPU was found\. Install/) });
  });

  test("--device gpu says what to install", async () => {
    const { status, stderr } = await command(training(fresh("model"), "gpu"), NO_ADAPTER);
    expect(stderr).toMatch(/No GPU was found\. Install its driver.*--device cpu/);
    expect(status).toBe(1);
  });
});

test("Ctrl-C ends training on the GPU", async () => {
  let sent;
  const { status, stderr } = await command(training(fresh("model"), "gpu", "iterations=10000"), {}, (heard, child) => {
    if (sent || !heard.includes("Heavy work runs on")) return;
    sent = performance.now();
    setTimeout(() => child.kill("SIGINT"), 500);
  });
  expect(stderr).toContain("Cancelled.");
  expect(status).toBe(130);
  expect(performance.now() - sent).toBeLessThan(10_000);
});
