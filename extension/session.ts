// Owns the gate of one pi session, and lends it pi's models, conversation and footer.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type * as addon from "../index.js";
import { notify, showGateStatus } from "./status.ts";
import { askModel, judgeCandidates } from "./transport.ts";

export type Addon = typeof addon;

/** What a gate's callbacks reach pi through. pi's handles go stale on /reload and when a session ends. */
type Link = { pi: ExtensionAPI; ctx: ExtensionContext; activity: addon.Activity; live: boolean };
type Guard = { gate: addon.Gate; link: Link };

// /reload runs this module again. It must not close the breaker or forget the session's approvals and refusals.
const RELOADING = Symbol.for("pi-portcullis.reloading");
const globals = globalThis as { [RELOADING]?: WeakMap<object, Guard> };
globals[RELOADING] ??= new WeakMap();
const reloading = globals[RELOADING];

export class Session {
  readonly #pi: ExtensionAPI;
  readonly #addon: Addon;
  #guard?: Guard;

  constructor(pi: ExtensionAPI, addon: Addon) {
    this.#pi = pi;
    this.#addon = addon;
  }

  /** The gate, made on first need: a host built on pi's SDK may never send `session_start`. */
  gate(ctx: ExtensionContext): addon.Gate {
    this.#guard ??= this.#adopt(ctx) ?? this.#create(ctx);
    return this.#guard.gate;
  }

  /** Applies the settings files as they are now. */
  refresh(ctx: ExtensionContext): void {
    this.gate(ctx).configure(this.#addon.readSettings(ctx.cwd));
    this.showStatus();
  }

  stop(forReload: boolean): void {
    if (!this.#guard) return;
    const { gate, link } = this.#guard;
    link.live = false;
    gate.observe({ type: "cancel" });
    if (forReload) reloading.set(link.ctx.sessionManager, this.#guard);
    this.#guard = undefined;
  }

  /** This project's approvals, for completions, which pi asks for without a context. */
  approvals(): addon.Approval[] {
    return this.#guard?.gate.approvals(this.#guard.link.ctx.cwd) ?? [];
  }

  showStatus(): void {
    const { gate, link } = this.#guard ?? {};
    if (gate && link) showGateStatus(link.ctx, gate.status(), link.activity);
  }

  #adopt(ctx: ExtensionContext): Guard | undefined {
    const guard = reloading.get(ctx.sessionManager);
    reloading.delete(ctx.sessionManager);
    if (!(guard?.gate instanceof this.#addon.Gate)) return undefined;
    Object.assign(guard.link, { pi: this.#pi, ctx, live: true });
    return guard;
  }

  #create(ctx: ExtensionContext): Guard {
    const { Gate, readSettings } = this.#addon;
    const link: Link = { pi: this.#pi, ctx, activity: "idle", live: true };
    const gate: addon.Gate = new Gate({
      ...readSettings(ctx.cwd),
      retry: () => readSettings(link.ctx.cwd).retry,
      judge: (request) => askModel(link.ctx.modelRegistry, request),
      sessionModel: () => link.ctx.model && { provider: link.ctx.model.provider, id: link.ctx.model.id },
      models: () => judgeCandidates(link.ctx.modelRegistry),
      conversation: () => link.ctx.sessionManager.getBranch(),
      hints: (tool) => link.pi.getAllTools().find(({ name }) => name === tool)?.annotations,
      onNotice(message) {
        if (link.live) notify(link.ctx, `pi-portcullis: ${message}`, "warning");
      },
      onActivity(activity) {
        link.activity = activity;
        if (link.live) showGateStatus(link.ctx, gate.status(), activity);
      },
      onUsage(spent) {
        if (link.live) link.pi.appendUsage({ kind: "permission_gate", ...spent });
      },
    });
    return { gate, link };
  }
}
