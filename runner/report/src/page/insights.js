// Across all results: failures that are alike, flaky cases, and the slowest.

import { h, meter, nothing, paged, table } from "./dom.js";
import { counted, duration, fullName, isCase, titleOf } from "./format.js";
import { icon } from "./outcomes.js";
import { linkTo, linkToCase } from "./route.js";
import { allCases, report } from "./store.js";

export const flakyCases = allCases.filter(({ history }) => history.isFlaky);

/** @param {FailureGroup} group */
function groupCard({ failure, outcome, places }) {
  /** @param {FailureGroup["places"][number]} place */
  const drawPlace = (place) => {
    const target = report.targets[place.target];
    const href = linkTo(target, target.results[place.result], { case: place.case });
    const where = h("span", { class: "preview" }, titleOf(target));
    const times = h("span", { class: "time" }, place.count > 1 && counted(place.count, "time"));
    return h(
      "a",
      { class: "place", href },
      icon(place.outcome),
      h("span", { class: "name" }, place.case),
      where,
      times,
    );
  };
  const kind = h("span", { class: "kind" }, failure.kind?.replace("_", " "));
  const heading = h("header", {}, h("h3", { class: "message" }, kind, failure.message));
  return h("section", { class: `card group ${outcome}` }, heading, paged(h("div"), places, drawPlace, 10));
}

export function failuresView() {
  if (report.groups.length === 0) return nothing("Nothing failed.");
  return paged(h("div", { class: "stack" }), report.groups, groupCard, 100);
}

/** @param {typeof allCases[number]} entry @param {Child[]} figures */
function caseTableRow({ target, history }, ...figures) {
  const link = h("a", { href: linkToCase(target, history) }, icon(history.outcome), fullName(history));
  const cells = figures.map((figure) => h("td", { class: "figure" }, figure));
  return h("tr", {}, h("th", { scope: "row" }, link, h("small", {}, titleOf(target))), cells);
}

export function flakyView() {
  if (flakyCases.length === 0) return nothing("No case both failed and passed.");
  /** @param {typeof allCases[number]} entry */
  const rate = ({ history }) => history.failures / (history.failures + history.passes);
  const body = paged(
    h("tbody"),
    flakyCases.toSorted((a, b) => rate(b) - rate(a)),
    (entry) => {
      const { failures, passes } = entry.history;
      const percent = `${Number((100 * rate(entry)).toPrecision(3))}%`;
      return caseTableRow(entry, `${failures} of ${failures + passes}`, [meter(rate(entry), "flaky"), percent]);
    },
  );
  return table(["Case", "Failed", "Failure rate"], body);
}

export function slowestView() {
  const timed = allCases.filter(({ history }) => isCase(history) && history.seconds > 0);
  if (timed.length === 0) return nothing("No case took a measurable time.");
  timed.sort((a, b) => b.history.seconds - a.history.seconds);
  /** @param {typeof allCases[number]} entry */
  const drawRow = (entry) => {
    const { seconds } = entry.history;
    return caseTableRow(entry, [meter(seconds / timed[0].history.seconds, "actual"), duration(seconds)]);
  };
  return [
    h("p", { class: "faint" }, "Times are the test's own. On a simulator they are simulated time."),
    table(["Case", "Longest time"], paged(h("tbody"), timed, drawRow, 50)),
  ];
}
