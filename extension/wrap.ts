// Wraps styled text so that what runs over is not taken for a new line of a table, a block or a command.
import { stripVTControlCharacters } from "node:util";
import { visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";

/** Each line goes on under its own indent, or under `hang` if it has none. */
export function wrapHanging(text: string, width: number, hang: number): string[] {
  return text.split("\n").flatMap((line) => {
    if (visibleWidth(line) <= width) return [line];
    const indent = Math.min(Math.max(0, stripVTControlCharacters(line).search(/[^ │]/)) || hang, width >> 1);
    return wrapTextWithAnsi(line, width - indent).map((piece, index) => " ".repeat(index && indent) + piece);
  });
}
