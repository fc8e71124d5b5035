// Packs what is published: one package for each platform, and the main package, which depends on them.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { binaryName } from "../binary.mjs";
import { ROOT } from "../cargo.mjs";

/** @typedef {{ name: string, version: string, files: string[] } & Record<string, unknown>} Manifest */
/** @typedef {{ manifest: Manifest, path: string }} Tarball */

/**
 * @param {string} folder
 * @returns {Manifest}
 */
const readManifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/**
 * @param {Record<string, string>} binaries each platform's binary
 * @param {string} destination
 * @returns {Tarball[]} the main package last
 */
export function packAll(binaries, destination) {
  mkdirSync(destination, { recursive: true });
  const platformPackages = Object.entries(binaries).map(([platform, binary]) => {
    const folder = join(ROOT, "npm", platform);
    const sources = { "README.md": join(folder, "README.md"), [binaryName(platform)]: binary };
    return pack(readManifest(folder), sources, destination);
  });

  // The checkout's manifest serves git installs, which build a binary. A lock file can't hold unpublished versions,
  // so the platform packages are added only here.
  const { private: _private, scripts: _scripts, devDependencies: _devDependencies, ...manifest } = readManifest(ROOT);
  const files = manifest.files.filter((file) => !file.endsWith(".node"));
  const optionalDependencies = Object.fromEntries(
    platformPackages.map((platformPackage) => [platformPackage.manifest.name, manifest.version]),
  );
  const sources = Object.fromEntries(["README.md", ...files].map((file) => [file, join(ROOT, file)]));
  return [...platformPackages, pack({ ...manifest, files, optionalDependencies }, sources, destination)];
}

/**
 * @param {Manifest} manifest
 * @param {Record<string, string>} sources where each file of the package comes from
 * @param {string} destination
 * @returns {Tarball}
 */
function pack(manifest, sources, destination) {
  const stage = mkdtempSync(join(tmpdir(), "pi-portcullis-pack-"));
  try {
    for (const [name, source] of Object.entries({ ...sources, LICENSE: join(ROOT, "LICENSE") })) {
      cpSync(source, join(stage, name), { recursive: true });
    }
    // npm accepts provenance only from the repository that the manifest names.
    const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env;
    const repository = server && name ? { type: "git", url: `git+${server}/${name}.git` } : manifest.repository;
    writeFileSync(join(stage, "package.json"), `${JSON.stringify({ ...manifest, repository }, null, 2)}\n`);
    const file = execFileSync("npm", ["pack", "--loglevel=error", "--pack-destination", destination], { cwd: stage });
    return { manifest, path: join(destination, file.toString().trim()) };
  } finally {
    rmSync(stage, { recursive: true });
  }
}
