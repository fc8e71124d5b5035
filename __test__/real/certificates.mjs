// A private CA and the certificates that it signs, made by openssl in a scratch folder.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const folder = mkdtempSync(join(tmpdir(), "pi-portcullis-ca-"));
afterAll(() => rmSync(folder, { recursive: true }));

function create(name, ...options) {
  const [pem, key] = [join(folder, `${name}.pem`), join(folder, `${name}.key`)];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split(" ");
  execFileSync("openssl", [...request, "-subj", `/CN=${name}`, "-out", pem, "-keyout", key, ...options], {
    stdio: "pipe",
  });
  return { pem, key };
}

export const createAuthority = (name) => create(name);

export function createCertificate(authority, address) {
  const extensions = ["-addext", `subjectAltName=IP:${address}`, "-addext", "basicConstraints=CA:FALSE"];
  return create(address, "-CA", authority.pem, "-CAkey", authority.key, ...extensions);
}
