import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["__test__/**/*.test.{js,mjs,ts}"],
    // Many tests start real pi, and they must pass on a loaded machine.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: "100%",
    maxConcurrency: 3,
  },
});
