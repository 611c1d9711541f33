import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["checks/kafka/*.check.js"], maxWorkers: 2, testTimeout: 120_000, hookTimeout: 120_000 },
});
