import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["__test__/real/*.check.mjs"],
    globalSetup: "__test__/real/setup.mjs",
    testTimeout: 300_000,
    hookTimeout: 300_000,
    fileParallelism: false,
    reporters: "verbose",
  },
});
