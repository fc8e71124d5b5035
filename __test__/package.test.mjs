import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { platforms } from "../platform.js";
import { TARGETS } from "../scripts/release/targets.mjs";

const read = (file) => readFileSync(new URL(`../${file}`, import.meta.url), "utf8");
const { version, engines } = JSON.parse(read("package.json"));

test("the crate has the package's version, which the loader demands of a binary", () => {
  expect(read("Cargo.toml")).toContain(`\nversion = "${version}"\n`);
});

test("npm/ holds the release platforms, this one among them", () => {
  expect(readdirSync(new URL("../npm", import.meta.url)).sort()).toEqual(Object.keys(TARGETS).sort());
  expect(TARGETS).toHaveProperty(platforms()[0]);
});

test.each(Object.keys(TARGETS))("%s has a manifest that fits its name, and a release job", (platform) => {
  const [os, cpu, abi] = platform.split("-");
  const binary = `pi-portcullis.${platform}.node`;
  expect(JSON.parse(read(`npm/${platform}/package.json`))).toMatchObject({
    name: `pi-portcullis-${platform}`,
    version,
    engines,
    os: [os],
    cpu: [cpu],
    ...(os === "linux" && { libc: [abi === "gnu" ? "glibc" : abi] }),
    main: binary,
    files: [binary],
  });
  const [target] = TARGETS[platform].split(".");
  expect(read(".github/workflows/release.yml")).toContain(`platform: ${platform}, target: ${target},`);
});
