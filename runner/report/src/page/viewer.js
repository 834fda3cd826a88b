// Shows a console or another text file, opened at a case.

import { styledLines } from "./ansi.js";
import { h } from "./dom.js";
import { isTrouble } from "./outcomes.js";

/** A browser lays out only the blocks that are in view. */
const LINES_IN_A_BLOCK = 100;

/** Every stretch of lines in which ztest ran the case, as first and last line. @param {string[]} lines @param {Case} entry */
function stretchesOf(lines, entry) {
  const stretches = [];
  let suite = entry.suite;
  for (const [first, line] of lines.entries()) {
    suite = /Running TESTSUITE (\S+)/.exec(line)?.[1] ?? suite;
    if (suite !== entry.suite || !line.trimEnd().endsWith(`START - ${entry.name}`)) continue;
    let last = first;
    const hasEnded = () =>
      /(PASS|FAIL|SKIP) - /.test(lines[last]) ||
      /START - |Running TESTSUITE |^\[ztest-runner: (round|starting)/.test(lines[last + 1]);
    while (last + 1 < lines.length && !hasEnded()) last++;
    stretches.push([first, last]);
  }
  return stretches;
}

/** @param {string[]} lines @param {Case} entry @returns {number[] | undefined} */
function locate(lines, entry) {
  const stretches = stretchesOf(lines, entry);
  const failed = stretches.find(([, last]) => !lines[last].includes("PASS - "));
  const stretch = (isTrouble(entry) && failed) || stretches[0];
  if (stretch) return stretch;
  const clues = [entry.output?.trim().split("\n")[0], entry.message, entry.suite && entry.name];
  const found = clues.map((clue) => (clue ? lines.findIndex((line) => line.includes(clue)) : -1));
  const line = found.find((at) => at >= 0);
  return line === undefined ? undefined : [line, line];
}

/** @param {import("./ansi.js").Line} line @param {number} at */
function lineElement({ text, runs }, at) {
  const pieces = runs.map(({ text, style }) => (style ? h("span", { style }, text) : text));
  const className = text.startsWith("[ztest-runner: ") ? "line ours" : /^={20,}$/.test(text) ? "line rule" : "line";
  return h("div", { class: className, "data-number": at + 1 }, h("span", {}, pieces));
}

/** @param {string} name @param {string} text */
export function textViewer(name, text) {
  const lines = styledLines(text);
  const rows = lines.map(lineElement);
  const element = h("div", { class: "console", tabindex: 0, role: "region", "aria-label": name });
  for (let start = 0; start < rows.length; start += LINES_IN_A_BLOCK) {
    element.append(h("div", { class: "block" }, rows.slice(start, start + LINES_IN_A_BLOCK)));
  }
  /** Needs the element to be in the document. @param {Case | undefined} entry */
  const openAt = (entry) => {
    element.querySelectorAll(".marked").forEach((row) => row.classList.remove("marked"));
    if (!entry) return;
    const stretch = locate(
      lines.map((line) => line.text),
      entry,
    );
    if (!stretch && !isTrouble(entry)) return;
    if (stretch) rows.slice(stretch[0], stretch[1] + 1).forEach((row) => row.classList.add("marked"));
    element.classList.toggle("at-failure", isTrouble(entry));
    // What failed without a trace did so at the end.
    const row = rows[stretch?.[0] ?? rows.length - 1];
    for (const block of [row.parentElement?.previousElementSibling, row.parentElement]) {
      block?.classList.add("laid-out");
    }
    element.scrollTop += row.getBoundingClientRect().top - element.getBoundingClientRect().top - 60;
  };
  return { element, openAt };
}
