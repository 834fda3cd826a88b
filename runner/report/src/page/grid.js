// Every case against every board.

import { fill, h, nothing, paged, table } from "./dom.js";
import { fullName, grouped } from "./format.js";
import { icon, worstFirst } from "./outcomes.js";
import { linkToCase } from "./route.js";
import { allCases } from "./store.js";
import { filterBar } from "./targets.js";

/** The `ztest` macro makes two targets of one test. @param {Target} target */
function testName({ name }) {
  return name.includes("//") ? name.replace(/_(sim|hw)$/, "") : name;
}

export function gridView() {
  const entries = allCases.filter(({ target, history }) => target.board || history.name !== "(run)");
  if (entries.length === 0) return nothing("There are no cases.");
  const boards = [...new Set(entries.map(({ target }) => target.board))].sort();
  const byCase = grouped(entries, ({ target, history }) => `${testName(target)}\n${fullName(history)}`);
  const rows = worstFirst(
    [...byCase].map(([key, members]) => {
      const cells = worstFirst(members);
      return { key: key.toLowerCase(), cells, outcome: cells[0].outcome };
    }),
  );
  /** @param {typeof rows[number]} row */
  const drawRow = ({ cells }) => {
    /** @param {string} board */
    const drawCell = (board) => {
      const links = cells
        .filter(({ target }) => target.board === board)
        .map(({ target, history }) => h("a", { href: linkToCase(target, history) }, icon(history.outcome)));
      return h("td", { class: "cell" }, links);
    };
    const { target, history } = cells[0];
    const name = h("th", { scope: "row" }, fullName(history));
    return h("tr", {}, name, h("td", { class: "faint" }, testName(target)), boards.map(drawCell));
  };
  const body = h("tbody");
  const draw = () => {
    const query = filters.query();
    fill(body);
    paged(
      body,
      rows.filter((row) => filters.allows(row) && row.key.includes(query)),
      drawRow,
    );
  };
  const filters = filterBar(rows, "Search cases", draw);
  draw();
  const headings = ["Case", "Test", ...boards.map((board) => board || "No board named")];
  return h("div", { class: "grid" }, filters.element, table(headings, body));
}
