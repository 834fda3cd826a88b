//! What a person sees: live progress on a terminal, plain lines elsewhere.

use std::cell::{Cell, OnceCell};
use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::Counts;
use crate::os::Standard;
use crate::plan::file::title;
use crate::record::{CaseResult, Failure, FailureKind, ImageResult, Record};
use crate::text::{counted, printable, shortened};
use crate::withheld;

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
    /// What it shows goes into a log that CI publishes, as Bazel's `test.log` does.
    is_published: bool,
    images: Cell<usize>,
    failures_shown: Cell<usize>,
    /// The live display and its last line, the count of finished images.
    live: OnceCell<(MultiProgress, ProgressBar)>,
}

/// One image's line in the live display, and its console under `--verbose`.
pub struct Progress<'a> {
    terminal: &'a Terminal,
    name: String,
    bar: Option<ProgressBar>,
    unfinished_line: Vec<u8>,
}

fn image_name(image: &ImageResult) -> String {
    let board_id = image.board_id.as_deref().map(withheld::hide_verbatim);
    title(board_id.as_ref().unwrap_or(&image.board), &image.scenario)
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
            failures_shown: Cell::new(0),
            live: OnceCell::new(),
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

    pub fn expect_images(&self, count: usize) {
        self.images.set(count);
        if io::stdout().is_terminal() && !self.verbose {
            self.live.get_or_init(|| {
                let screen = console::Term::read_write_pair(io::stdin(), Standard::Output);
                let all = MultiProgress::with_draw_target(ProgressDrawTarget::term(
                    screen,
                    FRAMES_A_SECOND,
                ));
                let total = ProgressBar::new(count as u64).with_style(bar_style(
                    " Running [{elapsed:>8}] [{bar:20}] {pos}/{len} images",
                ));
                let total = all.add(total);
                total.enable_steady_tick(Duration::from_millis(250));
                (all, total)
            });
        }
    }

    pub fn progress(&self, image: &ImageResult) -> Progress<'_> {
        let name = image_name(image);
        let bar = self.live.get().map(|(all, total)| {
            let bar = ProgressBar::new_spinner()
                .with_style(bar_style("         [{elapsed:>8}] {prefix}  {wide_msg}"));
            let bar = all.insert_before(total, bar.with_prefix(name.clone()));
            bar.enable_steady_tick(Duration::from_millis(250));
            bar
        });
        Progress {
            terminal: self,
            name,
            bar,
            unfinished_line: Vec::new(),
        }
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

    pub fn note(&self, text: &str) {
        let mut text = format!("{NOTICE}note:{NOTICE:#} {text}\n");
        if self.is_published {
            text = withheld::hide(&text);
        }
        self.write(Standard::Error, &text);
    }

    pub fn error(&self, failure: &Failure) {
        let failure = self.as_shown(failure);
        let mut text = format!("{BAD}error:{BAD:#} {}\n", failure.message);
        text.extend(failure.detail.lines().map(|line| format!("  {line}\n")));
        self.write(Standard::Error, &text);
    }

    pub fn image_finished(&self, image: &ImageResult) {
        let mut text = String::new();
        for case in &image.cases {
            match (case.failure(), case.earlier_failures.first()) {
                (Some(failure), _) => {
                    text += &self.describe_failure(image, case, failure, &case.output)
                }
                (None, Some(first)) => {
                    text += &self.describe_failure(image, case, &first.failure, &first.output)
                }
                (None, None) => {}
            }
        }
        let (counts, name) = (Counts::of(&image.cases), image_name(image));
        let left_out = image
            .cases
            .first()
            .filter(|_| !image.was_started && text.is_empty() && counts.not_run == 0);
        if let Some(case) = left_out {
            let quarantined = if counts.quarantined > 0 {
                "quarantined: "
            } else {
                ""
            };
            text = status_line(
                NOTICE,
                "SKIP",
                image.duration,
                &format!("{name}: {quarantined}{}", case.status.reason()),
            );
        }
        if let Some((_, total)) = self.live.get() {
            total.inc(1);
        } else if text.is_empty() && self.images.get() > 1 && counts.not_run == 0 {
            // A log needs signs of life, where a terminal has the live display.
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
        image: &ImageResult,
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

    /// What failed in the results of several runs, and their sum. `problems` are its last images.
    pub fn merged(&self, record: &Record, problems: &[Failure]) {
        for image in &record.images[..record.images.len() - problems.len()] {
            if image
                .cases
                .iter()
                .any(|case| case.failure().is_some() || case.is_flaky())
            {
                self.image_finished(image);
            }
        }
        problems.iter().for_each(|problem| self.error(problem));
        self.summary(record);
    }

    pub fn summary(&self, record: &Record) {
        if let Some((all, total)) = self.live.get() {
            total.finish_and_clear();
            all.remove(total);
        }
        let cases = || record.images.iter().flat_map(|image| &image.cases);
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
            .count();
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

impl Progress<'_> {
    /// Says what the image is doing now.
    pub fn running(&self, activity: Option<&str>) {
        if let Some((bar, activity)) = self.bar.as_ref().zip(activity) {
            bar.set_message(activity.to_owned());
        }
    }

    pub fn note(&self, text: &str) {
        self.terminal.note(&format!("{}: {text}", self.name));
    }

    pub fn echoes(&self) -> bool {
        self.terminal.verbose
    }

    pub fn echo(&mut self, bytes: &[u8]) {
        self.unfinished_line.extend_from_slice(bytes);
        let whole = memchr::memrchr(b'\n', &self.unfinished_line).map_or(0, |end| end + 1);
        let is_overlong = self.unfinished_line.len() - whole > MAX_ECHOED_LINE;
        self.echo_first(if is_overlong {
            self.unfinished_line.len()
        } else {
            whole
        });
    }

    fn echo_first(&mut self, count: usize) {
        let label = if self.terminal.images.get() > 1 {
            format!("{FAINT}{}|{FAINT:#} ", self.name)
        } else {
            String::new()
        };
        let text: String = printable(&self.unfinished_line[..count])
            .lines()
            .flat_map(|line| [&label, line, "\n"])
            .collect();
        self.terminal.print(&text);
        self.unfinished_line.drain(..count);
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        if !self.unfinished_line.is_empty() {
            self.echo_first(self.unfinished_line.len());
        }
        if let Some(((all, _), bar)) = self.terminal.live.get().zip(self.bar.take()) {
            bar.finish_and_clear();
            all.remove(&bar);
        }
    }
}
