// Builds elements. A string always becomes text, never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | EventListener>} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value || value === 0) element.setAttribute(name, String(value));
  }
  append(element, children);
  return element;
}

/** @param {Element} parent @param {Child} child */
export function append(parent, child) {
  if (Array.isArray(child)) child.forEach((inner) => append(parent, inner));
  else if (child) parent.append(child);
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren();
  append(parent, children);
}

/**
 * Appends one page of items, and a button for the next, so that a long list opens at once.
 * @template Item
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {Item[]} items
 * @param {(item: Item) => Child} draw
 * @param {number} first How many to show at first.
 */
export function paged(parent, items, draw, first = 200) {
  append(parent, items.slice(0, first).map(draw));
  const rest = items.slice(first);
  if (rest.length === 0) return parent;
  const showMore = () => {
    const last = row.previousElementSibling;
    row.remove();
    paged(parent, rest, draw, 1000);
    /** @type {HTMLElement | null | undefined} */ (last?.nextElementSibling?.querySelector("a, summary"))?.focus();
  };
  const button = h("button", { class: "more", onclick: showMore }, `Show more (${rest.length} left)`);
  const row = parent.tagName === "TBODY" ? h("tr", {}, h("td", { colspan: 99 }, button)) : button;
  parent.append(row);
  return parent;
}

/**
 * A `<details>` whose body is made when it is first opened.
 * @param {Child} summary
 * @param {() => Child} body
 * @param {string} className
 */
export function folded(summary, body, className) {
  const element = h("details", { class: className }, h("summary", {}, summary));
  const build = () => element.open && element.children.length === 1 && append(element, body());
  element.addEventListener("toggle", build);
  const open = () => {
    element.open = true;
    build();
  };
  return { element, open };
}

/** A label or a path that breaks after its separators. @param {string} name */
export function breakable(name) {
  return name.split(/(?<=\w[/:.])/).map((part) => [part, h("wbr")]);
}

/** @param {string} command */
export function copyable(command) {
  // A line breaks between words, and not after an option's dashes.
  const code = h(
    "code",
    {},
    command.split(" ").map((word, at) => [at > 0 && " ", h("span", {}, word)]),
  );
  const copy = async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no clipboard.
      button.textContent = "Press Ctrl-C";
    }
  };
  const button = h("button", { onclick: copy, "aria-live": "polite" }, "Copy");
  return h("div", { class: "command" }, h("span", { class: "faint" }, "Rerun"), button, code);
}

/** @param {string[]} headings @param {HTMLTableSectionElement} body */
export function table(headings, body) {
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headings.map((text) => h("th", { scope: "col" }, text)),
    ),
  );
  return h("div", { class: "card scroll" }, h("table", {}, head, body));
}

/** @param {number} fraction @param {string} className */
export function meter(fraction, className) {
  const style = `width:${100 * (fraction || 0)}%`;
  return h("span", { class: "meter" }, h("span", { class: className, style }));
}

/** @param {string} text */
export function nothing(text) {
  return h("p", { class: "card nothing" }, text);
}
