// What `html/data.rs` writes.

type Outcome =
  | "failed"
  | "timed_out"
  | "build_failed"
  | "bench_fault"
  | "no_result"
  | "flaky"
  | "not_run"
  | "passed"
  | "cached"
  | "quarantined"
  | "skipped";

/** A pack's number, and the start and length within it. */
type Slice = [number, number, number];

interface Index {
  version: string;
  /** Every outcome with its words, the worst first. */
  outcomes: [Outcome, string][];
  exitCode: number;
  started: number | null;
  seconds: number;
  problems: Account[];
  notes: string[];
  targets: Target[];
  groups: FailureGroup[];
  plan: Plan | null;
}

interface Target {
  name: string;
  board: string;
  outcome: Outcome;
  /** Sorted by shard, run and attempt. */
  results: Result[];
  cases: CaseHistory[];
  buildOutputs: Attachment[];
}

/** A whole result, or one of its tries. */
interface Execution {
  outcome: Outcome;
  started: number | null;
  seconds: number;
  bench?: { board: string | null; started: number | null; wait: number; flash: number; test: number };
}

interface Result extends Execution {
  shard: number;
  run: number;
  attempt: number;
  isCached: boolean;
  details: Slice;
  /** The attempts of `--retries`, if there were several. */
  tries?: Execution[];
}

interface Details {
  cases: Slice;
  path: string;
  sha256: string | null;
  boardId: string | null;
  bench: { flasher: string; wasFlashSkipped: boolean; faults: { board_id: string; message: string }[] } | null;
  bazelStatus: string;
  strategy: string | null;
  rerun: string | null;
  notes: string[];
  files: Attachment[];
  console: number | null;
}

/** What went wrong, or why a case was left out. */
interface Account {
  kind?: string;
  message?: string;
  detail?: string;
  output?: string;
  board?: string;
}

interface Case extends Account {
  suite: string;
  name: string;
  outcome: Outcome;
  seconds: number;
  rerun?: string;
  earlier?: Account[];
}

interface CaseHistory {
  suite: string;
  name: string;
  outcome: Outcome;
  /** The position of the first of its worst results. */
  result: number;
  passes: number;
  failures: number;
  isFlaky: boolean;
  seconds: number;
}

interface Attachment {
  name: string;
  bytes?: number;
  absent?: string;
  copy?: string;
  slice?: Slice;
  isText?: boolean;
  isShortened?: boolean;
}

interface FailureGroup {
  failure: Account;
  outcome: Outcome;
  places: { target: number; result: number; case: string; outcome: Outcome; count: number }[];
}

interface Plan {
  id: string;
  notes: string[];
  tests: { name: string; board: string; isChosen: boolean; estimate: number; hasHistory: boolean }[];
  jobs: {
    bench: string | null;
    tests: number[];
    estimate: number;
    seconds: number | null;
    outcome: Outcome | null;
    missing: number;
  }[];
  estimateOfAll: number;
  estimateOfChosen: number;
  saved: number | null;
}

/** What the URL chooses. */
interface Route {
  view: string;
  target?: Target;
  result?: Result;
  case: string | null;
  file: string | null;
  /** The URL names a result that this report does not have. */
  isLost: boolean;
}

type Child = Node | string | null | undefined | false | Child[];
