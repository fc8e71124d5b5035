// Times `require` and a first decision. usage: start.cjs evaluatePolicy|check COMMAND
const [how, command] = process.argv.slice(2);
const call = { tool: "bash", input: { command }, cwd: process.cwd() };
const [bytes, start] = [process.memoryUsage.rss(), performance.now()];
const { evaluatePolicy, Gate } = require("../../index.js");
(how === "check" ? new Gate().check(call) : evaluatePolicy(call)).then(() => {
  const result = { ms: performance.now() - start, bytes: process.memoryUsage.rss() - bytes };
  console.log(JSON.stringify(result));
});
