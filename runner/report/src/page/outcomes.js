// Each outcome's words and icon. No two have the same shape, so colour is never the only sign.

import { h } from "./dom.js";
import { grouped } from "./format.js";
import { report } from "./store.js";

/** @type {Record<Outcome, string>} */
const ICON_PATHS = {
  failed: "M5.2 5.2l5.6 5.6m0-5.6l-5.6 5.6",
  timed_out: "M8 3.8V8.3l3 1.8",
  build_failed: "M6.3 5L3.6 8l2.7 3m3.4-6l2.7 3-2.7 3",
  bench_fault: "M9 3.5L5.4 8.5h5.2L7 12.5",
  no_result: "M6 6.2a2 2 0 1 1 3 1.7c-.7.4-1 .7-1 1.2M8 11.9v.1",
  flaky: "M8 4v4.8M8 11.8v.1",
  not_run: "M4.4 8h.1M8 8h.1m3.4 0h.1",
  passed: "M4.6 8.3l2.3 2.3 4.5-5",
  cached: "M11.3 9.3a3.5 3.5 0 1 1-.6-3.6M11.4 3.9v2.4H9",
  quarantined: "M6.3 5v6m3.4-6v6",
  skipped: "M4.8 8h6.4",
};
const OUTCOME_ORDER = report.outcomes.map(([outcome]) => outcome);

/** @param {Outcome} outcome */
export const rank = (outcome) => OUTCOME_ORDER.indexOf(outcome);

/** @param {Outcome} outcome */
export const words = (outcome) => report.outcomes[rank(outcome)][1];

/** @param {{outcome: Outcome}} item */
export const hasFailed = ({ outcome }) => rank(outcome) < rank("flaky");

/** It failed, at first or for good. @param {{outcome: Outcome}} item */
export const isTrouble = ({ outcome }) => rank(outcome) <= rank("flaky");

/** @template {{outcome: Outcome}} Item @param {Item[]} items */
export const worstFirst = (items) => items.toSorted((a, b) => rank(a.outcome) - rank(b.outcome));

/** @template {{outcome: Outcome}} Item @param {Item[]} items */
export const byOutcome = (items) => [...grouped(worstFirst(items), (item) => item.outcome)];

/** "2 failed, 5 passed". @param {{outcome: Outcome}[]} items */
export function tally(items) {
  const parts = byOutcome(items).map(([outcome, all]) => `${all.length.toLocaleString()} ${words(outcome)}`);
  return parts.join(", ");
}

/** What several attempts come to: flaky if some passed and some failed. @param {Result[]} results @returns {Outcome} */
export function together(results) {
  const hasPass = results.some(({ outcome }) => ["passed", "cached", "flaky"].includes(outcome));
  const worst = worstFirst(results)[0];
  if (!hasFailed(worst)) return worst.outcome;
  return hasPass ? "flaky" : "failed";
}

/** @param {Outcome} outcome */
export function icon(outcome) {
  const namespace = "http://www.w3.org/2000/svg";
  const path = document.createElementNS(namespace, "path");
  path.setAttribute("d", ICON_PATHS[outcome]);
  const picture = document.createElementNS(namespace, "svg");
  picture.setAttribute("viewBox", "0 0 16 16");
  picture.append(path);
  const label = words(outcome);
  return h("span", { class: `icon ${outcome}`, role: "img", "aria-label": label, title: label }, picture);
}

/** @param {Outcome} outcome */
export function badge(outcome) {
  return h("span", { class: `badge ${outcome}` }, words(outcome));
}
