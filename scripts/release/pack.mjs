// Packs the built binaries and the main package into dist/, and prints the paths in the order to publish them.
// usage: pack.mjs [PLATFORM...], by default all
import { join } from "node:path";
import { ROOT } from "../cargo.mjs";
import { packAll } from "./tarballs.mjs";
import { releaseBinary, requireBuilt, TARGETS } from "./targets.mjs";

const platforms = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TARGETS);
requireBuilt(platforms);
const binaries = Object.fromEntries(platforms.map((platform) => [platform, releaseBinary(platform)]));
for (const { path } of packAll(binaries, join(ROOT, "dist"))) console.log(path);
