// The URL's fragment holds the whole choice, so that a link opens the same view and Back works.

import { fullName } from "./format.js";
import { hasFailed, isTrouble, rank } from "./outcomes.js";
import { report } from "./store.js";

/** @type {("shard" | "run" | "attempt")[]} */
export const LEVELS = ["shard", "run", "attempt"];

/** The earliest that did not pass, or else the first. @param {Result[]} results */
export function firstToSee(results) {
  return results.find(isTrouble) ?? results.find(({ outcome }) => rank(outcome) < rank("passed")) ?? results[0];
}

/** Of the targets that failed, or else of the flaky ones, the one that went wrong first. */
function openingTarget() {
  const failed = report.targets.filter(hasFailed);
  const troubled = failed.length > 0 ? failed : report.targets.filter(isTrouble);
  /** @param {Target} target */
  const start = (target) => firstToSee(target.results).started ?? Number.MAX_SAFE_INTEGER;
  return troubled.toSorted((a, b) => start(a) - start(b))[0] ?? report.targets[0];
}

/** @returns {Route} */
export function currentRoute() {
  const given = new URLSearchParams(location.hash.slice(1));
  const named = report.targets.find(
    ({ name, board }) => name === given.get("target") && board === (given.get("board") ?? board),
  );
  const target = named ?? openingTarget();
  const fitting = target?.results.filter((result) =>
    LEVELS.every((level) => result[level] === Number(given.get(level) ?? result[level])),
  );
  const isLost = given.has("target") && (!named || fitting.length === 0);
  return {
    view: given.get("view") ?? "results",
    target,
    result: target && firstToSee(isLost || fitting.length === 0 ? target.results : fitting),
    case: given.get("case"),
    file: given.get("file"),
    isLost,
  };
}

/**
 * @param {Target} target
 * @param {Result} result
 * @param {{case?: string | null, file?: string | null}} within
 */
export function linkTo(target, result = firstToSee(target.results), within = {}) {
  const { shard, run, attempt } = result;
  const parts = Object.entries({ target: target.name, board: target.board, shard, run, attempt, ...within });
  const given = parts.filter(([name, value]) => value || (name === "board" && isNameShared(target)));
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `#${query}`.replaceAll("%2F", "/").replaceAll("%3A", ":");
}

const namesWithBoards = new Set(report.targets.filter(({ board }) => board).map(({ name }) => name));

/** @param {Target} target */
function isNameShared(target) {
  return namesWithBoards.has(target.name);
}

/** @param {Target} target @param {CaseHistory} history */
export function linkToCase(target, history) {
  return linkTo(target, target.results[history.result], { case: fullName(history) });
}
