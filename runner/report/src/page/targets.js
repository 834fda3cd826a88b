// The list of targets, with its search and status filters.

import { breakable, fill, h, paged } from "./dom.js";
import { counted, fullName, isCase } from "./format.js";
import { byOutcome, icon, isTrouble, words } from "./outcomes.js";
import { linkTo, linkToCase } from "./route.js";
import { report } from "./store.js";

/**
 * A search box and a toggle for each outcome that the items have.
 * @param {{outcome: Outcome}[]} items
 * @param {string} placeholder
 * @param {() => void} onChange
 */
export function filterBar(items, placeholder, onChange) {
  /** @type {Set<Outcome>} */
  const wanted = new Set();
  const search = h("input", { type: "search", placeholder, "aria-label": placeholder, oninput: onChange });
  const toggles = byOutcome(items).map(([outcome, members]) => {
    const toggle = () => {
      if (!wanted.delete(outcome)) wanted.add(outcome);
      button.ariaPressed = String(wanted.has(outcome));
      onChange();
    };
    const label = `${members.length.toLocaleString()} ${words(outcome)}`;
    const button = h("button", { "aria-pressed": "false", "aria-label": label, onclick: toggle }, icon(outcome), label);
    return button;
  });
  return {
    element: h("div", { class: "filters" }, search, toggles),
    query: () => search.value.trim().toLowerCase(),
    /** @param {{outcome: Outcome}} item */
    allows: ({ outcome }) => wanted.size === 0 || wanted.has(outcome),
  };
}

/** @param {Target} target */
function subtitle({ board, cases, outcome }) {
  const real = cases.filter(isCase);
  const troubled = real.filter((entry) => entry.outcome === outcome && isTrouble(entry)).length;
  const count = real.length > 0 && counted(real.length, "case");
  const state =
    troubled > 0 ? `${troubled} of ${count} ${words(outcome)}` : outcome === "passed" ? count : words(outcome);
  return [state, board].filter(Boolean).join(" · ");
}

/** The targets that the text finds, each with the link to what was found. @param {string} query */
function search(query) {
  /** @param {string | undefined} text */
  const has = (text) => text?.toLowerCase().includes(query);
  const places = report.groups.filter((group) => has(group.failure.message)).flatMap((group) => group.places);
  const failures = new Map(places.map((place) => [place.target, place]));
  return report.targets.flatMap((target, at) => {
    if (has(`${target.name} ${target.board}`)) return { target, href: linkTo(target), found: "" };
    const history = target.cases.find((entry) => has(fullName(entry)));
    if (history) return { target, href: linkToCase(target, history), found: fullName(history) };
    const place = failures.get(at);
    if (!place) return [];
    return { target, href: linkTo(target, target.results[place.result], { case: place.case }), found: place.case };
  });
}

export function targetList() {
  const list = h("nav", { class: "target-list", "aria-label": "Targets" });
  /** @type {Map<Target | undefined, HTMLElement>} */
  const links = new Map();
  /** @type {Target | undefined} */
  let chosen;
  /** @param {ReturnType<typeof search>[number]} hit */
  const drawLink = ({ target, href, found }) => {
    const text = h(
      "span",
      {},
      h("span", { class: "name" }, breakable(target.name)),
      h("small", {}, found || subtitle(target)),
    );
    const link = h("a", { href, "aria-current": target === chosen }, icon(target.outcome), text);
    links.set(target, link);
    return link;
  };
  const draw = () => {
    const hits = search(filters.query()).filter(({ target }) => filters.allows(target));
    links.clear();
    fill(list, hits.length === 0 && h("p", { class: "remark" }, "No target matches."));
    paged(list, hits, drawLink, 200 + hits.findIndex(({ target }) => target === chosen));
  };
  const filters = filterBar(report.targets, "Search targets, cases, failures", draw);
  /** @param {Target} target */
  const choose = (target) => {
    links.get(chosen)?.removeAttribute("aria-current");
    chosen = target;
    if (!links.has(target)) draw();
    links.get(target)?.setAttribute("aria-current", "true");
  };
  return { element: h("aside", { class: "card" }, filters.element, list), choose };
}
