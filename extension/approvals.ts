// `/gate approvals`: lists and revokes what the user has approved for this project.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { brief, counted } from "../bin/text.mjs";
import type { Approval, Gate } from "../index.js";
import type { Session } from "./session.ts";
import { notify, show } from "./status.ts";

const USAGE = "Usage: /gate approvals [list | revoke [<id> | all]]";

const describe = ({ scope, rule, pattern, script }: Approval): string =>
  `${scope.padEnd(7)}  ${rule}: ${brief(pattern)}${script ? ` (until ${script} changes)` : ""}`;
const withId = (approval: Approval): string => `${approval.id}  ${describe(approval)}`;

export async function manageApprovals(gate: Gate, ctx: ExtensionContext, args: string): Promise<void> {
  const [action, ...ids] = args.toLowerCase().split(/\s+/);
  if (!["", "list", "revoke"].includes(action)) return notify(ctx, USAGE, "warning");
  const approvals = gate.approvals(ctx.cwd);
  const unknown = ids.filter((id) => id !== "all" && !approvals.some((approval) => approval.id === id));
  if (unknown.length) return notify(ctx, `This project has no approval ${unknown.join(", ")}.`, "warning");
  if (!approvals.length) return show(ctx, ["You have approved nothing in this project."]);
  if (action !== "revoke") {
    return show(ctx, [...approvals.map(withId), "Revoke one with /gate approvals revoke [<id> | all]"]);
  }

  const picked = ids.length ? undefined : await ctx.ui.select("Revoke which approval?", approvals.map(withId));
  const chosen = approvals.filter((one) => ids.includes("all") || ids.includes(one.id) || withId(one) === picked);
  for (const { id } of chosen) await gate.revoke(id);
  show(ctx, [`Revoked ${counted(chosen.length, "approval")}.`, ...chosen.map(withId)]);
}

export function completeApprovals(session: Session, prefix: string): AutocompleteItem[] {
  const item = (words: string, description: string): AutocompleteItem => ({
    value: `approvals ${words}`,
    label: words,
    description,
  });
  if (!prefix.startsWith("approvals revoke ")) {
    return [item("list", "The approvals of this project"), item("revoke", "Pick one to revoke")];
  }
  try {
    const each = session.approvals().map((approval) => item(`revoke ${approval.id}`, describe(approval)));
    return [...each, item("revoke all", "Every approval of this project")];
  } catch {
    return []; // The file is damaged, which running the command reports.
  }
}
