// Selectors, links, the keyboard and the files, on the results of a real Bazel.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { launch, open } from "./browser.js";
import { manyRuns, recordedBazel } from "./reports.js";

const browser = await launch();
after(() => browser.close());
const bazel = recordedBazel();
const FLAKY = "#target=//tests:flaky_sim";

/** @param {string} level */
const row = (level) => `.selector[aria-label=${level}] a`;

test("the overview puts failures first, and the page opens on the earliest", async (t) => {
  const { page, read } = await open(t, browser, bazel);
  assert.equal(await page.title(), "Failed · Test report");
  assert.deepEqual(await read(".target-list a"), [
    "[failed] //tests:failing_sim 1 of 1 case failed",
    "[timed out] //tests:hanging_sim 1 of 1 case timed out",
    "[flaky] //tests:flaky_sim 1 of 3 cases flaky",
    "[passed] //tests:outputs_sim 1 case",
    "[passed] //tests:passing_sim 1 case",
    "[skipped] //tests:passing_hw skipped",
  ]);
  assert.equal(await page.locator(".bar a").count(), 24);
  assert.deepEqual(await read("h2"), ["//tests:hanging_sim"]);
  assert.deepEqual(await read(row("Run")), ["[failed] 1", "[failed] 2"]);
  assert.deepEqual(await read(row("Attempt")), ["[timed out] 1", "[timed out] 2", "[timed out] 3"]);
  assert.deepEqual(await read(row("Shard")), []);
});

test("each selector's icons cover what lies under it, and Back retraces the clicks", async (t) => {
  const { read, click, back, choice } = await open(t, browser, bazel, FLAKY);
  assert.deepEqual(await read(row("Shard")), ["[passed] 1", "[flaky] 2", "[passed] 3"]);
  assert.deepEqual(await read(row("Run")), ["[flaky] 1", "[passed] 2"]);
  assert.deepEqual(await read(row("Attempt")), ["[failed] 1", "[passed] 2"]);
  assert.deepEqual(await read(".selector [aria-current]"), ["[flaky] 2", "[flaky] 1", "[failed] 1"]);
  assert.match((await read(".case .message"))[0], /expected 2, got 3/);

  await click(`${row("Attempt")}:text-is("2")`);
  assert.deepEqual(choice(), { target: "//tests:flaky_sim", shard: "2", run: "1", attempt: "2" });
  assert.deepEqual(await read(".case .message"), []);
  await click(`${row("Shard")}:text-is("3")`);
  assert.deepEqual(await read(row("Run")), ["[passed] 1", "[passed] 2"]);
  assert.deepEqual(await read(row("Attempt")), []);

  await back();
  assert.deepEqual(await read(".selector [aria-current]"), ["[flaky] 2", "[flaky] 1", "[passed] 2"]);
});

test("a link opens the same result, case and file, and one that is stale says so", async (t) => {
  const first = await open(t, browser, bazel, `${FLAKY}&shard=2&run=2`);
  await first.click(".case summary");
  await first.page.getByLabel("File").selectOption("test.xml");
  assert.deepEqual(Object.keys(first.choice()), ["target", "shard", "run", "attempt", "case", "file"]);

  const second = await open(t, browser, bazel, new URL(first.page.url()).hash);
  assert.deepEqual(await second.read(".selector [aria-current]"), ["[flaky] 2", "[passed] 2"]);
  assert.deepEqual(await second.read(".chosen .name"), ["test_case_1"]);
  assert.match((await second.read(".console"))[0], /^<\?xml/);

  const stale = await open(t, browser, bazel, `${FLAKY}&run=9`);
  assert.match((await stale.read(".notice"))[0], /not in this report/);
});

test("the keyboard reaches targets, selectors, cases and the search", async (t) => {
  const { page, press, read, choice } = await open(t, browser, bazel);
  await press("j", "j", "k");
  assert.deepEqual(await read("h2"), ["//tests:flaky_sim"]);
  await page.locator(`${row("Shard")}[aria-current]`).focus();
  await press("ArrowRight", "ArrowRight");
  assert.equal(choice().shard, "3");
  await press("Home", "ArrowRight", "Tab", "Tab", "End");
  assert.deepEqual([choice().shard, choice().run, choice().attempt], ["2", "1", "2"]);
  await page.locator(".case summary").focus();
  await press("Enter");
  assert.equal(choice().case, "flaky.test_case_1");
  await press("p");
  assert.deepEqual([choice().target, choice().attempt], ["//tests:flaky_sim", "1"]);
  await press("n");
  assert.equal(choice().target, "//tests:failing_sim");
  await press("/", ..."outp", "Enter");
  assert.deepEqual(await read("h2"), ["//tests:outputs_sim"]);
});

test("search finds targets by case and by failure, and filters add up", async (t) => {
  const { page, click, read } = await open(t, browser, bazel);
  const search = page.getByRole("searchbox");
  await search.fill("CASE_2");
  assert.deepEqual(await read(".target-list a"), ["[flaky] //tests:flaky_sim flaky.test_case_2"]);
  await search.fill("got 3");
  assert.deepEqual(await read(".target-list .name"), ["//tests:failing_sim", "//tests:flaky_sim"]);
  await search.fill("");
  await click("button[aria-label='1 skipped']");
  await click("button[aria-label='1 timed out']");
  assert.deepEqual(await read(".target-list .name"), ["//tests:hanging_sim", "//tests:passing_hw"]);
});

test("the menu shows an undeclared output, which can be saved, and its copy is there", async (t) => {
  const { page, click, read } = await open(t, browser, bazel, "#target=//tests:outputs_sim&file=result.json");
  const names = (await read("option")).map((option) => option.split(" ")[0]);
  assert.deepEqual(names, ["test.log", "test.xml", "console.log", "result.json"]);
  const [download] = await Promise.all([page.waitForEvent("download"), click("button:text-is('Save')")]);
  const saved = readFileSync(await download.path(), "utf8");
  const href = await page.getByText("Whole file").evaluate((link) => /** @type {HTMLAnchorElement} */ (link).href);
  assert.equal(readFileSync(fileURLToPath(href), "utf8"), saved);
  assert.deepEqual(await read(".console"), [saved.trim()]);
  await click(".more-details summary");
  await page.getByText("bazel-out/k8-fastbuild/bin/tests/outputs_sim").waitFor();
});

test("the one bad run of a hundred is chosen and in view", async (t) => {
  const { page, read } = await open(t, browser, manyRuns(), "", { viewport: { width: 900, height: 900 } });
  assert.deepEqual(await read(".selector [aria-current]"), ["[flaky] 2", "[flaky] 70", "[failed] 1"]);
  assert.equal(await page.locator(row("Run")).count(), 100);
  assert.deepEqual(await read("h1"), ["[flaky] Passed, but flaky"]);
  const isOnTop = await page.locator(`${row("Run")}[aria-current]`).evaluate((link) => {
    const { x, y } = link.getBoundingClientRect();
    return link.contains(document.elementFromPoint(x + 10, y + 10));
  });
  assert.ok(isOnTop);
});

test("without scripts, the summary is still there", async (t) => {
  const page = await browser.newPage({ javaScriptEnabled: false });
  t.after(() => page.close());
  await page.setContent(readFileSync(bazel, "utf8"));
  assert.match(await page.locator("body").innerText(), /Tests failed[^]*expected 2, got 3/);
});
