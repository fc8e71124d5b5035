// Builds the addon with cargo alone and puts it beside index.js. usage: build.mjs [--debug]
import { parseArgs } from "node:util";
import { platforms } from "../platform.js";
import { useInCheckout } from "./binary.mjs";
import { buildLibrary } from "./cargo.mjs";

const { debug } = parseArgs({ options: { debug: { type: "boolean" } } }).values;
const [platform] = platforms();
useInCheckout(buildLibrary(platform, ["build", "--profile", debug ? "dev" : "release"]), platform);
