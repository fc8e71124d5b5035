/** The version of the package and of its binary. */
export declare const version: string;

/** Rates a call by the rules alone. */
export declare function evaluatePolicy(call: Call): Promise<PolicyResult>;

/** Reads pi's global `settings.json` and that of the project in `cwd`. */
export declare function readSettings(cwd: string): SettingsFiles;

/** Filters and sums up the decision log. It blocks while it reads. */
export declare function readLog(query: LogQuery): History;

/** Rates recorded calls as the gate would now. `onProgress` is called about once a second. */
export declare function replay(
  options: ReplayOptions & { onProgress?: (progress: ReplayProgress) => void },
): Promise<ReplayReport>;

/** The gate of one agent session. */
export declare class Gate {
  constructor(options?: GateOptions);
  mode: Mode;
  /** Replaces the settings, and keeps the mode and all else of the session. */
  configure(options: GateSettings): void;
  /** Applies the rules, the judge, user rules, `blockLevel` and the mode. */
  classify(call: Call, options?: ClassifyOptions): Promise<Classification>;
  /** As `classify`, with approvals, the question to the user, the breaker and the log. */
  check(call: Call, options?: CheckOptions): Promise<Decision>;
  /** Says what `check` would do. It asks the judge only with `judge: true`. */
  explain(call: Call, options?: { signal?: AbortSignal; judge?: boolean }): Promise<Explanation>;
  /** Tells the gate what the session did. */
  observe(event: GateEvent): void;
  /** Closes the breaker and selects the standard mode. */
  reset(): void;
  status(): Status;
  /** The last 50 decisions, oldest first. */
  recent(): LogEntry[];
  /** The approvals of the project that holds `cwd`, or all. It throws if their file is damaged. */
  approvals(cwd?: string): Approval[];
  /** Ends an approval, and tells whether there was one. */
  revoke(id: string): Promise<boolean>;
}

export type Call = { tool: string; input: unknown; cwd: string };

export type GateSettings = {
  /** The global `permissionGate` block. */
  settings?: Settings;
  /** A project's block, which can only tighten. */
  projectSettings?: Settings;
  /** Problems in reading the two, given like the gate's own notices about them. */
  notices?: string[];
  /** A file could not be read, so `configure` keeps the earlier judge and all that was stricter. */
  incomplete?: boolean;
};

export type GateOptions = GateSettings & {
  /** pi's `retry.provider`, read anew for each request to the judge. */
  retry?: Retry | (() => Retry | undefined);
  /** Makes one attempt to ask a model. */
  judge?: (request: JudgeRequest) => string | JudgeReply | Promise<string | JudgeReply>;
  sessionModel?: () => Model | undefined;
  /** The candidates for the `model` setting. */
  models?: () => Model[];
  conversation?: Conversation;
  /** A tool's MCP annotations, which the judge is shown. */
  hints?: (tool: string) => object | undefined;
  /** By default `process.emitWarning`. */
  onNotice?: (message: string) => void;
  onActivity?: (activity: Activity) => void;
  onUsage?: (spent: { provider: string; model: string; usage: Usage }) => void;
};

export type Retry = { maxRetries?: number; maxRetryDelayMs?: number; timeoutMs?: number };

/** Messages, oldest first, in pi's, OpenAI's or Anthropic's form. A string is a user message. */
export type Conversation = readonly unknown[] | (() => readonly unknown[]);

export type ClassifyOptions = {
  signal?: AbortSignal;
  conversation?: Conversation;
  /** The tool call's id, as given to `observe`. */
  id?: string;
};

export type CheckOptions = ClassifyOptions & {
  /** Puts a question to the user. Without it, a call that asks is blocked. */
  confirm?: (request: ConfirmRequest) => Answer | Promise<Answer>;
};

/** Close the dialog when `signal` fires. */
export type ConfirmRequest = Question & { signal: AbortSignal };

/** `true` is `"once"`. `{ deny }` tells the agent why not. */
export type Answer = boolean | Choice | { deny: string };

/** `signal` fires on a timeout, or when nobody needs the answer any more. */
export type JudgeRequest = JudgeQuestion & { signal: AbortSignal };

export type JudgeReply = {
  text?: string;
  /** A decision model's answers, as they came. */
  answers?: object;
  /** The attempt failed. With no status it counts as a connection error. */
  error?: string;
  status?: number;
  headers?: Record<string, string> | Headers;
  finishReason?: string;
  usage?: Partial<Omit<Usage, "cost">> & { cost?: Partial<Cost> };
};

export type GateEvent =
  | { type: "message" }
  | { type: "call"; id: string; call: Call }
  | { type: "result"; id: string; isError?: boolean }
  | { type: "user"; text: string }
  | { type: "cancel" };
