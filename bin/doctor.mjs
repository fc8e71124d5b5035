// `portcullis doctor`: whether the binary loads, the settings and stored files are sound, and pi would load the gate.
import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { checkPi } from "./doctor-pi.mjs";
import { EXIT, folderOf, loadAddon } from "./terminal.mjs";
import { counted } from "./text.mjs";

/** @typedef {{name: string, status: "ok" | "warn" | "fail", detail: string}} Check */

const COLOURS = /** @type {const} */ ({ ok: "success", warn: "warning", fail: "error" });

/** @type {import("./terminal.mjs").Command} */
export const doctor = {
  operands: "",
  summary: "Check the binary, the settings, and that pi loads the gate",
  example: "portcullis doctor --cwd ~/project",
  options: { cwd: { value: "DIR", help: "Check for pi started in this folder" } },
  run(_operands, flags) {
    const cwd = folderOf(flags);
    const checks = [...attempt("binary", () => checkGate(cwd)), ...attempt("pi", () => checkPi(cwd))];
    const ok = checks.every(({ status }) => status !== "fail");
    return {
      json: { ok, checks },
      text: (paint) =>
        checks.map(
          ({ name, status, detail }) => `${paint(status.padEnd(4), COLOURS[status])} ${name.padEnd(9)} ${detail}`,
        ),
      exitCode: ok ? 0 : EXIT.fault,
    };
  },
};

/**
 * @param {string} name
 * @param {() => Check[]} check
 * @returns {Check[]}
 */
function attempt(name, check) {
  try {
    return check();
  } catch (error) {
    return [{ name, status: "fail", detail: /** @type {Error} */ (error).message }];
  }
}

/**
 * @param {string} cwd
 * @returns {Check[]}
 */
function checkGate(cwd) {
  const { Gate, readSettings, version } = loadAddon();
  const gate = new Gate({ ...readSettings(cwd), onNotice() {} });
  const { mode, blockLevel, fallback, notices, logPath, approvalsPath } = gate.status();
  const inForce = `mode ${mode}, blockLevel ${blockLevel}, fallback ${fallback}`;
  const loose = mode !== "standard" || fallback === "allow";
  return [
    {
      name: "binary",
      status: "ok",
      detail: `${version} for ${process.platform}-${process.arch}, Node ${process.version}`,
    },
    ...notices.map((detail) => /** @type {Check} */ ({ name: "settings", status: "fail", detail })),
    {
      name: "settings",
      status: loose ? "warn" : "ok",
      detail: loose ? `${inForce}: looser than the defaults` : inForce,
    },
    ...attempt("approvals", () => [
      {
        name: "approvals",
        status: "ok",
        detail: `${counted(gate.approvals().length, "approval")} in ${approvalsPath}`,
      },
    ]),
    ...attempt("log", () => {
      accessSync(nearestExisting(logPath), constants.W_OK);
      return [{ name: "log", status: "ok", detail: logPath }];
    }),
  ];
}

/**
 * @param {string} path
 * @returns {string}
 */
const nearestExisting = (path) => (existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path)));
