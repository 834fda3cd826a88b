// A console's text as lines of styled runs.

/** @typedef {{colour?: string, background?: string, bold?: boolean, dim?: boolean, underline?: boolean}} Pen */
/** @typedef {{text: string, runs: {text: string, style: string}[]}} Line */

/** @param {number} number One of a terminal's 256. */
function paletteColour(number) {
  if (number < 16) return `var(--ansi-${number % 8})`;
  if (number >= 232) return `rgb(${Array(3).fill(8 + 10 * (number - 232))})`;
  const steps = [36, 6, 1].map((weight) => Math.floor((number - 16) / weight) % 6);
  return `rgb(${steps.map((step) => step && 55 + 40 * step)})`;
}

/** Applies the numbers of one "select graphic rendition" sequence. @param {Pen} old @param {number[]} codes */
function changePen(old, codes) {
  let pen = { ...old };
  const next = () => codes.shift() ?? 0;
  while (codes.length > 0) {
    const code = next();
    const [tens, unit] = [Math.floor(code / 10), code % 10];
    if (code === 0) pen = {};
    else if (code === 1) pen.bold = true;
    else if (code === 2) pen.dim = true;
    else if (code === 22) pen.bold = pen.dim = false;
    else if (code === 4 || code === 24) pen.underline = code === 4;
    else if ([3, 4, 9, 10].includes(tens)) {
      const part = tens % 2 ? "colour" : "background";
      if (unit < 8) pen[part] = paletteColour(unit);
      else if (unit === 9) pen[part] = undefined;
      else pen[part] = next() === 5 ? paletteColour(next()) : `rgb(${[next(), next(), next()]})`;
    }
  }
  return pen;
}

/** @param {Pen} pen */
function styleOf({ colour, background, bold, dim, underline }) {
  const rules = [
    colour && `color:${colour}`,
    background && `background:${background}`,
    background && !colour && "color:#000",
    bold && "font-weight:700",
    dim && "opacity:.7",
    underline && "text-decoration:underline",
  ];
  return rules.filter(Boolean).join(";");
}

/* eslint-disable no-control-regex -- control characters are what this parses */
const ESCAPE_SEQUENCE = /(\x1b\[[0-?]*[ -/]*[@-~]|\x1bc)/;
const CONTROL_CHARACTER = /[\x00-\x08\x0b-\x1f\x7f]/g;
/* eslint-enable no-control-regex */

/** @param {string} text @returns {Line[]} */
export function styledLines(text) {
  /** @type {Pen} */
  let pen = {};
  return text
    .replaceAll("\r\n", "\n")
    .replace(/\n$/, "")
    .split(/\r?\n|\r/)
    .map((line) => {
      const runs = [];
      for (const [at, piece] of line.split(ESCAPE_SEQUENCE).entries()) {
        if (at % 2 === 0 && piece) {
          runs.push({ text: piece.replace(CONTROL_CHARACTER, "\ufffd"), style: styleOf(pen) });
        } else if (/^.\[[0-9;]*m$/.test(piece)) {
          pen = changePen(pen, piece.slice(2, -1).split(";").map(Number));
        }
      }
      return { text: runs.map((run) => run.text).join(""), runs };
    });
}
