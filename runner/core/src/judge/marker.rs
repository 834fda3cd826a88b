//! The lines that Zephyr and ztest print, in every dialect.
//!
//! A marker is anchored at the end of its line. Anything may stand before it: a timestamp, a
//! prompt, reset noise, or output that lacked a newline.

use std::sync::LazyLock;
use std::time::Duration;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Pass,
    Fail,
    Skip,
    Flaky,
}

/// A suite's line in the summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub total: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker<'a> {
    Banner,
    Rom(RomLine<'a>),
    Rule,
    SuiteStart(&'a str),
    SuiteEnd {
        suite: &'a str,
        failed: bool,
    },
    Start(&'a str),
    Result {
        case: &'a str,
        outcome: Outcome,
        duration: Duration,
    },
    SummaryStart,
    Tally {
        suite: &'a str,
        tally: Tally,
    },
    SummaryResult {
        suite: &'a str,
        case: &'a str,
        outcome: Outcome,
        duration: Duration,
    },
    RunId(&'a str),
    Closing {
        passed: bool,
    },
    /// `CONFIG_ZTEST_RETEST_IF_PASSED` is about to reboot.
    Retest,
    /// A line in which ztest says why it fails the run.
    Complaint,
    CoverageDump {
        open: bool,
    },
    Evidence(Evidence<'a>),
}

/// A line that explains a result. It stays part of the output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence<'a> {
    Check {
        is_assumption: bool,
        place: &'a str,
        function: &'a str,
        reason: &'a str,
    },
    UnusedMock,
    /// ztest gives up, because a hook failed, passed or skipped where it may not.
    Bail {
        phase: &'a str,
    },
    Fault(FaultLine<'a>),
    /// The first line of a sanitizer's report.
    Sanitizer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultLine<'a> {
    /// The first line of an architecture's dump.
    Header,
    /// A failed `__ASSERT`.
    Assert,
    /// `ZEPHYR FATAL ERROR`, which follows the dump.
    Fatal {
        reason: &'a str,
    },
    /// A handler of the test's own has taken the fault.
    Caught,
    Halting,
    /// native_sim ends after a fatal error. It says so even if the build prints no dump.
    Exiting,
    /// The first line of Trusted Firmware-M's dump.
    Secure,
    /// MCUboot gives up.
    NoBootableImage,
    /// QEMU's Cortex-M has faulted inside its fault handler.
    Lockup,
}

/// A line of an Espressif chip's boot ROM.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RomLine<'a> {
    Reset { reason: &'a str },
    LoadError { text: &'a str },
}

pub struct MarkedLine<'a> {
    pub prefix: &'a str,
    /// From the marker's keyword to the end of the line.
    pub text: &'a str,
    pub marker: Marker<'a>,
}

pub const BANNER: &str = "*** Booting ";
/// How a suite begins in today's ztest, and in the old API.
pub const SUITE_LINES: [&str; 2] = ["Running TESTSUITE ", "Running test suite "];
pub const CLOSING_LINE: &str = "PROJECT EXECUTION ";

/// Where the first line that only a Zephyr console would carry begins.
pub fn find_beginning(output: &[u8]) -> Option<usize> {
    let beginnings = [BANNER, CLOSING_LINE].into_iter().chain(SUITE_LINES);
    beginnings
        .filter_map(|text| memchr::memmem::find(output, text.as_bytes()))
        .min()
}

/// Takes what follows the keyword.
type Parser = for<'a> fn(&'a str) -> Option<Marker<'a>>;

const KEYWORDS: [(&str, Parser); 47] = [
    (BANNER, |rest| {
        rest.ends_with("***").then_some(Marker::Banner)
    }),
    ("================================", |rest| {
        rest.bytes().all(|b| b == b'=').then_some(Marker::Rule)
    }),
    (SUITE_LINES[0], suite_start),
    (SUITE_LINES[1], suite_start),
    ("TESTSUITE SUMMARY START", |rest| {
        rest.ends_with('-').then_some(Marker::SummaryStart)
    }),
    ("TESTSUITE ", suite_end),
    ("Test suite ", suite_end),
    ("SUITE ", tally),
    ("START - ", start),
    ("starting test - ", start),
    ("PASS - ", |rest| result(Outcome::Pass, rest)),
    ("FAIL - ", |rest| result(Outcome::Fail, rest)),
    ("SKIP - ", |rest| result(Outcome::Skip, rest)),
    ("FLAKY - ", |rest| result(Outcome::Flaky, rest)),
    ("RunID: ", |rest| word(rest).map(Marker::RunId)),
    (CLOSING_LINE, closing),
    ("Reset board #", |rest| {
        rest.ends_with(" to test again").then_some(Marker::Retest)
    }),
    ("ERROR: Test ", |rest| {
        rest.contains('\'').then_some(Marker::Complaint)
    }),
    ("Bad stats for ", |rest| {
        word(rest).map(|_| Marker::Complaint)
    }),
    ("GCOV_COVERAGE_DUMP_", |rest| {
        Some(Marker::CoverageDump {
            open: rest == "START",
        })
    }),
    ("Assertion failed at ", |rest| check(false, rest)),
    ("Expectation failed at ", |rest| check(false, rest)),
    ("Assumption failed at ", |rest| check(true, rest)),
    ("Unused mock ", |rest| {
        evidence_if(rest.ends_with(" values"), Evidence::UnusedMock)
    }),
    ("ERROR: cannot ", bail),
    ("***** ", |rest| {
        let is_header = rest.ends_with("FAULT *****") || rest.ends_with("ABORT *****");
        fault_if(is_header, FaultLine::Header)
    }),
    ("FATAL EXCEPTION", |rest| {
        fault_if(matches!(rest, "" | " (DOUBLE)"), FaultLine::Header)
    }),
    ("mcause: ", |rest| {
        fault_if(rest.contains(", "), FaultLine::Header)
    }),
    ("ELR_ELn: ", |rest| {
        fault_if(rest.starts_with("0x"), FaultLine::Header)
    }),
    ("ASSERTION FAIL", kernel_assert),
    (">>> ZEPHYR FATAL ERROR ", fatal),
    ("Caught ", |_| fault_if(true, FaultLine::Caught)),
    ("Halting system", |rest| {
        fault_if(rest.is_empty(), FaultLine::Halting)
    }),
    ("Resetting system", |rest| {
        fault_if(rest.is_empty(), FaultLine::Halting)
    }),
    ("Fatal error was unexpected, aborting...", |rest| {
        fault_if(rest.is_empty(), FaultLine::Halting)
    }),
    ("Assert failed was unexpected, aborting...", |rest| {
        fault_if(rest.is_empty(), FaultLine::Halting)
    }),
    ("Exiting due to fatal error", |rest| {
        fault_if(rest.is_empty(), FaultLine::Exiting)
    }),
    ("FATAL ERROR: ", secure_fault),
    ("Unable to find bootable image", |rest| {
        fault_if(rest.is_empty(), FaultLine::NoBootableImage)
    }),
    ("qemu: fatal: Lockup", |_| fault_if(true, FaultLine::Lockup)),
    ("runtime error: ", |_| {
        Some(Marker::Evidence(Evidence::Sanitizer))
    }),
    ("==ERROR: ", sanitizer),
    ("==WARNING: ", sanitizer),
    ("WARNING: ThreadSanitizer: ", |_| {
        Some(Marker::Evidence(Evidence::Sanitizer))
    }),
    ("rst:0x", rom_reset),
    ("invalid header: 0x", |_| rom_error("invalid header")),
    ("flash read err, ", |_| rom_error("flash read error")),
];

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        // The SIMD prefilter does the searching, so the cheapest automaton to build will do.
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(KEYWORDS.map(|(keyword, _)| keyword))
        .expect("a few short keywords fit any automaton")
});

pub fn find_keyword(bytes: &[u8]) -> Option<usize> {
    FINDER.find(bytes).map(|hit| hit.start())
}

pub fn parse(line: &str) -> Option<MarkedLine<'_>> {
    let line = line.trim_end();
    let mut from = 0;
    while let Some(hit) = FINDER.find(aho_corasick::Input::new(line).range(from..)) {
        let (prefix, text) = line.split_at(hit.start());
        let (_, parser) = KEYWORDS[hit.pattern().as_usize()];
        if let Some(marker) = parser(&line[hit.end()..])
            && (!text.starts_with("runtime error: ") || is_source_place(prefix))
        {
            return (!is_in_quotes(prefix, text)).then_some(MarkedLine {
                prefix,
                text,
                marker,
            });
        }
        // Keywords overlap, as in the old banner's five stars.
        from = hit.start() + 1;
    }
    None
}

/// UBSan puts `file:line:column: ` before its words, which other software prints too.
fn is_source_place(prefix: &str) -> bool {
    let mut parts = prefix.trim_end().rsplit(':').skip(1);
    let mut is_number = || parts.next().is_some_and(|part| part.parse::<u32>().is_ok());
    prefix.ends_with(": ") && is_number() && is_number() || prefix.ends_with("<unknown>: ")
}

fn is_in_quotes(prefix: &str, text: &str) -> bool {
    ['"', '\'', '`'].into_iter().any(|quote| {
        let is_open = |part: &str| part.matches(quote).count() % 2 == 1;
        is_open(prefix) && is_open(text) && text.ends_with(quote)
    })
}

fn evidence_if(matches: bool, evidence: Evidence<'_>) -> Option<Marker<'_>> {
    matches.then_some(Marker::Evidence(evidence))
}

fn fault_if(matches: bool, line: FaultLine<'_>) -> Option<Marker<'_>> {
    evidence_if(matches, Evidence::Fault(line))
}

fn word(text: &str) -> Option<&str> {
    let is_name = |c: char| c.is_alphanumeric() || "_-$".contains(c);
    (!text.is_empty() && text.chars().all(is_name)).then_some(text)
}

/// `name`, or `name[free text]` for one value of a parameterised case.
fn case_name(text: &str) -> Option<&str> {
    match text.split_once('[') {
        Some((parent, value)) => word(parent).filter(|_| value.ends_with(']')).map(|_| text),
        None => word(text),
    }
}

/// `1.020 seconds`. Old versions do not pad the milliseconds, so `0.5` is 5 ms.
fn duration(text: &str) -> Option<Duration> {
    let (seconds, millis) = text.strip_suffix(" seconds")?.split_once(['.', ','])?;
    let (seconds, millis): (u32, u32) = (seconds.parse().ok()?, millis.parse().ok()?);
    Some(Duration::from_secs(seconds.into()) + Duration::from_millis(millis.into()))
}

fn suite_start(rest: &str) -> Option<Marker<'_>> {
    word(rest).map(Marker::SuiteStart)
}

fn suite_end(rest: &str) -> Option<Marker<'_>> {
    let (suite, said) = rest.split_once(' ')?;
    let failed = match said {
        "succeeded" => false,
        "failed." => true,
        _ => return None,
    };
    Some(Marker::SuiteEnd {
        suite: word(suite)?,
        failed,
    })
}

fn start(rest: &str) -> Option<Marker<'_>> {
    case_name(rest).map(Marker::Start)
}

fn result(outcome: Outcome, rest: &str) -> Option<Marker<'_>> {
    if let Some(rest) = rest.strip_prefix('[') {
        let (names, time) = rest.rsplit_once(" duration = ")?;
        let (suite, case) = names.rsplit_once(']')?.0.split_once('.')?;
        let (suite, case) = (word(suite)?, case_name(case)?);
        return Some(Marker::SummaryResult {
            suite,
            case,
            outcome,
            duration: duration(time)?,
        });
    }
    let timed = rest
        .rsplit_once(" in ")
        .and_then(|(case, time)| Some((case, duration(time)?)));
    let (case, duration) = timed.unwrap_or((rest, Duration::ZERO));
    Some(Marker::Result {
        case: case_name(case)?,
        outcome,
        duration,
    })
}

/// `FAIL -  50.00% [math]: pass = 1, fail = 1, skip = 0, total = 2 duration = 0.013 seconds`
fn tally(rest: &str) -> Option<Marker<'_>> {
    let (suite, counts) = rest.split_once("% [")?.1.split_once("]: ")?;
    let count = |label: &str| {
        counts
            .split_once(label)?
            .1
            .split([',', ' '])
            .next()?
            .parse()
            .ok()
    };
    let tally = Tally {
        passed: count("pass = ")?,
        failed: count("fail = ")?,
        total: count("total = ")?,
    };
    counts.ends_with(" seconds").then_some(Marker::Tally {
        suite: word(suite)?,
        tally,
    })
}

fn closing(rest: &str) -> Option<Marker<'_>> {
    match rest {
        "SUCCESSFUL" => Some(Marker::Closing { passed: true }),
        "FAILED" => Some(Marker::Closing { passed: false }),
        _ => None,
    }
}

/// `file:line: function: reason`, or `file:line` alone with `CONFIG_ZTEST_ASSERT_VERBOSE=0`.
fn check(is_assumption: bool, rest: &str) -> Option<Marker<'_>> {
    let mut parts = rest.splitn(3, ": ");
    let place = parts.next()?;
    place.rsplit_once(':')?.1.parse::<u32>().ok()?;
    let (function, reason) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
    Some(Marker::Evidence(Evidence::Check {
        is_assumption,
        place,
        function,
        reason,
    }))
}

/// `fail in test phase 'after()', bailing`
fn bail(rest: &str) -> Option<Marker<'_>> {
    let phase = rest.strip_suffix("()', bailing")?.rsplit_once('\'')?.1;
    Some(Marker::Evidence(Evidence::Bail { phase }))
}

fn kernel_assert(rest: &str) -> Option<Marker<'_>> {
    fault_if(
        rest.is_empty() || rest.starts_with(" [") || rest.starts_with(" @ "),
        FaultLine::Assert,
    )
}

/// `0: CPU exception on CPU 0`
fn fatal(rest: &str) -> Option<Marker<'_>> {
    let (number, reason) = rest.split_once(": ")?;
    let reason = reason.split(" on CPU ").next()?;
    fault_if(number.parse::<i64>().is_ok(), FaultLine::Fatal { reason })
}

fn secure_fault(rest: &str) -> Option<Marker<'_>> {
    const EXCEPTIONS: [&str; 7] = [
        "HardFault",
        "MemManage fault",
        "BusFault",
        "UsageFault",
        "SecureFault",
        "Reserved Exception",
        "Platform ",
    ];
    let is_exception = EXCEPTIONS.iter().any(|name| rest.starts_with(name));
    fault_if(is_exception, FaultLine::Secure)
}

/// `AddressSanitizer: heap-use-after-free on address …`
fn sanitizer(rest: &str) -> Option<Marker<'_>> {
    let tool = word(rest.split_once(": ")?.0)?;
    evidence_if(tool.ends_with("Sanitizer"), Evidence::Sanitizer)
}

/// `10 (RTCWDT_RTC_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)`
fn rom_reset(rest: &str) -> Option<Marker<'_>> {
    let reason = rest.split_once(" (")?.1.split_once("),boot:0x")?.0;
    Some(Marker::Rom(RomLine::Reset { reason }))
}

fn rom_error(text: &'static str) -> Option<Marker<'static>> {
    Some(Marker::Rom(RomLine::LoadError { text }))
}
