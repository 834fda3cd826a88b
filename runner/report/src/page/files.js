// A result's files: the menu, and the one that is shown.

import { fill, h } from "./dom.js";
import { size } from "./format.js";
import { readBytes, readText } from "./store.js";
import { textViewer } from "./viewer.js";

/** @param {Attachment} file @param {string} text */
export function linkToCopy({ copy, name }, text) {
  const href = copy?.split("/").map(encodeURIComponent).join("/");
  return href && h("a", { href: `./${href}`, download: name.split("/").at(-1) }, text);
}

/** @param {Attachment} file */
function saveButton({ slice, name, isShortened }) {
  if (!slice) return null;
  const save = async () => {
    const href = URL.createObjectURL(new Blob([await readBytes(slice)], { type: "application/octet-stream" }));
    h("a", { href, download: name.split("/").at(-1) }).click();
  };
  return h("button", { onclick: save }, isShortened ? "Save this part" : "Save");
}

/** @param {Attachment} file */
function remarkOn({ name, slice, absent, bytes, copy, isText, isShortened }) {
  const whole = copy || bytes === undefined ? "" : " With --copy-files, the whole file lies beside the page.";
  if (!slice) return `${name} is not shown: ${absent ?? "the page had no room for it"}.${whole}`;
  if (!isText) return `${name} is not text.`;
  if (bytes === 0) return `${name} is empty.`;
  return isShortened ? `The middle of this file is left out.${whole}` : null;
}

/**
 * @param {Details} details
 * @param {(file: string) => void} onChoice
 */
export function filePane({ files, console: consoleAt }, onChoice) {
  const options = files.map(({ name, bytes }, at) => {
    const label = at === consoleAt && name.startsWith("consoles/") ? "Console" : name;
    return h("option", { value: name }, `${label} (${bytes == null ? "not available" : size(bytes)})`);
  });
  const menu = h("select", { "aria-label": "File", onchange: () => onChoice(menu.value) }, options);
  const [actions, body] = [h("span", { class: "actions" }), h("div")];
  const element = h("section", { class: "card files" }, h("header", {}, h("h3", {}, "Files"), menu, actions), body);
  /** @type {Attachment | undefined} */
  let shown;
  /** @type {ReturnType<typeof textViewer> | undefined} */
  let viewer;

  /** @param {string | null} name @param {Case | undefined} entry */
  const show = async (name, entry) => {
    const file = files.find((file) => file.name === name) ?? files[consoleAt ?? 0];
    if (file !== shown) {
      shown = file;
      menu.value = file.name;
      const text = file.slice && file.isText ? await readText(file.slice) : "";
      if (file !== shown) return;
      viewer = text ? textViewer(file.name, text) : undefined;
      const remark = remarkOn(file);
      fill(actions, linkToCopy(file, "Whole file"), saveButton(file));
      fill(body, remark && h("p", { class: "remark" }, remark), viewer?.element);
    }
    viewer?.openAt(entry);
  };
  return { element, show };
}
