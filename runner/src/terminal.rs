//! What a person sees: live progress on a terminal, plain lines elsewhere.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use ztest_core::event::{Event, Subscriber};
use ztest_core::id::TestId;
use ztest_core::record::{CaseResult, Failure, FailureKind, Record, TestResult};
use ztest_core::text::{counted, printable, shortened};
use ztest_core::withheld;
use ztest_device::os::Standard;
use ztest_report::Counts;

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const NOTICE: Style = AnsiColor::Yellow.on_default().bold();
const STRONG: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();

const INDENT: &str = "         ";
/// Lines shown from the beginning and from the end of a failed case's output.
const SHOWN_LINES: (usize, usize) = (10, 40);
/// Later failures are shown without their output.
const FULLY_SHOWN_FAILURES: usize = 50;
const FRAMES_A_SECOND: u8 = 20;
const MAX_ECHOED_LINE: usize = 4096;

pub struct Terminal {
    verbose: bool,
    /// The output goes into a log that CI publishes, such as Bazel's `test.log`.
    is_published: bool,
    images: Cell<usize>,
    /// How many builds have not ended yet.
    builds_left: Cell<usize>,
    failures_shown: Cell<usize>,
    /// The live display and its last line, the count of finished images.
    live: OnceCell<(MultiProgress, ProgressBar)>,
    running: RefCell<HashMap<TestId, RunningTest>>,
}

/// A test's line in the live display, and its unfinished console line under `--verbose`.
struct RunningTest {
    bar: Option<ProgressBar>,
    unfinished_line: Vec<u8>,
}

/// A test that ran on a board is shown with that board in place of its platform.
fn image_name(image: &TestResult) -> String {
    match &image.board_id {
        Some(id) => format!("{} on {}", image.id.label(), withheld::hide_verbatim(id)),
        None => image.id.to_string(),
    }
}

fn status_line(style: Style, word: &str, duration: Duration, rest: &str) -> String {
    format!(
        "{style}{word:>8}{style:#} [{:>7.3}s] {rest}\n",
        duration.as_secs_f64()
    )
}

fn bar_style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .expect("a valid template")
        .progress_chars("=> ")
}

impl Terminal {
    pub fn new(verbose: bool) -> Self {
        Self {
            verbose,
            is_published: false,
            images: Cell::new(1),
            builds_left: Cell::new(0),
            failures_shown: Cell::new(0),
            live: OnceCell::new(),
            running: RefCell::default(),
        }
    }

    /// Leaves out free-form arguments, as the result files do.
    pub fn published(self, is_published: bool) -> Self {
        Self {
            is_published,
            ..self
        }
    }

    fn as_shown(&self, failure: &Failure) -> Failure {
        let mut failure = failure.clone();
        if self.is_published {
            withheld::hide_in_failure(&mut failure);
        }
        failure
    }

    fn expect_images(&self, count: usize) {
        self.images.set(count);
        if io::stdout().is_terminal() && !self.verbose {
            self.live.get_or_init(|| {
                let screen = console::Term::read_write_pair(io::stdin(), Standard::Output);
                let all = MultiProgress::with_draw_target(ProgressDrawTarget::term(
                    screen,
                    FRAMES_A_SECOND,
                ));
                let total = ProgressBar::new(count as u64).with_style(bar_style(
                    " Running [{elapsed:>8}] [{bar:20}] {pos}/{len} images{msg}",
                ));
                let total = all.add(total);
                total.enable_steady_tick(Duration::from_millis(250));
                (all, total)
            });
        }
        if let Some((_, total)) = self.live.get() {
            total.set_length(count as u64);
            total.set_message(match self.builds_left.get() {
                0 => String::new(),
                left => format!(", {left} to build"),
            });
        }
    }

    fn end_build(&self, id: &TestId, took: Option<Duration>, is_left_out: bool) {
        self.end_test(id);
        self.builds_left.set(self.builds_left.get() - 1);
        self.expect_images(self.images.get() - usize::from(is_left_out));
        if let (Some(duration), None) = (took, self.live.get()) {
            self.print(&status_line(FAINT, "BUILT", duration, &id.to_string()));
        }
    }

    pub fn build_failed(&self, id: &TestId, failure: &Failure) {
        self.show_result(&TestResult {
            id: id.clone(),
            cases: vec![CaseResult::of_run(failure.clone())],
            ..TestResult::default()
        });
    }

    pub fn build_summary(&self, built: usize, failed: usize, duration: Duration) {
        self.end_live_display();
        let images = counted(built, "image");
        self.print(&match failed {
            0 => status_line(GOOD, "DONE", duration, &images),
            _ => status_line(
                BAD,
                "FAILED",
                duration,
                &format!("{images}; {} failed", counted(failed, "build")),
            ),
        });
    }

    fn end_live_display(&self) {
        if let Some((all, total)) = self.live.get() {
            total.finish_and_clear();
            all.remove(total);
        }
    }

    fn show_activity(&self, id: &TestId, what: &str) {
        if let Some(RunningTest { bar: Some(bar), .. }) = self.running.borrow().get(id) {
            bar.set_message(what.to_owned());
        }
    }

    fn start_test(&self, id: &TestId) {
        let bar = self.live.get().map(|(all, total)| {
            let bar = ProgressBar::new_spinner()
                .with_style(bar_style("         [{elapsed:>8}] {prefix}  {wide_msg}"));
            let bar = all.insert_before(total, bar.with_prefix(id.to_string()));
            bar.enable_steady_tick(Duration::from_millis(250));
            bar
        });
        let unfinished_line = Vec::new();
        self.running.borrow_mut().insert(
            id.clone(),
            RunningTest {
                bar,
                unfinished_line,
            },
        );
    }

    fn end_test(&self, id: &TestId) {
        let Some(test) = self.running.borrow_mut().remove(id) else {
            return;
        };
        self.echo(id, &test.unfinished_line);
        if let Some(((all, _), bar)) = self.live.get().zip(test.bar) {
            bar.finish_and_clear();
            all.remove(&bar);
        }
    }

    /// Shows whole lines only, so that the consoles of several tests do not mix within a line.
    fn show_console(&self, id: &TestId, bytes: &[u8]) {
        let mut running = self.running.borrow_mut();
        let Some(RunningTest {
            unfinished_line, ..
        }) = running.get_mut(id)
        else {
            return;
        };
        unfinished_line.extend_from_slice(bytes);
        let mut shown = memchr::memrchr(b'\n', unfinished_line).map_or(0, |end| end + 1);
        if unfinished_line.len() - shown > MAX_ECHOED_LINE {
            shown = unfinished_line.len();
        }
        self.echo(id, &unfinished_line[..shown]);
        unfinished_line.drain(..shown);
    }

    fn echo(&self, id: &TestId, lines: &[u8]) {
        if lines.is_empty() {
            return;
        }
        let label = if self.images.get() > 1 {
            format!("{FAINT}{id}|{FAINT:#} ")
        } else {
            String::new()
        };
        let text: String = printable(lines)
            .lines()
            .flat_map(|line| [&label, line, "\n"])
            .collect();
        self.print(&text);
    }

    fn write(&self, stream: Standard, text: &str) {
        let colours = match stream {
            Standard::Output => AutoStream::choice(&io::stdout()),
            Standard::Error => AutoStream::choice(&io::stderr()),
        };
        let mut styled = AutoStream::new(Vec::new(), colours);
        let _ = styled.write_all(text.as_bytes());
        let write = || stream.print(&styled.into_inner());
        match self.live.get() {
            Some((all, _)) => all.suspend(write),
            None => write(),
        }
    }

    pub fn print(&self, text: &str) {
        self.write(Standard::Output, text);
    }

    /// Prints on standard error, for when standard output is another program's input.
    pub fn print_aside(&self, text: &str) {
        self.write(Standard::Error, text);
    }

    pub fn note(&self, text: &str) {
        let mut text = format!("{NOTICE}note:{NOTICE:#} {text}\n");
        if self.is_published {
            text = withheld::hide(&text);
        }
        self.write(Standard::Error, &text);
    }

    pub fn error(&self, error: impl Into<Failure>) {
        let error = error.into();
        let failure = self.as_shown(&error);
        let mut text = format!("{BAD}error:{BAD:#} {}\n", failure.message);
        text.extend(failure.detail.lines().map(|line| format!("  {line}\n")));
        self.write(Standard::Error, &text);
    }

    fn show_result(&self, image: &TestResult) {
        let mut text = String::new();
        for case in &image.cases {
            match (case.failure(), case.earlier_failures.first()) {
                (Some(failure), _) => {
                    text += &self.describe_failure(image, case, failure, &case.output)
                }
                (None, Some(first)) if case.is_flaky() => {
                    text += &self.describe_failure(image, case, &first.failure, &first.output)
                }
                (None, _) => {}
            }
        }
        let (counts, name) = (Counts::of(&image.cases), image_name(image));
        if let Some(case) = image.cases.first()
            && !image.was_started
            && text.is_empty()
        {
            let quarantined = if counts.quarantined > 0 {
                "quarantined: "
            } else {
                ""
            };
            text = status_line(
                NOTICE,
                if counts.not_run > 0 {
                    "NOT RUN"
                } else {
                    "SKIP"
                },
                image.duration,
                &format!("{name}: {quarantined}{}", case.status.reason()),
            );
        }
        if let Some((_, total)) = self.live.get() {
            total.inc(1);
        } else if text.is_empty() && self.images.get() > 1 && counts.not_run == 0 {
            // Without the live display, print a line for each pass, so that a CI
            // log shows progress.
            text = status_line(
                GOOD,
                "PASS",
                image.duration,
                &format!("{name}: {}", describe_counts(&counts)),
            );
        }
        if !text.is_empty() {
            self.print(&text);
        }
    }

    fn describe_failure(
        &self,
        image: &TestResult,
        case: &CaseResult,
        failure: &Failure,
        output: &str,
    ) -> String {
        let failure = self.as_shown(failure);
        let word = match failure.kind {
            _ if case.is_flaky() => "FLAKY",
            FailureKind::Build => "BUILD",
            FailureKind::Assertion | FailureKind::Incomplete | FailureKind::WrongImage => "FAIL",
            FailureKind::Crash => "CRASH",
            FailureKind::Reset => "RESET",
            FailureKind::Timeout => "TIMEOUT",
            FailureKind::Exit => "EXIT",
            FailureKind::Bench => "BENCH",
            FailureKind::Interrupted => "STOPPED",
            FailureKind::Usage | FailureKind::NoTests | FailureKind::Unsupported => "ERROR",
        };
        let title = match case.suite.as_str() {
            "" => format!("{STRONG}{}{STRONG:#}", image_name(image)),
            _ => format!(
                "{STRONG}{}{STRONG:#}  {FAINT}{}{FAINT:#}",
                case.full_name(),
                image_name(image)
            ),
        };
        let mut text = status_line(
            if case.is_flaky() { NOTICE } else { BAD },
            word,
            if case.suite.is_empty() {
                image.duration
            } else {
                case.duration
            },
            &title,
        );
        for line in std::iter::once(&*failure.message).chain(failure.detail.lines()) {
            let _ = writeln!(text, "{INDENT}{line}");
        }
        if self.failures_shown.replace(self.failures_shown.get() + 1) < FULLY_SHOWN_FAILURES {
            for mut line in excerpt(output) {
                if self.is_published {
                    line = withheld::hide_verbatim(&line);
                }
                let _ = writeln!(text, "{INDENT}{FAINT}|{FAINT:#} {line}");
            }
        }
        let command = match &case.rerun_in_full {
            Some(command) if !self.is_published => Some(&**command),
            _ => case.rerun.as_deref(),
        };
        if let Some(command) = command {
            let _ = writeln!(text, "{INDENT}{FAINT}rerun:{FAINT:#} {command}");
        }
        text + "\n"
    }

    /// Shows the failures and flaky cases in a merged record, and then the summary.
    pub fn merged(&self, record: &Record) {
        for image in &record.tests {
            if image
                .cases
                .iter()
                .any(|case| case.failure().is_some() || case.is_flaky())
            {
                self.show_result(image);
            }
        }
        record
            .errors
            .iter()
            .for_each(|error| self.error(error.clone()));
        self.summary(record);
    }

    pub fn summary(&self, record: &Record) {
        self.end_live_display();
        let cases = || record.tests.iter().flat_map(|image| &image.cases);
        let counts = Counts::of(cases().filter(|case| case.is_case() || case.failure().is_none()));
        let images = if self.images.get() > 1 {
            format!(" in {} images", self.images.get())
        } else {
            String::new()
        };
        let mut text = format!("{}{images}", counted(counts.total(), "case"));
        if counts.total() > 0 {
            text += &format!(": {}", describe_counts(&counts));
        }
        let others = cases()
            .filter(|case| !case.is_case() && case.failure().is_some())
            .count()
            + record.errors.len();
        if others > 0 {
            text += &format!("; {} outside any case", counted(others, "failure"));
        }
        let (style, word) = if record.exit_code() == 0 {
            (GOOD, "PASSED")
        } else {
            (BAD, "FAILED")
        };
        self.print(&status_line(style, word, record.duration, &text));
    }
}

fn describe_counts(counts: &Counts) -> String {
    let parts = [
        (counts.passed, "passed"),
        (counts.failed + counts.errors, "failed"),
        (counts.skipped, "skipped"),
        (counts.not_run, "not run"),
        (counts.quarantined, "quarantined"),
    ];
    let parts: Vec<_> = parts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    let flaky = if counts.flaky > 0 {
        format!(" ({} flaky)", counts.flaky)
    } else {
        String::new()
    };
    parts.join(", ") + &flaky
}

fn excerpt(output: &str) -> Vec<String> {
    let mut lines: Vec<_> = output
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| shortened(line, 400).into_owned())
        .collect();
    let (head, tail) = SHOWN_LINES;
    if lines.len() > head + tail + 1 {
        lines.splice(
            head..lines.len() - tail,
            ["[... --verbose shows all of the output ...]".to_owned()],
        );
    }
    lines
}

impl Subscriber for Terminal {
    fn handle(&self, event: Event) {
        match event {
            Event::BuildsStarted { scenarios } => {
                self.builds_left.set(scenarios);
                self.expect_images(scenarios);
            }
            Event::BuildStarted(id) => {
                self.start_test(id);
                self.show_activity(id, "building");
            }
            Event::BuildFinished {
                id,
                took,
                is_left_out,
            } => self.end_build(id, took, is_left_out),
            Event::RunStarted { tests } => self.expect_images(tests),
            Event::TestStarted(id) => self.start_test(id),
            Event::Activity(id, what) => self.show_activity(id, what),
            Event::Console(id, bytes) => self.show_console(id, bytes),
            Event::Note(Some(id), text) => self.note(&format!("{id}: {text}")),
            Event::Note(None, text) => self.note(text),
            Event::TestFinished(result) => {
                self.end_test(&result.id);
                self.show_result(result);
            }
        }
    }

    fn wants_consoles(&self) -> bool {
        self.verbose
    }
}
