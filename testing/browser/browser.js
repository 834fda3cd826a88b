// Starts Chromium, and opens pages in it that may neither log an error nor reach the network.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** CHROMIUM names the browser, if it is not `chromium` on PATH. */
export function launch() {
  const find = () => execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? find() });
}

/** Waits until the page shows what its URL says. @param {import("playwright-core").Page} page */
export async function settled(page) {
  await page.evaluate(async () => {
    while (document.body.dataset.shows !== location.hash) await new Promise(requestAnimationFrame);
  });
}

/**
 * @param {import("node:test").TestContext} test
 * @param {import("playwright-core").Browser} browser
 * @param {string} file
 * @param {string} hash
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export async function open(test, browser, file, hash = "", options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  const url = pathToFileURL(file).href;
  /** @type {string[]} */
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(String(error)));
  page.on("request", (request) => /^(file|blob):/.test(request.url()) || complaints.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(complaints, []);
  });
  await page.goto(url + hash);
  await page.locator("body[data-shows]").waitFor();

  return {
    page,
    /** @param {string} selector */
    async click(selector) {
      await page.locator(selector).click();
      await settled(page);
    },
    /** @param {string[]} keys */
    async press(...keys) {
      for (const key of keys) {
        await page.keyboard.press(key);
        await settled(page);
      }
    },
    async back() {
      await page.goBack();
      await settled(page);
    },
    /** What each match says, with its icons as words. @param {string} selector */
    read: (selector) =>
      page.locator(selector).evaluateAll((elements) =>
        elements.map((element) => {
          const copy = /** @type {Element} */ (element.cloneNode(true));
          copy.querySelectorAll("[role=img]").forEach((icon) => icon.replaceWith(` [${icon.ariaLabel}] `));
          copy
            .querySelectorAll("td, dd, small, strong, .name, .time")
            .forEach((part) => part.replaceWith(` ${part.textContent} `));
          return copy.textContent.replace(/\s+/g, " ").trim();
        }),
      ),
    /** The URL's choice. */
    choice: () => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1))),
  };
}
