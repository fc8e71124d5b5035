// Generated from src/node/exports.d.ts and the Rust types by `UPDATE=1 cargo test --lib generated`.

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

/** The `permissionGate` block. */
export type Settings = {
  /** A call at this risk or above asks. `safe` acts as `low`. */
  blockLevel?: "safe" | "low" | "medium" | "high";
  /** What happens to an open call when the judge fails. `confirm` asks, and blocks where there is no UI. */
  fallback?: "allow" | "confirm" | "block";
  /** The mode that a session starts in. */
  mode?: "standard" | "relaxed" | "yolo";
  /** Parts that run with no question, unless they are critical. */
  allow?: string[];
  /** Parts that always ask. */
  ask?: string[];
  /** Parts that never run. */
  deny?: string[];
  /** More folders that count as the workspace. */
  workspaces?: string[];
  /** The judge: `provider/id`, a bare id or a unique part of one. Unset, it is the session's model. `PI_AUTO_GUARD_MODEL` overrides it. */
  model?: string;
  /** A judge that is reached directly over HTTP, in place of `model`. */
  endpoint?: {
    /** The endpoint's protocol. */
    api: "openai-completions" | "anthropic-messages";
    /** Such as `http://localhost:8080/v1` or `https://api.anthropic.com`. */
    baseUrl: string;
    /** The model's id at that endpoint. */
    model: string;
    /** The environment variable that holds the key, if it needs one. */
    apiKeyEnv?: string;
  };
  /** Whether a flagged call gets a second look, with the last user messages. `auto`: only when the judge is at the session's own provider, which has the conversation already. */
  review?: "auto" | true | false;
  /** What the judge rates: the calls that the rules leave open, or every shell and MCP call too. */
  consult?: "open" | "all";
  /** Prose for the judge: trusted hosts, what counts as production. */
  guidance?: string;
  /** The most tokens in the judge's answer. */
  maxTokens?: number;
  /** The judge's sampling temperature. */
  temperature?: number;
  /** How much the judge thinks. */
  reasoningEffort?: "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
};

export type Risk = "safe" | "low" | "medium" | "high" | "critical";

/** A risk, or `unknown` for a call that is open and has nothing at medium or above. */
export type Level = Risk | "unknown";

/** A range of a string in UTF-16 units, fit for `slice`. */
export type Span = {
  start: number;
  end: number;
};

export type PolicyResult = {
  risk: Level;
  /** Whether some part was not understood. */
  open: boolean;
  reason: string;
  category: string;
  findings: Array<PolicyFinding>;
};

export type PolicyFinding = {
  rule: string;
  risk: Risk;
  reason: string;
  span: Span;
};

/** Ordered, so that the strictest is `max`. */
export type Verdict = "allow" | "ask" | "deny";

export type Source = "rules" | "cache" | "screen" | "review" | "user" | "fallback";

export type Classification = {
  verdict: Verdict;
  risk: Level;
  source: Source;
  reason: string;
  category: string;
  /** The rule's id, or the user rule as written. */
  rule?: string;
  /** A safer way. */
  safer?: string;
  /** On a judge failure. */
  errorDetail?: string;
  /** On an unreadable answer. */
  rawResponse?: string;
};

export type Outcome = "allowed" | "blocked" | "confirmed";

export type Decision = {
  allowed: boolean;
  decision: Outcome;
  /** For the agent, when blocked: who blocked it, why, and what to do. */
  message?: string;
  /** The breaker has tripped: end the agent's run. */
  terminate: boolean;
  aborted: boolean;
  verdict: Verdict;
  risk: Level;
  source: Source;
  reason: string;
  category: string;
  /** The rule's id, or the user rule as written. */
  rule?: string;
  /** A safer way. */
  safer?: string;
  /** On a judge failure. */
  errorDetail?: string;
  /** On an unreadable answer. */
  rawResponse?: string;
};

export type Choice = "once" | "session" | "always" | "deny";

/** A part that asks. Its strings are escaped. */
export type AskingPart = {
  /** The part itself. Inside a script, the line that the script would run. */
  part: string;
  /** Where it stands in the question's `text`. */
  span: Span;
  /** The script that holds it. */
  script?: string;
  risk: Level;
  reason: string;
  safer?: string;
  /** What would be lost, shown, sent or changed. */
  subjects: Array<string>;
};

/** What a dialog shows. Control characters and bidi marks are escaped, and only line feeds stay. */
export type Question = {
  tool: string;
  cwd: string;
  /** The whole command, or the call as a signature. */
  text: string;
  source: Source;
  category: string;
  alsoAsks: Array<AskingPart>;
  /** Open parts that nobody has rated. */
  notUnderstood: Array<string>;
  /** Exactly what `session` and `always` would remember. */
  patterns: Array<string>;
  choices: Array<Choice>;
  preselected: Choice;
  /** The part itself. Inside a script, the line that the script would run. */
  part: string;
  /** Where it stands in the question's `text`. */
  span: Span;
  /** The script that holds it. */
  script?: string;
  risk: Level;
  reason: string;
  safer?: string;
  /** What would be lost, shown, sent or changed. */
  subjects: Array<string>;
};

/** Its strings are escaped as for the dialog. */
export type Explanation = {
  open: boolean;
  /** The verdict is the fallback's, since the judge was not asked. */
  needsJudge: boolean;
  parts: Array<ExplainedPart>;
  verdict: Verdict;
  risk: Level;
  source: Source;
  reason: string;
  category: string;
  /** The rule's id, or the user rule as written. */
  rule?: string;
  /** A safer way. */
  safer?: string;
  /** On a judge failure. */
  errorDetail?: string;
  /** On an unreadable answer. */
  rawResponse?: string;
};

export type ExplainedPart = {
  text: string;
  /** In the command as given. */
  span: Span;
  /** The index of the part that runs it. */
  parent?: number;
  /** The script that it runs. */
  script?: string;
  risk: Risk;
  effects: Array<string>;
  /** What the rules did not understand. */
  open?: string;
  findings: Array<ExplainedFinding>;
  userRule?: string;
  approved: boolean;
};

export type ExplainedFinding = {
  rule: string;
  risk: Risk;
  reason: string;
  safer?: string;
  subjects: Array<string>;
  patterns: Array<string>;
};

export type Scope = "session" | "always";

export type Approval = {
  id: string;
  scope: Scope;
  project: string;
  rule: string;
  pattern: string;
  script?: string;
  created: string;
};

export type LogEntry = {
  timestamp: string;
  command: string;
  risk: Level;
  blockLevel: Risk;
  decision: Outcome;
  reason: string;
  tool: string;
  cwd: string;
  source: Source;
  category: string;
  rule?: string;
  /** What the user answered, if asked. */
  answer?: Choice;
  /** The time that the gate took, without the user's. */
  durationMs: number;
  rawResponse?: string;
  errorDetail?: string;
};

export type Mode = "standard" | "relaxed" | "yolo";

/** Ordered, so that the strictest is `max`. */
export type Fallback = "allow" | "confirm" | "block";

export type Breaker = {
  tripped: boolean;
  inARow: number;
  total: number;
};

/** Ordered, so that `max` is the one to show. */
export type Activity = "idle" | "judging" | "waiting";

export type Status = {
  mode: Mode;
  blockLevel: Risk;
  fallback: Fallback;
  /** `provider/id`, or `none:` and why. */
  judge: string;
  review: boolean;
  /** During an outage. */
  judgePaused: boolean;
  breaker: Breaker;
  decisions: Record<Outcome, number>;
  sources: Record<Source, number>;
  /** The attempts sent to the judge. */
  requests: number;
  usage: Usage;
  notices: Array<string>;
  logPath: string;
  approvalsPath: string;
};

/** Options for `new Gate` and `configure`. */
export type SettingsFiles = {
  settings: Settings;
  projectSettings: Settings;
  retry: Retry;
  /** One for each file that could not be read. */
  notices: Array<string>;
  /** Whether a file's settings are missing for that reason. */
  incomplete: boolean;
};

export type LogQuery = {
  /** By default the gate's own log. */
  file?: string;
  /** How many of the last entries to list. */
  limit?: number;
  decision?: string;
  risk?: string;
  source?: string;
  tool?: string;
  /** A folder that holds the call's cwd. */
  cwd?: string;
  /** Found in the command or the reason, in any letter case. */
  text?: string;
  /** In milliseconds since 1970. */
  since?: number;
  until?: number;
};

export type History = {
  path: string;
  total: number;
  /** How many fit the query. The counts below are of these. */
  matched: number;
  entries: Array<PastEntry>;
  decisions: Record<string, number>;
  risks: Record<string, number>;
  sources: Record<string, number>;
  /** Of the calls that asked or were blocked. */
  categories: Record<string, number>;
  /** The commands that asked or were blocked most often. */
  stops: Array<Ranked>;
  problems: Array<string>;
};

/** A line of the log, redacted and escaped. Its words are left as text, since another release may know more of them. */
export type PastEntry = {
  timestamp: LogText;
  command: LogText;
  risk: LogText;
  decision: LogText;
  blockLevel?: LogText;
  reason?: LogText;
  tool?: LogText;
  cwd?: LogText;
  source?: LogText;
  category?: LogText;
  rule?: LogText;
  answer?: LogText;
  durationMs?: number;
  rawResponse?: LogText;
  errorDetail?: LogText;
};

/** A JSON string that may hold half of a surrogate pair, as JavaScript leaves when it cuts a text short. */
export type LogText = string;

export type Ranked = {
  name: string;
  count: number;
};

export type ReplayOptions = {
  /** Session or traffic files, and folders to search for `.jsonl` files. */
  files: Array<string>;
  /** Stands in for the folder of every call. */
  cwd?: string;
  /** Whether to fill `stops`. */
  list?: boolean;
};

export type ReplayProgress = {
  calls: number;
  bytes: number;
  totalBytes: number;
};

export type ReplayReport = {
  files: number;
  /** The sum of `allow`, `judge`, `ask` and `deny`. */
  calls: number;
  allow: number;
  judge: number;
  ask: number;
  deny: number;
  /** The prompts that are left when each is answered with "always in this project", where that is on offer. */
  askAfterApprovals: number;
  /** The rules that asked or denied most often. */
  rules: Array<Ranked>;
  /** The programs and tools that were left to the judge most often. */
  open: Array<Ranked>;
  suggestions: Array<Suggestion>;
  stops: Array<ReplayedStop>;
  problems: Array<string>;
};

/** A call that would ask or be denied. */
export type ReplayedStop = {
  file: string;
  line: number;
  verdict: Verdict;
  risk: Level;
  command: string;
  reason: string;
};

export type Suggestion = {
  rule: string;
  /** The prompts below `high` that this rule alone would have saved. */
  saves: number;
  /** The calls with a `high` part that it matches too. */
  high: number;
};

export type Stage = "screen" | "review";

export type Model = {
  provider: string;
  id: string;
  /** `classifier` for a decision model. */
  type?: string;
};

export type JudgeQuestion = {
  stage: Stage;
  system: string;
  prompt: string;
  /** Absent when the gate was told of no model. */
  model?: Model;
  maxTokens: number;
  temperature?: number;
  reasoningEffort?: Settings['reasoningEffort'];
  /** For a decision model: the context of pi's `modelRegistry.classify`. */
  classifier?: { state: Record<string, any>; questions: Record<string, any> };
};

/** Tokens and their cost, in pi's own shape. */
export type Usage = {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  totalTokens: number;
  cost: Cost;
};

export type Cost = {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  total: number;
};
