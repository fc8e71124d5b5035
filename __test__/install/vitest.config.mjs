import { defineConfig } from "vitest/config";

const HALF_AN_HOUR = 30 * 60_000;

export default defineConfig({
  test: {
    include: ["__test__/install/*.check.mjs"],
    // The git installs compile the addon.
    testTimeout: HALF_AN_HOUR,
    hookTimeout: HALF_AN_HOUR,
    fileParallelism: false,
    reporters: "verbose",
  },
});
