// Makes every Node process that this one starts, vitest's workers included, an arm64 Node under qemu.
process.execPath = require("node:path").join(__dirname, "arm64-node");
