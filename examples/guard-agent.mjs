import { Gate } from "pi-portcullis";

// Stand-ins for your agent's model, shell and prompt.
const askModel = async (_system, _prompt, _signal) => '{"risk": "low", "reason": "It only checks files."}';
const runShell = async (command) => `ran: ${command}`;
const askUser = async (_question) => false;

const gate = new Gate({
  settings: { deny: ["bash(npm publish *)"] },
  judge: ({ system, prompt, signal }) => askModel(system, prompt, signal),
});

async function bashTool(command, signal) {
  const call = { tool: "bash", input: { command }, cwd: process.cwd() };
  const confirm = ({ text, risk, reason }) => askUser(`${text}\n${risk}: ${reason} Run it?`);
  const decision = await gate.check(call, { signal, confirm });
  if (decision.terminate) throw new Error(decision.message);
  return decision.allowed ? runShell(command) : decision.message;
}

for (const command of ["git status", "git push --force", "frobnicate --check"]) {
  console.log(await bashTool(command));
}
