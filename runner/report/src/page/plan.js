// What the plan chose, and how its jobs went.

import { breakable, h, meter, paged, table } from "./dom.js";
import { counted, duration, grouped, largest } from "./format.js";
import { icon, words, worstFirst } from "./outcomes.js";
import { linkTo } from "./route.js";
import { report } from "./store.js";

/** @param {Plan} plan */
function planFigures({ tests, jobs, saved, estimateOfAll, estimateOfChosen }) {
  const chosen = tests.filter((test) => test.isChosen).length;
  const withHistory = tests.filter((test) => test.hasHistory).length;
  const figures = [
    [`${chosen} of ${tests.length}`, "tests chosen"],
    [String(jobs.length), jobs.length === 1 ? "job" : "jobs"],
    saved !== null && [
      duration(saved),
      `saved by selection: ${duration(estimateOfChosen)} instead of ${duration(estimateOfAll)}`,
    ],
    [`${withHistory} of ${tests.length}`, "estimates rest on history"],
  ];
  const cards = figures.map((figure) => figure && h("div", { class: "card" }, h("strong", {}, figure[0]), figure[1]));
  return h("div", { class: "figures" }, cards);
}

/** @param {Plan} plan */
function jobTable({ jobs }) {
  const longest = largest(jobs.map((job) => Math.max(job.estimate, job.seconds ?? 0)));
  /** @param {number | null} seconds @param {string} className */
  const time = (seconds, className) =>
    h("td", { class: "figure" }, seconds !== null && [meter(seconds / longest, className), duration(seconds)]);
  const body = paged(h("tbody"), [...jobs.entries()], ([at, job]) => {
    const state = job.missing > 0 ? `no result for ${counted(job.missing, "test")}` : job.outcome && words(job.outcome);
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, job.bench ?? `Job\u00a0${at + 1}`),
      h("td", {}, job.outcome ? h("span", { class: "labelled" }, icon(job.outcome), state) : "nothing to do"),
      h("td", { class: "figure" }, String(job.tests.length)),
      time(job.estimate, "estimate"),
      time(job.seconds, "actual"),
    );
  });
  return table(["Job", "Result", "Tests", "Estimated", "Actual"], body);
}

/** @param {Plan} plan */
function testMap({ tests, jobs }) {
  const jobsOf = grouped(
    jobs.flatMap((job, at) => job.tests.map((test) => [test, at + 1])),
    ([test]) => test,
  );
  const targetsOf = grouped(report.targets, (target) => target.name.replace(/^@+\/\//, "//"));
  /** @param {[number, Plan["tests"][number]]} numbered */
  const tile = ([at, test]) => {
    const estimate = `${test.hasHistory ? "" : "about "}${duration(test.estimate)}`;
    const name = h("span", { class: "name" }, breakable(test.name));
    if (!test.isChosen) return h("span", { class: "tile" }, name, h("small", {}, `left out · ${estimate}`));
    const [target] = worstFirst(
      targetsOf.get(test.name)?.filter(({ board }) => !test.board || board === test.board) ?? [],
    );
    const where = h(
      "small",
      {},
      `job ${jobsOf
        .get(at)
        ?.map(([, job]) => job)
        .join(", ")} · ${estimate}`,
    );
    return h(
      "a",
      { class: "tile is-chosen", href: target && linkTo(target) },
      target && icon(target.outcome),
      name,
      where,
    );
  };
  const boards = grouped([...tests.entries()], ([, test]) => test.board);
  return [...boards].map(([board, members]) => [
    board && h("h4", { class: "faint" }, board),
    paged(h("div", { class: "map" }), members, tile, 500),
  ]);
}

/** @param {Plan} plan */
export function planView(plan) {
  return h(
    "div",
    { class: "stack" },
    planFigures(plan),
    h(
      "p",
      { class: "faint" },
      [`Plan ${plan.id}.`, ...plan.notes].map((note) => h("span", { class: "sentence" }, note)),
    ),
    plan.jobs.length > 0 && jobTable(plan),
    h("h3", {}, "All tests, with the chosen ones marked"),
    testMap(plan),
  );
}
