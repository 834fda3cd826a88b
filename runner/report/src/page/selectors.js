// The rows of shards, runs and attempts.

import { h } from "./dom.js";
import { grouped } from "./format.js";
import { icon, together } from "./outcomes.js";
import { LEVELS, firstToSee, linkTo } from "./route.js";

/** A row is shown only if it offers a choice. @param {Target} target @param {Result} chosen */
export function selectors(target, chosen) {
  let results = target.results;
  const rows = LEVELS.map((level) => {
    const choices = grouped(results, (result) => result[level]);
    results = choices.get(chosen[level]) ?? [];
    if (choices.size < 2) return null;
    const links = [...choices].map(([number, members]) => {
      const isChosen = number === chosen[level];
      const attributes = {
        href: linkTo(target, isChosen ? chosen : firstToSee(members)),
        "aria-current": isChosen,
        tabindex: isChosen ? 0 : -1,
      };
      const outcome = level === "attempt" ? members[0].outcome : together(members);
      return h("a", attributes, icon(outcome), String(number));
    });
    const label = level[0].toUpperCase() + level.slice(1);
    const choice = h("div", { class: "choices" }, links);
    return h("nav", { class: "selector", "aria-label": label }, h("span", { class: "faint" }, label), choice);
  });
  return rows.some(Boolean) && h("div", { class: "selectors" }, rows);
}
