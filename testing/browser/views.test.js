// One result, and the views across results, on records from two boards.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, open } from "./browser.js";
import { MARKUP, lab, retried } from "./reports.js";

const browser = await launch();
after(() => browser.close());
const { page: file, guessed } = lab();
const VIEWS = ["results", "failures", "flaky", "boards", "slowest", "timeline", "plan"];

test("a result shows its board, image and fault, and a command to copy", async (t) => {
  const options = { permissions: ["clipboard-read", "clipboard-write"], timezoneId: "UTC", locale: "en-GB" };
  const { page, read, click } = await open(t, browser, file, "#target=drv.spi&board=k64", options);
  assert.deepEqual(await read(".summary > .facts > div"), [
    "Result [failed] failed",
    "Started 2 Jan 2027, 09:00:30 UTC",
    "Took 10.0 s (lock wait 1.00 s, flash 3.00 s)",
    "Board k64-1",
    "Image 5a5a5a5a5a5a",
  ]);
  assert.deepEqual(await read(".case .name"), ["test_dma", "test_poll"]);
  assert.deepEqual(await read(".case .detail"), ["in dma_start() in test_dma()"]);
  await click(".command button");
  await page.getByText("Copied").waitFor();
  assert.equal(
    await page.evaluate(() => navigator.clipboard.readText()),
    "ztest-runner run build --filter spi.test_dma",
  );
  await click(".chosen > summary");
  assert.equal(await page.locator(".case .detail").isVisible(), false);
});

test("the console keeps its colours, and opens at the chosen case", async (t) => {
  const { page, read, click } = await open(t, browser, file, "#target=drv.spi&board=k64");
  const markedOffset = () =>
    page.locator(".console").evaluate(async (pane) => {
      for (let frame = 0; frame < 5; frame++) await new Promise(requestAnimationFrame);
      return Number(pane.querySelector(".marked")?.getBoundingClientRect().top) - pane.getBoundingClientRect().top;
    });
  assert.deepEqual(await read(".marked"), ["START - test_dma", "<err> os: BUS FAULT", "green plain"]);
  const colours = await page
    .locator(".marked [style]")
    .evaluateAll((runs) => runs.map((run) => getComputedStyle(run).color));
  assert.deepEqual(colours, ["rgb(255, 123, 130)", "rgb(0, 255, 0)"]);
  assert.ok(Math.abs((await markedOffset()) - 60) < 60);
  await click("[data-case='spi.test_poll'] summary");
  assert.equal((await read(".marked"))[0], "START - test_poll");
  assert.ok(Math.abs((await markedOffset()) - 60) < 60);
});

test("a link reaches a case beyond the first page of a long list", async (t) => {
  const { page, click, read } = await open(t, browser, file, "#target=drv.spi&board=nrf52");
  assert.equal(await page.locator(".case").count(), 200);
  await click(".cases .more");
  assert.equal(await page.locator(".case").count(), 401);
  await click(".target-list a:has-text('drv.can')");
  for (const name of ["test_0", "test_399"]) {
    await page.evaluate((name) => (location.hash = `#target=drv.spi&board=nrf52&case=spi.${name}`), name);
    await page.locator(`.chosen[data-case='spi.${name}']`).waitFor();
  }
  assert.deepEqual(await read(".chosen .name"), ["test_399"]);
});

test("identical failures are one group, whose places lead to the result", async (t) => {
  const { read, click, choice } = await open(t, browser, file, "#view=failures");
  assert.deepEqual(await read(".group:first-child .place"), [
    "[failed] spi.test_dma drv.spi on k64",
    "[failed] spi.test_dma drv.spi on nrf52",
  ]);
  await click(".place:has-text('drv.spi on nrf52')");
  assert.deepEqual([choice().board, choice().case], ["nrf52", "spi.test_dma"]);
});

test("flaky cases have their rate, the slowest come first, and the grid has a column for each board", async (t) => {
  const { page, read, click } = await open(t, browser, file, "#view=flaky");
  assert.deepEqual(await read("tbody tr"), ["[flaky] spi.test_arbitration drv.can on k64 3 of 4 75%"]);
  await click(".tabs :text('Slowest')");
  assert.equal((await read("tbody tr"))[0], "[passed] spi.test_poll drv.spi on k64 2.50 s");
  await click(".tabs :text('Cases by board')");
  assert.deepEqual(await read("thead th"), ["Case", "Test", "k64", "nrf52"]);
  await page.getByRole("searchbox").fill("test_dma");
  assert.deepEqual(await read(".cell"), ["[failed]", "[failed]"]);
  await page.getByRole("searchbox").fill("test_poll");
  assert.deepEqual(await read(".cell"), ["[passed]", ""]);
});

test("the timeline draws lock wait, flash and test to scale for each board", async (t) => {
  const { page, read } = await open(t, browser, file, "#view=timeline");
  assert.deepEqual(await read(".lane h3"), ["k64-1", "nrf52-1"]);
  const seconds = await page
    .locator(".track")
    .first()
    .evaluate((track) => {
      const whole = track.getBoundingClientRect();
      const phases = [...track.querySelectorAll("a:first-child > span")].map((phase) => phase.getBoundingClientRect());
      return [phases[0].left - whole.left, ...phases.map(({ width }) => width)].map((it) =>
        Math.round((50 * it) / whole.width),
      );
    });
  assert.deepEqual(seconds, [20, 1, 3, 6]);
});

test("each try of a retried test has its own board and times", async (t) => {
  const { read, click } = await open(t, browser, retried(), "#view=timeline");
  assert.deepEqual(await read(".lane h3"), ["k64-1", "k64-2"]);
  assert.deepEqual(await read(".lane small span:last-child"), ["test 1.00 s", "test 11.0 s"]);
  await click(".track a.failed");
  assert.deepEqual((await read(".summary > .facts > div")).slice(-6), [
    "Try 1 [failed] failed",
    "Took 15.0 s (lock wait 1.00 s, flash 3.00 s)",
    "Board k64-2",
    "Try 2 [passed] passed",
    "Took 5.00 s (lock wait 1.00 s, flash 3.00 s)",
    "Board k64-1",
  ]);
});

test("the plan shows what was chosen, each job's times, and a saving only from history", async (t) => {
  const { read } = await open(t, browser, file, "#view=plan");
  assert.deepEqual(await read("tbody tr"), [
    "Job 1 [failed] failed 1 8.00 s 10.0 s",
    "Job 2 [flaky] flaky 1 8.00 s 10.0 s",
    "Job 3 [no result] no result for 1 test 1 8.00 s",
  ]);
  assert.deepEqual((await read(".tile")).slice(2), [
    "[failed] drv.spi job 1 · 8.00 s",
    "drv.usb left out · 1 min 30 s",
  ]);
  assert.match((await read(".figures"))[0], /3 of 4 tests chosen.*1 min 30 s saved/);
  assert.doesNotMatch((await (await open(t, browser, guessed, "#view=plan")).read(".figures"))[0], /saved/);
});

test("markup stays text in every view, and none is wider than a phone", async (t) => {
  const options = { viewport: { width: 380, height: 800 }, colorScheme: /** @type {const} */ ("dark") };
  const { page, read, click } = await open(t, browser, file, `#${new URLSearchParams({ target: MARKUP })}`, options);
  assert.deepEqual(await read("h2, .case .name, .case .detail, .command code"), Array(4).fill(MARKUP));
  assert.ok((await read(".line")).includes(MARKUP));
  for (const at of VIEWS.keys()) {
    await click(`.tabs a:nth-child(${at + 1})`);
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380, VIEWS[at]);
  }
});
