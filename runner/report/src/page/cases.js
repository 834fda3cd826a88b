// A result's suites and cases, failures first.

import { copyable, folded, h, paged } from "./dom.js";
import { duration, fullName, grouped, isCase } from "./format.js";
import { icon, isTrouble, tally, worstFirst } from "./outcomes.js";

/** So many failures start open, and a result with no more cases than this shows them all. */
const [OPEN_FAILURES, FEW_CASES] = [3, 30];

/** @param {Account} account */
function accountOf({ kind, message, detail, output, board }) {
  const tag = kind && h("span", { class: "kind" }, kind.replace("_", " "));
  return [
    message && h("p", { class: "message" }, tag, message, board && ` (on ${board})`),
    detail && h("pre", { class: "detail" }, detail),
    output && output.trim() !== message && h("pre", { class: "output", tabindex: 0 }, output),
  ];
}

/** @param {Case} entry @param {(entry: Case) => void} onChoice */
function caseRow(entry, onChoice) {
  const { earlier = [] } = entry;
  const preview = entry.message ?? earlier[0]?.message;
  const summary = [
    icon(entry.outcome),
    h("span", { class: "name" }, isCase(entry) || entry.suite ? entry.name : "Outside any case"),
    h("span", { class: "preview" }, preview),
    h("span", { class: "time" }, (entry.seconds > 0 || entry.outcome === "passed") && duration(entry.seconds)),
  ];
  const body = () => [
    accountOf(entry),
    earlier.map((failure, at) => [h("h4", {}, `Try ${at + 1} failed`), accountOf(failure)]),
    entry.rerun && copyable(entry.rerun),
  ];
  const row = folded(summary, body, preview || entry.output ? "case" : "case bare");
  row.element.dataset.case = fullName(entry);
  row.element.firstChild?.addEventListener("click", (event) => {
    // A click on an open case that is not the chosen one chooses it.
    if (!row.element.open || !row.element.classList.contains("chosen")) {
      event.preventDefault();
      row.open();
      onChoice(entry);
    }
  });
  return row;
}

/** @param {Case[]} cases @param {(entry: Case) => void} onChoice @param {Case | undefined} first Has to be in view. */
export function caseList(cases, onChoice, first) {
  const sorted = worstFirst(cases);
  const opened = new Set(sorted.filter(isTrouble).slice(0, OPEN_FAILURES));
  /** @type {Map<Case, ReturnType<typeof folded>>} */
  const rows = new Map();
  /** @param {Case} entry */
  const drawCase = (entry) => {
    const row = caseRow(entry, onChoice);
    rows.set(entry, row);
    if (opened.has(entry)) row.open();
    return row.element;
  };
  /** @param {Case[]} members */
  const drawMembers = (members) => paged(h("div"), members, drawCase, 200 + members.findIndex((it) => it === first));
  /** @param {[string, Case[]]} suite */
  const drawSuite = ([name, members]) => {
    if (!name) return drawMembers(members);
    const summary = [
      icon(members[0].outcome),
      h("span", { class: "name" }, name),
      h("span", { class: "preview" }, tally(members)),
      h("span", { class: "time" }, duration(members.reduce((sum, entry) => sum + entry.seconds, 0))),
    ];
    const suite = folded(summary, () => drawMembers(members), "suite");
    const isAlone = members.length === cases.length;
    if (isAlone || cases.length <= FEW_CASES || isTrouble(members[0]) || name === first?.suite) suite.open();
    return suite.element;
  };
  const suites = [...grouped(sorted, (entry) => entry.suite)];
  const element = h(
    "section",
    { class: "card cases" },
    h("header", {}, h("h3", {}, "Cases"), h("span", { class: "faint" }, tally(cases.filter(isCase)))),
    cases.length === 0 && h("p", { class: "remark" }, "This result holds no case."),
    paged(h("div"), suites, drawSuite, 200 + suites.findIndex(([name]) => name === first?.suite)),
  );
  /** @param {Case | undefined} entry */
  const choose = (entry) => {
    element.querySelector(".chosen")?.classList.remove("chosen");
    const row = entry && rows.get(entry);
    row?.element.classList.add("chosen");
    row?.open();
    row?.element.closest(".suite")?.setAttribute("open", "");
    return row?.element;
  };
  /** @param {Case | undefined} entry */
  const hasDrawn = (entry) => !entry || rows.has(entry);
  return { element, choose, hasDrawn };
}
