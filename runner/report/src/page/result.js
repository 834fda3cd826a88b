// The view of one result.

import { caseList } from "./cases.js";
import { copyable, folded, h, paged } from "./dom.js";
import { filePane, linkToCopy } from "./files.js";
import { duration, fullName, moment, size } from "./format.js";
import { badge, icon, isTrouble, words, worstFirst } from "./outcomes.js";
import { currentRoute, linkTo } from "./route.js";
import { selectors } from "./selectors.js";
import { readJson } from "./store.js";

/** @param {[string, Child][]} facts Those without a value are left out. */
function factList(facts) {
  const known = facts.filter(([, value]) => value);
  return h(
    "dl",
    { class: "facts" },
    known.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** @param {Target} target @param {Result} result @param {Details} details */
function mainFacts(target, result, { sha256, boardId, bench }) {
  // With several tries, each has its own times.
  const times = result.tries ? undefined : result.bench;
  const flash = times && (bench?.wasFlashSkipped ? "already flashed" : `flash ${duration(times.flash)}`);
  const parts = times && h("span", { class: "faint" }, ` (lock wait ${duration(times.wait)}, ${flash})`);
  return factList([
    [
      "Result",
      [icon(result.outcome), words(result.outcome), result.isCached && result.outcome !== "cached" && ", cached"],
    ],
    ["Started", result.started !== null && moment(result.started)],
    ["Took", (result.seconds > 0 || result.started !== null) && [duration(result.seconds), parts]],
    ["Board", boardId ?? target.board],
    ["Image", sha256 && h("code", { title: `SHA-256 ${sha256}` }, sha256.slice(0, 12))],
  ]);
}

/** @param {Execution} execution @param {number} at */
function tryFacts({ outcome, seconds, bench }, at) {
  const parts = bench && ` (lock wait ${duration(bench.wait)}, flash ${duration(bench.flash)})`;
  return factList([
    [`Try ${at + 1}`, [icon(outcome), words(outcome)]],
    ["Took", [duration(seconds), parts && h("span", { class: "faint" }, parts)]],
    ["Board", bench?.board],
  ]);
}

/** @param {Target} target @param {Details} details */
function moreDetails({ buildOutputs }, { path, sha256, bench, bazelStatus, strategy }) {
  /** @param {Attachment} file */
  const output = (file) =>
    h(
      "div",
      {},
      h("code", {}, linkToCopy(file, file.name) || file.name),
      h("span", { class: "faint" }, ` ${file.absent ?? size(file.bytes ?? 0)}`),
    );
  const facts = factList([
    ["Image", path && h("code", {}, path)],
    ["SHA-256", sha256 && h("code", {}, sha256)],
    ["Flasher", bench?.flasher],
    ["Bazel's status", bazelStatus],
    ["Strategy", strategy],
    ["Build outputs", buildOutputs.length > 0 && paged(h("div"), buildOutputs, output)],
  ]);
  return facts.children.length > 0 && folded("More details", () => facts, "more-details").element;
}

/** @param {Target} target @param {Result} result @param {string | null} caseName */
export async function resultView(target, result, caseName) {
  /** @type {Details} */
  const details = await readJson(result.details);
  /** @type {Case[]} */
  const cases = await readJson(details.cases);
  const sorted = worstFirst(cases);
  /** @param {string | null} name */
  const caseNamed = (name) => sorted.find((entry) => fullName(entry) === name) ?? sorted.find(isTrouble);
  /** @param {{case?: string, file?: string}} change */
  const go = (change) => {
    const { case: entry, file } = currentRoute();
    location.hash = linkTo(target, result, { case: entry, file, ...change });
  };
  const list = caseList(cases, (entry) => go({ case: fullName(entry) }), caseNamed(caseName));
  const files = details.files.length > 0 ? filePane(details, (file) => go({ file })) : undefined;
  const faults = details.bench?.faults.map(
    (fault) => `Tried again after board ${fault.board} failed: ${fault.message}`,
  );
  const element = h(
    "article",
    {},
    h(
      "section",
      { class: "card summary" },
      h(
        "div",
        { class: "title" },
        h("h2", {}, target.name),
        badge(target.outcome),
        h("span", { class: "faint" }, target.board),
      ),
      selectors(target, result),
      mainFacts(target, result, details),
      result.tries?.map(tryFacts),
      [...details.notes, ...(faults ?? [])].map((note) => h("p", { class: "notice" }, note)),
      details.rerun && !cases.some((entry) => entry.rerun) && copyable(details.rerun),
      moreDetails(target, details),
    ),
    h("div", { class: "panes" }, list.element, files?.element),
  );
  /** Follows the route within this result. @param {Route} route */
  const follow = async (route) => {
    const entry = caseNamed(route.case);
    const row = list.choose(entry);
    if (route.case) row?.firstElementChild?.scrollIntoView({ block: "nearest" });
    await files?.show(route.file, entry);
  };
  /** @param {Route} route */
  const canFollow = (route) => route.result === result && list.hasDrawn(caseNamed(route.case));
  return { element, follow, canFollow };
}
