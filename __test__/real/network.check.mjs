// The direct transport to llama.cpp's server over TLS with a private CA, and through a proxy.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { logText, until, world, write } from "../api/support.mjs";
import { ask, failedWith, JUDGED } from "./ask.mjs";
import { createAuthority, createCertificate } from "./certificates.mjs";
import { APIS, startLlama, startProxy, verdictGrammar } from "./servers.mjs";

const [OPENAI] = APIS;
const authority = createAuthority("ours");
const stranger = createAuthority("stranger");
const certificate = createCertificate(authority, "127.0.0.1");
const TRUST = { NODE_EXTRA_CA_CERTS: authority.pem };
const servers = {};

beforeAll(async () => {
  const grammar = verdictGrammar("low");
  [servers.http, servers.https, servers.misnamed] = await Promise.all(
    [undefined, certificate, createCertificate(authority, "127.0.0.2")].map((certificate) =>
      startLlama({ grammar, certificate }),
    ),
  );
});

describe("TLS", () => {
  const askTrusting = (path) => ask(servers.https.endpoint(OPENAI), { env: { NODE_EXTRA_CA_CERTS: path } });

  function askWithBundle(content) {
    write(join(world.home, "bundle.pem"), content);
    return askTrusting(join(world.home, "bundle.pem"));
  }

  test.each(APIS)("%s trusts the CA in NODE_EXTRA_CA_CERTS", async (api) => {
    expect(await ask(servers.https.endpoint(api), { env: TRUST })).toMatchObject(JUDGED);
  });

  test("refuses the server without that CA", async () => {
    expect(await askTrusting(undefined)).toMatchObject(failedWith(/certificate: UnknownIssuer/));
    expect(await askTrusting(stranger.pem)).toMatchObject(failedWith(/certificate: UnknownIssuer/));
  });

  test("refuses a certificate for another address", async () => {
    const decision = await ask(servers.misnamed.endpoint(OPENAI), { env: TRUST });
    expect(decision).toMatchObject(failedWith(/certificate not valid for name/));
  });

  test("reads a bundle with a BOM, CRLF, comments or several CAs", async () => {
    const [ours, other] = [authority, stranger].map(({ pem }) => readFileSync(pem, "utf8"));
    expect(await askWithBundle(`\uFEFF${ours.replaceAll("\n", "\r\n")}`)).toMatchObject(JUDGED);
    expect(await askWithBundle(`# Another\n${other}\n# Ours\n${ours.trim()}`)).toMatchObject(JUDGED);
  });

  test("names a bundle that is missing or not PEM", async () => {
    expect(await askTrusting(join(world.home, "gone.pem"))).toMatchObject(failedWith(/NODE_EXTRA_CA_CERTS .*gone.pem/));
    expect(await askWithBundle("not PEM")).toMatchObject(failedWith(/NODE_EXTRA_CA_CERTS .*no PEM certificate/));
  });
});

describe.each(["http", "https", "socks5"])("a proxy over %s", (scheme) => {
  let proxy;
  beforeAll(async () => {
    proxy = await startProxy(scheme, certificate);
  });

  test.each([
    ["http", "HTTP_PROXY"],
    ["https", "https_proxy"],
    ["https", "HTTP_PROXY"],
    ["https", "ALL_PROXY"],
  ])("carries %s when %s names it", async (target, variable) => {
    const before = proxy.connectionsTo(servers[target]);
    const env = { ...TRUST, [variable]: proxy.url() };
    expect(await ask(servers[target].endpoint(OPENAI), { env })).toMatchObject(JUDGED);
    await until(() => proxy.connectionsTo(servers[target]) > before);
  });

  test("that refuses the login is not passed by, and the password is not logged", async () => {
    const env = { ...TRUST, HTTPS_PROXY: proxy.url("dev:planted-password") };
    expect(await ask(servers.https.endpoint(OPENAI), { env })).toMatchObject(failedWith(/proxy|tunnel|socks/i));
    expect(logText()).not.toContain("planted-password");
  });
});

test("NO_PROXY exempts a host, or one port of it", async () => {
  const refusing = (await startProxy("http")).url("dev:wrong");
  const askWith = (NO_PROXY) =>
    ask(servers.https.endpoint(OPENAI), { env: { ...TRUST, HTTPS_PROXY: refusing, NO_PROXY } });
  for (const list of ["127.0.0.1", "*", `example.test 127.0.0.1:${servers.https.port}`]) {
    expect(await askWith(list), list).toMatchObject(JUDGED);
  }
  expect(await askWith(`127.0.0.1:${servers.http.port}`)).toMatchObject(failedWith(/proxy/));
});
