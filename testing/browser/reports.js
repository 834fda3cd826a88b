// Writes the pages that the tests open, with the runner that ZTEST_RUNNER_BIN names.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const repository = fileURLToPath(new URL("../..", import.meta.url));
const runner = process.env.ZTEST_RUNNER_BIN ?? join(repository, "target/debug/ztest-runner");
const scratch = mkdtempSync(join(tmpdir(), "ztest-report-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export const MARKUP = `</script><img src=x onerror="alert(1)">&amp;`;

/** @param {string} path @param {string | Uint8Array | object} content */
function write(path, content) {
  const isRaw = typeof content === "string" || content instanceof Uint8Array;
  mkdirSync(dirname(join(scratch, path)), { recursive: true });
  writeFileSync(join(scratch, path), isRaw ? content : JSON.stringify(content));
}

/** @param {string} name @param {string[]} args */
function report(name, ...args) {
  const page = join(scratch, `${name} #1.html`);
  const { status, stderr, error } = spawnSync(runner, ["report", "--html", page, ...args], { cwd: scratch });
  if (status !== 0 && status !== 1) throw error ?? new Error(String(stderr));
  return page;
}

export function recordedBazel() {
  return report("bazel", join(repository, "runner/tests/report/samples/bazel/bep.json"), "--copy-files");
}

/** Three shards of 100 runs. Run 70 of shard 2 fails four times, and then passes. */
export function manyRuns() {
  /** @param {string} inner */
  const xml = (inner) => `<testsuite name="s"><testcase name="test_a">${inner}</testcase></testsuite>`;
  /** @param {number} shard @param {number} run */
  const dir = (shard, run) => `bazel-testlogs/pkg/test/shard_${shard}_of_3_run_${run}_of_100`;
  for (let at = 0; at < 300; at++) write(`${dir((at % 3) + 1, Math.floor(at / 3) + 1)}/test.xml`, xml(""));
  for (const at of [1, 2, 3, 4]) write(`${dir(2, 70)}/test_attempts/attempt_${at}.xml`, xml("<failure/>"));
  return report("many", "bazel-testlogs");
}

/** @param {string} name @param {object} more */
function entry(name, more = {}) {
  return {
    suite: "spi",
    name,
    status: "passed",
    seconds: 0.01,
    output: "",
    rerun: null,
    earlier_failures: [],
    ...more,
  };
}

/** @param {string} scenario @param {string} board @param {number} second @param {object[]} cases */
function image(scenario, board, second, cases) {
  return {
    board,
    scenario,
    path: "build",
    sha256: "5a".repeat(32),
    started: `2027-01-02T09:00:${second}.000Z`,
    board_id: `${board}-1`,
    was_started: true,
    used_breakpoints: false,
    bench: { flasher: "pyocd", lock_wait_seconds: 1, flash_seconds: 3, flash_skipped: false, faults: [] },
    console: "consoles/spi.log",
    seconds: 10,
    cases,
  };
}

/** @param {string} kind @param {string} message @param {string} detail */
const failure = (kind, message, detail = "") => ({ status: "failed", kind, message, detail });

/** A test that failed on one board, and passed its retry on another. */
export function retried() {
  const late = failure("assertion", "late");
  const earlier = { ...late, output: "", board_id: "k64-2" };
  const test = image("drv.can", "k64", 10, [entry("test_a", { earlier_failures: [earlier] })]);
  /** @param {number} second @param {number} seconds @param {string} board @param {object} result */
  const attempt = (second, seconds, board, result) => ({
    started: `2027-01-02T09:00:${second}.000Z`,
    seconds,
    board_ids: [board],
    used_breakpoints: false,
    bench: test.bench,
    console_bytes: { start: 0, end: 0 },
    cases: [entry("test_a", result)],
  });
  const attempts = [attempt(10, 15, "k64-2", late), attempt(25, 5, "k64-1", {})];
  const images = [{ ...test, seconds: 20, attempts }];
  write("retried/record.json", { format_version: 1, runner_version: "0", started: "", seconds: 0, images });
  return report("retried", "retried");
}

/** Records from two boards, which followed a plan whose third job was lost. */
export function lab() {
  const fault = {
    ...failure("crash", "bus fault in dma_start() at src/dma.c:12", "  in dma_start()\n  in test_dma()"),
    rerun: "ztest-runner run build --filter spi.test_dma",
  };
  const earlier = { ...failure("assertion", "late"), output: "", board_id: "k64-1" };
  const images = [
    image("drv.spi", "k64", 30, [entry("test_poll", { seconds: 2.5 }), entry("test_dma", fault)]),
    image("drv.spi", "nrf52", 10, [
      entry("test_dma", fault),
      ...Array.from({ length: 400 }, (_, at) => entry(`test_${at}`)),
    ]),
    image("drv.can", "k64", 40, [entry("test_arbitration", { earlier_failures: [earlier, earlier, earlier] })]),
    image("drv.adc", "nrf52", 20, [entry("(run)", { suite: "", ...failure("bench", "the probe is gone") })]),
    image(MARKUP, "k64", 50, [
      entry(MARKUP, { ...failure("assertion", MARKUP, MARKUP), output: `${MARKUP}.`, rerun: MARKUP }),
    ]),
  ];
  const record = { format_version: 1, runner_version: "0", started: "", seconds: 0, signal: null, images };
  write("lab/record.json", record);
  const chatter = "<dbg> spi: a line that is long enough to wrap in a narrow pane, and goes on for a while\r\n".repeat(
    700,
  );
  write(
    "lab/consoles/spi.log",
    `Running TESTSUITE spi\nSTART - test_poll\n${MARKUP}\n PASS - test_poll in 2.5 seconds\n${chatter}` +
      `START - test_dma\n\x1b[1;31m<err> os: BUS FAULT\x1b[0m\n\x1b[38;5;46mgreen\x1b[39m plain\nSTART - test_0\n${chatter}`,
  );
  const tests = ["drv.can", "drv.i2c", "drv.spi", "drv.usb"].map((name) => ({
    board: "k64",
    name,
    fingerprint: null,
    case_count: 0,
    is_chosen: name !== "drv.usb",
    seconds: name === "drv.usb" ? 90 : 8,
    has_history: true,
  }));
  const jobs = [2, 0, 1].map((test) => ({ bench: null, seconds: 8, parts: [{ test, cases: null, seconds: 8 }] }));
  const plan = {
    format_version: 1,
    id: "build-7",
    asked: "",
    notes: [],
    source: { kind: "bazel", patterns: [] },
    tests,
    jobs,
  };
  write("plan.json", plan);
  write("guessed.json", { ...plan, tests: tests.map((test) => ({ ...test, has_history: false })) });
  return {
    page: report("lab", "lab", "--plan", "plan.json"),
    guessed: report("guessed", "lab", "--plan", "guessed.json"),
  };
}
