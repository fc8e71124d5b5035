import { readdirSync, rmSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { copyPackage, PACKAGE, PI, piPath } from "../pi/rig/index.mjs";
import { portcullis, sandbox } from "./cli.mjs";

const GLOBAL = ".pi/agent/settings.json";
const PROJECT = "app/.pi/settings.json";

const withPi = () => ({ PATH: dirname(PI) + delimiter + piPath() });

function doctor(files, options) {
  sandbox.write(files);
  const { status, stdout } = portcullis(["doctor"], options);
  return {
    status,
    faults: stdout
      .split("\n")
      .filter((line) => line.startsWith("fail"))
      .join("\n"),
    stdout,
  };
}

describe.each([
  ["with pi", withPi],
  ["without pi", () => ({ PATH: "" })],
])("%s on PATH", (_, env) => {
  test("a sound install passes", () => {
    expect(doctor({ [GLOBAL]: { packages: [PACKAGE] } }, { env: env() })).toMatchObject({ status: 0, faults: "" });
  });

  test.each([
    ["no install", {}, "do not list pi-portcullis"],
    ["a package that is gone", { [GLOBAL]: { packages: ["npm:pi-portcullis@1.0.0"] } }, "not installed"],
    [
      "a comment in the settings",
      { [GLOBAL]: `// mine\n${JSON.stringify({ packages: [PACKAGE] })}` },
      "none of the packages",
    ],
    [
      "a filter",
      { [GLOBAL]: { packages: [{ source: PACKAGE, extensions: ["-extension/index.ts"] }] } },
      "switches the gate off",
    ],
    [
      "a trusted project's filter",
      {
        [GLOBAL]: { packages: [PACKAGE], defaultProjectTrust: "always" },
        [PROJECT]: { packages: [{ source: PACKAGE, extensions: [] }] },
      },
      "once the project is trusted",
    ],
  ])("%s fails", (_, files, cause) => {
    expect(doctor(files, { env: env() })).toMatchObject({ status: 1, faults: expect.stringContaining(cause) });
  });
});

test("pi has the last word on whether it loads the gate", () => {
  const files = { [GLOBAL]: { packages: [PACKAGE] }, [PROJECT]: { packages: [{ source: PACKAGE, extensions: [] }] } };
  const untrusted = doctor(files, { env: withPi() });
  expect(untrusted.status).toBe(0);
  expect(untrusted.stdout).toMatch(/warn package .*once the project is trusted.*\nok +pi +pi loads .*index\.ts/);

  const trusted = doctor({ ".pi/agent/trust.json": { [sandbox.cwd]: true } }, { env: withPi() });
  expect(trusted.faults).toContain("pi does NOT load the gate");
});

test("it names a wrong setting, a damaged approvals file, a loose mode and a gate that it replaces", () => {
  const { faults, stdout } = doctor(
    {
      [GLOBAL]: { packages: [PACKAGE, "npm:pi-auto-guard"], permissionGate: { mode: "yolo", blockLevel: "never" } },
      ".pi/agent/portcullis-approvals.json": "{",
    },
    { env: { PATH: "" } },
  );
  expect(faults).toMatch(/blockLevel.*\n.*portcullis-approvals\.json is damaged/);
  expect(stdout).toMatch(/warn settings +mode yolo.*warn package +npm:pi-auto-guard/s);
});

test("without its binary, doctor says so, help works, and check gives no verdict", () => {
  const copy = copyPackage(sandbox.path("gate"));
  for (const name of readdirSync(copy).filter((name) => name.endsWith(".node"))) rmSync(join(copy, name));
  const options = { bin: join(copy, "bin/portcullis.mjs"), env: withPi() };
  expect(doctor({ [GLOBAL]: { packages: [copy] } }, options).faults).toMatch(
    /^fail binary .*\nfail pi .*every tool call is blocked/,
  );
  expect(portcullis(["--help"], options).status).toBe(0);
  expect(portcullis(["check", "ls"], options)).toEqual({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("npm run build"),
  });
});
