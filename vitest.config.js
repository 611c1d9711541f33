import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    setupFiles: ["test/support/setup.js"],
    maxWorkers: "100%",
    // No test changes a module, and loading and warming them again for each file takes a fifth of the time.
    isolate: false,
    testTimeout: 60_000 * Number(process.env.DEPTH ?? 1),
    hookTimeout: 60_000,
    // Far from UTC and off the hour, so that any use of the machine's zone fails a test.
    env: { TZ: "Asia/Kathmandu" },
  },
});
