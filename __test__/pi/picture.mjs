// Captures the dialog from real pi under tmux, and draws it as docs/dialog.svg. Run it after `npm test`.
import { writeFileSync } from "node:fs";
import { bash, startTui } from "./rig/index.mjs";

const [COLUMNS, CELL_WIDTH, CELL_HEIGHT, MARGIN] = [84, 8.4, 19, 14];
const [BACKGROUND, FOREGROUND] = ["#18181e", "#d4d4d4"];

const tui = await startTui({
  columns: COLUMNS,
  settings: { theme: "dark" },
  files: { "app/build/app.js": "", "app/notes/plan.md": "Never committed.\n", "app/notes/todo.md": "Nor this.\n" },
  turns: [bash("rm -rf build notes && npm run build")],
});
/** @type {string[]} */
let screen;
try {
  await tui.submit("Clean up and build again.");
  await tui.waitFor(/enter choose.*waiting for you/s);
  screen = tui.screen({ colour: true }).trimEnd().split("\n");
} finally {
  tui.close();
}

const lines = screen.slice(screen.findIndex((line) => line.includes("Allow this")));
// tmux writes only the changes of style, so a style carries over to the next line.
let style = { fill: FOREGROUND, bold: false };

/** @param {string} parameters Those of one SGR sequence. */
function restyle(parameters) {
  const codes = parameters.split(";").map(Number);
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const colour = code === 38 || code === 48 ? codes.splice(0, 4).slice(1) : [];
    if (code === 38) style.fill = `rgb(${colour})`;
    else if (code === 39) style.fill = FOREGROUND;
    else if (code === 1 || code === 22) style.bold = code === 1;
    else if (code === 0) style = { fill: FOREGROUND, bold: false };
  }
}

/**
 * @param {string} line
 * @param {number} row
 */
function draw(line, row) {
  let column = 0;
  const runs = line.split("\x1b").map((piece) => {
    const [, parameters, text] = /^(?:\[([\d;]*)m)?(.*)/.exec(piece) ?? [];
    if (parameters !== undefined) restyle(parameters);
    const x = (MARGIN + column * CELL_WIDTH).toFixed(1);
    column += text.length;
    if (!text.trim()) return "";
    const place = `x="${x}" y="${MARGIN + (row + 0.75) * CELL_HEIGHT}" textLength="${(text.length * CELL_WIDTH).toFixed(1)}"`;
    const content = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(" ", "\u00a0");
    return `<text ${place} fill="${style.fill}"${style.bold ? ' font-weight="bold"' : ""}>${content}</text>`;
  });
  return runs.join("");
}

const size = `width="${Math.ceil(COLUMNS * CELL_WIDTH + 2 * MARGIN)}" height="${lines.length * CELL_HEIGHT + 2 * MARGIN}"`;
const svg = [
  `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="14">`,
  `<rect ${size} rx="8" fill="${BACKGROUND}"/>`,
  ...lines.map(draw).filter(Boolean),
  "</svg>\n",
];
writeFileSync(new URL("../../docs/dialog.svg", import.meta.url), svg.join("\n"));
