// Builds release binaries into npm/. usage: build.mjs PLATFORM...
import { copyFileSync } from "node:fs";
import { buildLibrary } from "../cargo.mjs";
import { releaseBinary, requirePlatforms, TARGETS } from "./targets.mjs";

const platforms = process.argv.slice(2);
requirePlatforms(platforms);
process.env.MACOSX_DEPLOYMENT_TARGET ??= "11.0";

for (const platform of platforms) {
  // The system's linker would tie a Linux binary to the system's own libc.
  const subcommand = platform.startsWith("linux") ? "zigbuild" : "build";
  const library = buildLibrary(platform, [subcommand, "--release", "--locked", "--target", TARGETS[platform]]);
  copyFileSync(library, releaseBinary(platform));
  console.log(releaseBinary(platform));
}
