// A test in schema.rs writes this file.

type Outcome = "failed" | "timed_out" | "build_failed" | "bench_fault" | "no_result" | "flaky" | "not_run" | "passed" | "cached" | "quarantined" | "skipped";

type BazelStatus = "" | "NO_STATUS" | "PASSED" | "FLAKY" | "TIMEOUT" | "FAILED" | "INCOMPLETE" | "REMOTE_FAILURE" | "FAILED_TO_BUILD" | "TOOL_HALTED_BEFORE_TESTING" | "SKIPPED" | "UNRECOGNIZED";

type Index = { version: string,
/**
 * Every outcome with its words, the worst first.
 */
outcomes: Array<[Outcome, string]>, exitCode: number, started: number | null, seconds: number, problems: Array<Account>, notes: Array<string>, targets: Array<Target>, groups: Array<FailureGroup>, plan: Plan | null, };

type Target = { name: string, board: string, outcome: Outcome,
/**
 * Sorted by shard, run and attempt.
 */
results: Array<Result>, cases: Array<CaseHistory>, buildOutputs: Array<Attachment>, };

type Execution = { outcome: Outcome, started: number | null, seconds: number, bench?: BenchTimes | null, };

type BenchTimes = { board: string | null, started: number | null, wait: number, flash: number, test: number, };

type Result = { shard: number, run: number, attempt: number, isCached: boolean, details: [number, number, number],
/**
 * The attempts of `--retries`, if there were several. The page calls them tries, to tell
 * them from Bazel's attempts.
 */
tries?: Array<Execution>, outcome: Outcome, started: number | null, seconds: number, bench?: BenchTimes | null, };

type Details = { cases: [number, number, number], path: string, sha256: string | null, boardId: string | null, bench: BenchDetails | null, bazelStatus: BazelStatus, strategy: string | null, rerun: string | null, notes: Array<string>, files: Array<Attachment>,
/**
 * A position in `files`.
 */
console: number | null, };

type BenchDetails = { flasher: string, wasFlashSkipped: boolean, faults: Array<BenchFault>, };

type BenchFault = { board: string, message: string, };

type Account = { kind?: string, message?: string, detail?: string, output?: string, board?: string | null, };

type Case = { suite: string, name: string, outcome: Outcome, seconds: number, rerun?: string | null, earlier?: Array<Account>, kind?: string, message?: string, detail?: string, output?: string, board?: string | null, };

type CaseHistory = { suite: string, name: string, outcome: Outcome,
/**
 * The position of the first of its worst results.
 */
result: number, passes: number, failures: number, isFlaky: boolean, seconds: number, };

type Attachment = { name: string, bytes?: number | null,
/**
 * Why the file cannot be shown.
 */
absent?: string | null, copy?: string | null, slice?: [number, number, number] | null, isText: boolean, isShortened: boolean, };

type FailureGroup = { failure: Account, outcome: Outcome, places: Array<Place>, };

type Place = { target: number, result: number, case: string, outcome: Outcome, count: number, };

type Plan = { id: string, notes: Array<string>, tests: Array<PlannedTest>, jobs: Array<Job>, estimateOfAll: number, estimateOfChosen: number, saved: number | null, };

type PlannedTest = { name: string, board: string, isChosen: boolean, estimate: number, hasHistory: boolean, };

type Job = { bench: string | null, tests: Array<number>, estimate: number, seconds: number | null, outcome: Outcome | null, missing: number, };
