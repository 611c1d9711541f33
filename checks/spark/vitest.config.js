import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["checks/spark/*.check.js"],
    setupFiles: ["test/support/setup.js"],
    testTimeout: 600_000,
    env: { TZ: "Asia/Kathmandu" },
  },
});
