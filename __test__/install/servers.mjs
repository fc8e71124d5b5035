// An npm registry and a git server, on loopback.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";

/** Answers each path with what `content` gives for it, or 404. */
async function serve(content) {
  const server = createServer((request, response) => {
    const body = content(new URL(request.url, url).pathname, url);
    response.writeHead(body === undefined ? 404 : 200).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, close: () => server.close().closeAllConnections() };
}

/** Serves these tarballs and no other package. */
export function startRegistry(tarballs) {
  return serve((path, url) => {
    const file = tarballs.find((tarball) => path === `/-/${basename(tarball.path)}`);
    if (file) return readFileSync(file.path);
    const tarball = tarballs.find(({ manifest }) => path === `/${manifest.name}`);
    return tarball && JSON.stringify(packument(tarball, url));
  });
}

function packument({ manifest, path }, url) {
  const integrity = `sha512-${createHash("sha512").update(readFileSync(path)).digest("base64")}`;
  return {
    name: manifest.name,
    "dist-tags": { latest: manifest.version },
    versions: { [manifest.version]: { ...manifest, dist: { tarball: `${url}/-/${basename(path)}`, integrity } } },
  };
}

/** Serves a repository's `.git` as `/owner/pi-portcullis.git`, by git's dumb HTTP protocol. */
export async function startGitServer(gitFolder) {
  const prefix = "/owner/pi-portcullis.git";
  const server = await serve((path) => {
    const file = join(gitFolder, path.slice(prefix.length));
    return path.startsWith(`${prefix}/`) && existsSync(file) ? readFileSync(file) : undefined;
  });
  return { ...server, url: server.url + prefix };
}
