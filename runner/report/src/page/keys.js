// The keyboard.

import { h } from "./dom.js";
import { isTrouble } from "./outcomes.js";
import { currentRoute, linkTo } from "./route.js";
import { allResults } from "./store.js";

export function keyHelp() {
  const help = { "/": "search", "j k": "target", "n p": "result that did not pass", "← →": "within a selector" };
  return Object.entries(help).map(([keys, use]) =>
    h(
      "span",
      {},
      keys.split(" ").map((key) => h("kbd", {}, key)),
      use,
    ),
  );
}

/** Follows the link that is `step` away from the current one. @param {Element | null} list @param {number} step */
function stepThrough(list, step) {
  const links = [...(list?.querySelectorAll("a") ?? [])];
  const at = links.findIndex((link) => link.ariaCurrent) + step;
  const link = links[Math.max(0, Math.min(at, links.length - 1))];
  link?.focus();
  link?.click();
}

/** @param {number} step */
function goToTrouble(step) {
  const { result } = currentRoute();
  const at = allResults.findIndex((entry) => entry.result === result);
  const inTurn = [...allResults.slice(at + 1), ...allResults.slice(0, at)];
  const next = step > 0 ? inTurn.find(isTrouble) : inTurn.findLast(isTrouble);
  if (next) location.hash = linkTo(next.target, next.result);
}

/** @param {KeyboardEvent} event */
export function handleKey(event) {
  const focused = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [targets, selector] = [document.querySelector(".target-list"), focused.closest(".selector")];
  /** @type {Record<string, () => void>} */
  const actions = focused.matches("input, select")
    ? {
        Escape: () => focused.blur(),
        ...(focused.matches("aside input") && { Enter: () => stepThrough(targets, -Infinity) }),
      }
    : {
        "/": () => document.querySelector("input")?.focus(),
        j: () => stepThrough(targets, 1),
        k: () => stepThrough(targets, -1),
        n: () => goToTrouble(1),
        p: () => goToTrouble(-1),
        ...(selector && {
          ArrowRight: () => stepThrough(selector, 1),
          ArrowLeft: () => stepThrough(selector, -1),
          Home: () => stepThrough(selector, -Infinity),
          End: () => stepThrough(selector, Infinity),
        }),
      };
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}
