// The permission dialog in pi's terminal. Its choices always stay on screen; a call too tall for it scrolls.
import type { KeybindingsManager, Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  matchesKey,
  type TUI,
  type TuiMouseEvent,
  type TuiMouseEventResult,
  truncateToWidth,
  visibleWidth,
} from "@earendil-works/pi-tui";
import type { ConfirmRequest } from "../index.js";
import { type Choice, choicesOf, type Row, riskColour, wordQuestion } from "./question.ts";
import { wrapHanging } from "./wrap.ts";

/** Rows that pi keeps for itself: the footer, the working line and one of the transcript. */
const HOST_ROWS = 6;
/** The two rules, and the gap above the choices. */
const FRAME_ROWS = 3;
const LABEL_COLUMNS = 11;
const CALL_HANG = 2;
/** Nobody has read the dialog this soon, so a key was meant for the editor or for the dialog before. */
const OPENING_MS = 250;
/** After such a key, or with a draft in the editor, keys count again once they pause for this long. */
const TYPING_PAUSE_MS = 700;

type WrappedRow = { rank: number; lines: string[] };
type Wrapped = { width: number; title: string; call: string[]; details: WrappedRow[] };

type Host = {
  tui: TUI;
  theme: Theme;
  keybindings: KeybindingsManager;
  done: (choice: Choice | undefined) => void;
  /** Whether the editor held a draft when the dialog took its place. */
  wasTyping: boolean;
};

export class PermissionDialog implements Component {
  readonly capturesViewportInput = true;
  readonly #request: ConfirmRequest;
  readonly #host: Host;
  readonly #choices: Choice[];
  #cursor: number;
  #scroll = 0;
  #pageRows = 1;
  /** Runs while keys are ignored. */
  #hold?: NodeJS.Timeout;
  #hint = "";
  #wrapped?: Wrapped;
  readonly #close = (): void => this.#host.done(undefined);

  constructor(request: ConfirmRequest, host: Host) {
    this.#request = request;
    this.#host = host;
    this.#choices = choicesOf(request);
    this.#cursor = this.#choices.findIndex(({ answer }) => answer === request.preselected);
    this.#holdKeys(host.wasTyping);
    request.signal.addEventListener("abort", this.#close);
  }

  dispose(): void {
    clearTimeout(this.#hold);
    this.#request.signal.removeEventListener("abort", this.#close);
  }

  invalidate(): void {
    this.#wrapped = undefined;
  }

  handleInput(data: string): void {
    const { keybindings, done, tui } = this.#host;
    const hotkey = this.#choices.find(({ key }) => matchesKey(data, key));
    const count = this.#choices.length;
    if (keybindings.matches(data, "tui.select.cancel")) done(undefined);
    else if (this.#hold) this.#holdKeys(true);
    else if (keybindings.matches(data, "tui.select.confirm")) done(this.#choices[this.#cursor]);
    else if (keybindings.matches(data, "tui.select.up")) this.#cursor = (this.#cursor + count - 1) % count;
    else if (keybindings.matches(data, "tui.select.down")) this.#cursor = (this.#cursor + 1) % count;
    else if (keybindings.matches(data, "tui.select.pageUp")) this.#scroll -= this.#pageRows;
    else if (keybindings.matches(data, "tui.select.pageDown")) this.#scroll += this.#pageRows;
    else if (matchesKey(data, "home")) this.#scroll = 0;
    else if (matchesKey(data, "end")) this.#scroll = Number.POSITIVE_INFINITY;
    else if (hotkey) done(hotkey);
    tui.requestRender();
  }

  handleMouse({ wheelDelta }: TuiMouseEvent): TuiMouseEventResult | undefined {
    if (!wheelDelta) return undefined;
    this.#scroll += wheelDelta;
    return { handled: true };
  }

  render(width: number): string[] {
    const { theme, tui } = this.#host;
    const { title, call, details } = this.#wrap(width);
    const stroke = (length: number): string => theme.fg(riskColour(this.#request.risk), "─".repeat(length));
    const rule = (text: string): string =>
      `${stroke(2)} ${text} ${stroke(Math.max(0, width - visibleWidth(text) - 4))}`;

    const rows = tui.terminal.rows - HOST_ROWS - FRAME_ROWS;
    const needed = call.length + linesOf(details).length;
    const choices = this.#choiceLines(needed + this.#choices.length <= rows ? 0 : width);
    const room = Math.max(2, rows - choices.length);
    const pinned = needed <= room ? details : pin(details, room - Math.min(call.length + 2, Math.ceil(room / 2)));
    const scrolling = [...call, ...linesOf(details.filter((row) => !pinned.includes(row)))];
    return [
      rule(theme.bold(title)),
      ...this.#window(scrolling, room - linesOf(pinned).length),
      ...linesOf(pinned),
      "",
      ...choices,
      rule(theme.fg("dim", `esc deny${this.#hint}`)),
    ].map((line) => truncateToWidth(line, width));
  }

  #holdKeys(isTyping: boolean): void {
    const release = (): void => {
      this.#hold = undefined;
      this.#hint = " · ↑↓ move · enter choose";
      this.#host.tui.requestRender();
    };
    clearTimeout(this.#hold);
    this.#hold = setTimeout(release, isTyping ? TYPING_PAUSE_MS : OPENING_MS);
    this.#hint = isTyping ? " · other keys count once you pause" : "";
  }

  /** As many choices to a line as fit in `width`, and at least one. */
  #choiceLines(width: number): string[] {
    const { theme } = this.#host;
    const lines: string[] = [];
    for (const [index, { key, label }] of this.#choices.entries()) {
      const isCurrent = index === this.#cursor;
      const choice = isCurrent ? theme.fg("accent", ` → ${key}  ${label}`) : `   ${theme.fg("muted", key)}  ${label}`;
      const fits = index > 0 && visibleWidth(lines.at(-1) + choice) <= width;
      lines.push(fits ? lines.pop() + choice : choice);
    }
    return lines;
  }

  #window(lines: string[], rows: number): string[] {
    if (lines.length <= rows) return lines;
    this.#pageRows = Math.max(1, rows - 1);
    this.#scroll = Math.max(0, Math.min(this.#scroll, lines.length - this.#pageRows));
    const end = this.#scroll + this.#pageRows;
    const position = `lines ${this.#scroll + 1}–${end} of ${lines.length} · PgUp/PgDn for more`;
    const hint = " ".repeat(LABEL_COLUMNS + 1) + this.#host.theme.fg("warning", position);
    return [...lines.slice(this.#scroll, end), hint];
  }

  #wrap(width: number): Wrapped {
    if (this.#wrapped?.width !== width) {
      const { theme } = this.#host;
      const { title, call, details } = wordQuestion(this.#request, (text, fg, bold) => theme.style(text, { fg, bold }));
      const wrap = ({ label, text }: Row, hang: number): string[] =>
        wrapHanging(text, Math.max(1, width - LABEL_COLUMNS - 2), hang).map((line, index) => {
          const lead = index ? "" : label;
          return ` ${lead}${" ".repeat(LABEL_COLUMNS - visibleWidth(lead))}${line}`;
        });
      const wrapped = details.map((row) => ({ rank: row.rank, lines: wrap(row, 0) }));
      this.#wrapped = { width, title, call: call.flatMap((row) => wrap(row, CALL_HANG)), details: wrapped };
    }
    return this.#wrapped;
  }
}

const linesOf = (rows: WrappedRow[]): string[] => rows.flatMap(({ lines }) => lines);

/** The rows that stay in sight while the rest scrolls: by rank, those that fit in `room` lines. */
function pin(rows: WrappedRow[], room: number): WrappedRow[] {
  const pinned = new Set<WrappedRow>();
  let left = room;
  for (const row of rows.toSorted((a, b) => a.rank - b.rank)) {
    if (row.lines.length > left) continue;
    pinned.add(row);
    left -= row.lines.length;
  }
  return rows.filter((row) => pinned.has(row));
}
