// The overall status, the bar of results, and what is wrong with the report itself.

import { h, paged } from "./dom.js";
import { counted, duration, isCase, moment, titleOf } from "./format.js";
import { byOutcome, hasFailed, icon, tally, words } from "./outcomes.js";
import { linkTo } from "./route.js";
import { allCases, allResults, report } from "./store.js";

/** More results than this would be too thin to point at, and are drawn by outcome. */
const MAX_SEGMENTS = 200;

/** @returns {[Outcome, string]} */
export function verdict() {
  const failed = report.targets.filter(hasFailed);
  if (report.exitCode === 0) {
    const worst = report.targets.at(0)?.outcome;
    if (worst === "flaky") return [worst, "Passed, but flaky"];
    if (worst === "not_run") return [worst, "Passed, but not all ran"];
    return worst ? ["passed", "Passed"] : ["skipped", "No tests to run"];
  }
  if (report.exitCode === 3) return ["bench_fault", "Bench fault"];
  if (failed.length > 0 && failed.every(({ outcome }) => outcome === "no_result")) return ["no_result", "Incomplete"];
  return ["failed", "Failed"];
}

function resultBar() {
  const isFine = allResults.length <= MAX_SEGMENTS;
  const segments = byOutcome(allResults).flatMap(([outcome, members]) =>
    (isFine ? members : members.slice(0, 1)).map(({ target, result }) => {
      const title = `${isFine ? titleOf(target) : counted(members.length, "result")}: ${words(outcome)}`;
      const style = `flex-grow:${isFine ? 1 : members.length}`;
      return h("a", { class: outcome, href: linkTo(target, result), title, style, tabindex: -1 });
    }),
  );
  return h("div", { class: "bar", "aria-hidden": "true" }, segments);
}

/** @param {HTMLElement} tabs */
export function pageHeader(tabs) {
  const [outcome, text] = verdict();
  const cases = allCases.filter(({ history }) => isCase(history));
  /** @param {{outcome: Outcome}[]} items @param {string} noun */
  const sum = (items, noun) =>
    items.length > 0 && h("span", {}, h("b", {}, counted(items.length, noun)), ` ${tally(items)}`);
  const when = report.started !== null && `${moment(report.started)} · ${duration(report.seconds)}`;
  return h(
    "header",
    { class: "top" },
    h(
      "div",
      { class: "headline" },
      h("h1", { class: outcome }, icon(outcome), text),
      sum(cases, "case"),
      h("span", { class: "when" }, when),
    ),
    allResults.length > 0 && [resultBar(), h("p", { class: "faint bar-words" }, sum(allResults, "result"))],
    tabs,
  );
}

export function problemList() {
  /** @param {Account} problem */
  const draw = ({ message, detail }) =>
    h(
      "div",
      { class: "problem", role: "alert" },
      icon("failed"),
      h("div", {}, h("b", {}, message), detail && h("pre", {}, detail)),
    );
  const notes = report.notes.map((note) => h("p", { class: "notice" }, `Note: ${note}`));
  return h("div", { class: "problems" }, paged(h("div", { class: "stack" }), report.problems, draw, 5), notes);
}
