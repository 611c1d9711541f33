import { defineConfig } from "vitest/config";

export default defineConfig({ test: { include: ["checks/gpu/*.check.js"], maxWorkers: 2, testTimeout: 180_000 } });
