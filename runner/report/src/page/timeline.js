// When each board was waited for, flashed and tested on.

import { h, nothing, paged } from "./dom.js";
import { duration, grouped, largest, titleOf } from "./format.js";
import { icon, isTrouble, words } from "./outcomes.js";
import { linkTo } from "./route.js";
import { allResults } from "./store.js";

const PHASES = { wait: "lock wait", flash: "flash", test: "test" };
const PHASE_KEYS = /** @type {(keyof typeof PHASES)[]} */ (Object.keys(PHASES));

/** Each try has its own bar, since a retry may move to another board. Times are in seconds. */
function timelineBars() {
  // A cached result used no board.
  const executed = allResults.filter(({ result }) => !result.isCached);
  return executed.flatMap(({ target, result }) =>
    (result.tries ?? [result]).flatMap((execution, at) => {
      const { bench, outcome, seconds } = execution;
      const started = bench?.started ?? execution.started;
      if (started === null) return [];
      const { wait, flash, test } = bench ?? { wait: 0, flash: 0, test: seconds };
      const lane = bench ? (bench.board ?? `Waiting for ${target.board}`) : target.board || "No board named";
      const name = result.tries ? `${titleOf(target)}, try ${at + 1}` : titleOf(target);
      const start = started / 1000;
      return { target, result, name, outcome, lane, wait, flash, test, start, end: start + wait + flash + test };
    }),
  );
}

/** @typedef {ReturnType<typeof timelineBars>[number]} Bar */

/** Results that overlap, as when one waits for another, go on separate rows. @param {Bar[]} bars */
function inRows(bars) {
  /** @type {Bar[][]} */
  const rows = [];
  for (const bar of bars.toSorted((a, b) => a.start - b.start)) {
    const free = rows.find((row) => row[row.length - 1].end <= bar.start + 0.002);
    if (free) free.push(bar);
    else rows.push([bar]);
  }
  return rows;
}

export function timelineView() {
  const bars = timelineBars();
  if (bars.length === 0) return nothing("These results do not say when they ran.");
  const first = -largest(bars.map((bar) => -bar.start));
  const whole = largest(bars.map((bar) => bar.end)) - first || 1;
  /** @param {Bar} bar */
  const drawBar = (bar) => {
    const phases = PHASE_KEYS.filter((phase) => bar[phase] > 0 || phase === "test");
    const times = phases.map((phase) => `${PHASES[phase]} ${duration(bar[phase])}`);
    const title = `${bar.name}: ${words(bar.outcome)}\n${times.join(", ")}`;
    const width = (100 * (bar.end - bar.start)) / whole;
    const style = `left:${(100 * (bar.start - first)) / whole}%;width:${width}%`;
    const label = [isTrouble(bar) && icon(bar.outcome), bar.test / whole > 0.12 && bar.target.name];
    const parts = phases.map((phase) =>
      h("span", { class: phase, style: `flex-grow:${bar[phase] * 1000 || 1}` }, phase === "test" && label),
    );
    return h(
      "a",
      { href: linkTo(bar.target, bar.result), class: bar.outcome, title, "aria-label": title, style },
      parts,
    );
  };
  /** @param {[string, Bar[]]} lane */
  const drawLane = ([name, members]) => {
    const sums = PHASE_KEYS.map((phase) => ({ phase, sum: members.reduce((sum, bar) => sum + bar[phase], 0) }));
    const totals = sums.filter(({ sum }) => sum > 0).map(({ phase, sum }) => `${PHASES[phase]} ${duration(sum)}`);
    const rows = paged(
      h("div", { class: "rows" }),
      inRows(members),
      (row) => h("div", { class: "track" }, row.map(drawBar)),
      40,
    );
    return h(
      "section",
      { class: "lane" },
      h(
        "div",
        {},
        h("h3", {}, name),
        h(
          "small",
          {},
          totals.map((total) => h("span", {}, total)),
        ),
      ),
      rows,
    );
  };
  const ticks = [0, 1, 2, 3, 4].map((quarter) => h("span", {}, quarter ? duration((whole * quarter) / 4) : "0"));
  const legend = PHASE_KEYS.map((phase) => h("span", {}, h("span", { class: `swatch ${phase}` }), PHASES[phase]));
  const lanes = [...grouped(bars, (bar) => bar.lane)].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  const axis = h("div", { class: "lane" }, h("div", { class: "legend" }, legend), h("div", { class: "axis" }, ticks));
  return h("div", { class: "card timeline" }, axis, lanes.map(drawLane));
}
