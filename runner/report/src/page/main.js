// Puts the page together, and keeps it in step with the URL.

import { fill, h, nothing } from "./dom.js";
import { gridView } from "./grid.js";
import { pageHeader, problemList, verdict } from "./header.js";
import { failuresView, flakyCases, flakyView, slowestView } from "./insights.js";
import { handleKey, keyHelp } from "./keys.js";
import { planView } from "./plan.js";
import { resultView } from "./result.js";
import { currentRoute, linkTo } from "./route.js";
import { report } from "./store.js";
import { targetList } from "./targets.js";
import { timelineView } from "./timeline.js";

const sidebar = targetList();
const resultPane = h("div", { class: "result" });
const resultsLayout = h("div", { class: "results" }, sidebar.element, resultPane);
const lostNotice = h(
  "p",
  { class: "notice" },
  "This link names a result that is not in this report. Another is shown.",
);
const { plan } = report;

/** @type {{name: string, label: string, count?: number, draw: () => Child}[]} */
const VIEWS = [
  {
    name: "results",
    label: "Results",
    draw: () => (report.targets.length > 0 ? resultsLayout : nothing("There are no results.")),
  },
  { name: "failures", label: "Failures", count: report.groups.length, draw: failuresView },
  { name: "flaky", label: "Flaky", count: flakyCases.length, draw: flakyView },
  { name: "boards", label: "Cases by board", draw: gridView },
  { name: "slowest", label: "Slowest", draw: slowestView },
  { name: "timeline", label: "Timeline", draw: timelineView },
  ...(plan ? [{ name: "plan", label: "Plan", draw: () => planView(plan) }] : []),
];

const tabLinks = VIEWS.map(({ name, label, count }) =>
  h("a", { href: `#view=${name}` }, label, count ? h("span", { class: "count" }, String(count)) : null),
);
const content = h("main");
/** Kept, so that Back finds a view's search as it was. @type {Map<string, Child>} */
const drawnViews = new Map();
let shownView = "";
/** @type {Awaited<ReturnType<typeof resultView>> | undefined} */
let shownResult;

/** Scrolls a list, but not the page, until its current link is in view. @param {Element} list */
function revealCurrent(list) {
  const [box, link] = [list, list.querySelector("[aria-current]")].map((it) => it?.getBoundingClientRect());
  if (box && link && (link.top < box.top || link.bottom > box.bottom)) {
    list.scrollTop += link.top - box.top - (box.height - link.height) / 2;
  }
}

/** @param {Route} route @param {Target} target @param {Result} result */
async function showResult(route, target, result) {
  tabLinks[0].href = linkTo(target, result, { case: route.case, file: route.file });
  sidebar.choose(target);
  if (!shownResult?.canFollow(route)) {
    const hash = location.hash;
    const view = await resultView(target, result, route.case);
    if (hash !== location.hash) return;
    const focusedRow = document.activeElement?.closest(".selector")?.ariaLabel;
    fill(resultPane, view.element);
    shownResult = view;
    /** @type {HTMLElement | null} */ (
      resultPane.querySelector(`[aria-label="${focusedRow}"] [aria-current]`)
    )?.focus();
    if (resultPane.getBoundingClientRect().top < 0) resultPane.scrollIntoView();
  }
  if (route.isLost) resultPane.prepend(lostNotice);
  else lostNotice.remove();
  content.querySelectorAll(".target-list, .choices").forEach(revealCurrent);
  await shownResult.follow(route);
}

async function showRoute() {
  const hash = location.hash;
  const route = currentRoute();
  const view = VIEWS.find(({ name }) => name === route.view) ?? VIEWS[0];
  tabLinks.forEach((link, at) => (link.ariaCurrent = VIEWS[at] === view ? "page" : null));
  if (view.name !== shownView) {
    if (!drawnViews.has(view.name)) drawnViews.set(view.name, view.draw());
    fill(content, drawnViews.get(view.name));
    shownView = view.name;
  }
  if (view === VIEWS[0] && route.target && route.result) await showResult(route, route.target, route.result);
  if (hash === location.hash) document.body.dataset.shows = hash;
}

document.title = `${verdict()[1]} · Test report`;
document
  .getElementById("fallback")
  ?.replaceWith(
    pageHeader(h("nav", { class: "tabs", "aria-label": "Views" }, tabLinks)),
    problemList(),
    content,
    h("footer", {}, h("span", { class: "keys" }, keyHelp()), `ztest-runner ${report.version}`),
  );
addEventListener("hashchange", showRoute);
addEventListener("keydown", handleKey);
await showRoute();
