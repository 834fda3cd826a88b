//! What a port printed before the judge began to listen, and how much of it is the new image's.
//!
//! A flasher may reset the board before it writes, which runs the old image once more. Writing
//! takes time, so a boot is the new image's if it began after the flasher's last moments.

use std::collections::VecDeque;
use std::time::Duration;

use memchr::{memchr, memmem, memrchr};
use tokio::time::Instant;
use ztest_core::judge::{BANNER, CLOSING_LINE, Expectations, SUITE_LINES};

/// How long a flasher may take from its last reset to its exit.
pub const LAST_MOMENTS: Duration = Duration::from_millis(500);
const MAX_BYTES: usize = 8 << 20;

/// Only a ztest run that is under way prints these.
const PROGRESS: [&str; 6] = [
    "START - ",
    " PASS - ",
    " FAIL - ",
    " SKIP - ",
    "TESTSUITE ",
    CLOSING_LINE,
];
const FAULTS: [&str; 4] = [" FAULT *****", " mcause: ", "FATAL ERROR", "ASSERTION FAIL"];
const FAILURES: [&str; 3] = [" FAIL - ", "Assertion failed", "PROJECT EXECUTION FAILED"];

#[derive(Clone)]
pub struct EarlyOutput {
    bytes: Vec<u8>,
    /// When each recent chunk came, and where it begins.
    arrivals: VecDeque<(Instant, usize)>,
    /// The line of the image's first suite, or of any suite if its cases are unknown.
    first_suite: Vec<String>,
    run_id_line: Option<String>,
    is_judged_by_ztest: bool,
    /// While this is set, output is withheld until it is proved to be the new image's.
    doubt: Option<FlasherEnd>,
}

/// Positions in the output.
#[derive(Clone, Copy, Default)]
struct FlasherEnd {
    last_moments: usize,
    exit: usize,
}

fn find_any(bytes: &[u8], texts: &[impl AsRef<[u8]>]) -> Option<usize> {
    let find = |text: &_| memmem::find(bytes, AsRef::as_ref(text));
    texts.iter().filter_map(find).min()
}

fn rfind_any(bytes: &[u8], texts: &[impl AsRef<[u8]>]) -> Option<usize> {
    let rfind = |text: &_| memmem::rfind(bytes, AsRef::as_ref(text));
    texts.iter().filter_map(rfind).max()
}

fn has_any(bytes: &[u8], texts: &[impl AsRef<[u8]>]) -> bool {
    find_any(bytes, texts).is_some()
}

impl EarlyOutput {
    pub fn new(expected: &Expectations) -> Self {
        let cases = expected.selected.as_ref();
        let first_suite = match cases.and_then(|cases| cases.suites().next()) {
            Some(suite) => ["\r", "\n"].map(|end| format!("{}{suite}{end}", SUITE_LINES[0])),
            None => SUITE_LINES.map(str::to_owned),
        };
        let is_judged_by_ztest = expected.is_ztest && expected.harness.is_ztest();
        let run_id = expected.run_id.as_ref().filter(|_| is_judged_by_ztest);
        Self {
            bytes: Vec::new(),
            arrivals: VecDeque::new(),
            first_suite: first_suite.into(),
            run_id_line: run_id.map(|id| format!("RunID: {id}")),
            is_judged_by_ztest,
            doubt: None,
        }
    }

    /// Whether the judge can tell this image's run from any other's, by twister's run id.
    pub fn has_run_id(&self) -> bool {
        self.run_id_line.is_some()
    }

    /// `printed` is the earliest moment at which the board can have printed the bytes.
    pub fn push(&mut self, bytes: &[u8], printed: Instant) {
        if self.bytes.len() > MAX_BYTES {
            // The run has lost its beginning, so only another boot can count.
            self.clear();
            self.doubt = Some(FlasherEnd::default());
        }
        self.forget_arrivals_before(printed);
        self.arrivals.push_back((printed, self.bytes.len()));
        self.bytes.extend_from_slice(bytes);
    }

    fn forget_arrivals_before(&mut self, now: Instant) {
        let is_old = |(at, _): &mut (Instant, usize)| *at + LAST_MOMENTS < now;
        while self.arrivals.pop_front_if(is_old).is_some() {}
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.arrivals.clear();
        self.doubt = None;
    }

    /// The flasher started the image at a moment of its own, and ended at `now`.
    pub fn flasher_ended(&mut self, now: Instant) {
        self.forget_arrivals_before(now);
        let exit = self.bytes.len();
        let last_moments = self.arrivals.front().map_or(exit, |(_, at)| *at);
        self.doubt = Some(FlasherEnd { last_moments, exit });
    }

    /// Only a boot that has yet to begin counts.
    pub fn await_next_boot(&mut self) {
        self.clear();
        self.doubt = Some(FlasherEnd::default());
    }

    fn first_boot_from(&self, from: usize) -> Option<usize> {
        let rest = &self.bytes[from..];
        let found = [find_any(rest, &[BANNER]), find_any(rest, &self.first_suite)];
        Some(from + found.into_iter().flatten().min()?)
    }

    /// Where the new image's output begins, once that is certain.
    fn proved_start(&self) -> Option<usize> {
        let Some(FlasherEnd { last_moments, exit }) = self.doubt else {
            return Some(0);
        };
        let bytes = &self.bytes[..];
        let boot = self.first_boot_from(last_moments);
        let earlier_run = rfind_any(&bytes[..last_moments], &self.first_suite)
            .map(|suite| rfind_any(&bytes[..suite], &[BANNER]).unwrap_or(suite));
        // An image that has been overwritten cannot go on with its run.
        let after_exit = &bytes[exit..boot.unwrap_or(bytes.len()).max(exit)];
        if let Some(run) = earlier_run
            && has_any(after_exit, &PROGRESS)
            && !has_any(&bytes[run..exit], &[CLOSING_LINE])
        {
            return Some(run);
        }
        // A crash may come before the banner.
        let recent = &bytes[last_moments..];
        let fault = find_any(recent, &FAULTS)
            .map(|at| last_moments + memrchr(b'\n', &recent[..at]).map_or(0, |end| end + 1));
        if let Some(start) = boot.into_iter().chain(fault).min() {
            return Some(start);
        }
        match earlier_run {
            Some(run) => has_any(&bytes[run..], self.run_id_line.as_slice()).then_some(run),
            // Text without a line of ztest's cannot pass, and may be a bootloader's complaint.
            None => {
                let is_harmless = self.is_judged_by_ztest && !has_any(recent, &PROGRESS);
                (is_harmless && after_exit.contains(&b'\n')).then_some(exit)
            }
        }
    }

    /// Where the board's second boot begins. A banner inside a run that goes on is no boot.
    fn second_boot(&self) -> Option<usize> {
        let start = self.proved_start()?;
        let bytes = &self.bytes[start..];
        let Some(suite) = find_any(bytes, &SUITE_LINES) else {
            let (first, last) = (find_any(bytes, &[BANNER])?, rfind_any(bytes, &[BANNER])?);
            return (last > first && !self.is_judged_by_ztest).then_some(start + last);
        };
        let line_end = suite + memchr(b'\n', &bytes[suite..])?;
        let again = line_end + memmem::find(&bytes[line_end..], &bytes[suite..=line_end])?;
        match rfind_any(&bytes[..again], &[BANNER]) {
            Some(banner) => (banner > suite).then_some(start + banner),
            None => Some(start + again),
        }
    }

    pub fn has_second_boot(&self) -> bool {
        self.second_boot().is_some()
    }

    /// Drops the boot that a reset from outside has cut short, unless that boot had failed.
    pub fn excuse_one_reset(&mut self) {
        let (Some(start), Some(second)) = (self.proved_start(), self.second_boot()) else {
            return;
        };
        let first = &self.bytes[start..second];
        if !has_any(first, &FAULTS) && !has_any(first, &FAILURES) {
            let rest = self.bytes.split_off(second);
            self.clear();
            self.bytes = rest;
        }
    }

    /// Whether the new image has shown a boot or a crash.
    pub fn has_begun(&self) -> bool {
        self.proved_start().is_some_and(|start| {
            self.first_boot_from(start).is_some() || has_any(&self.bytes[start..], &FAULTS)
        })
    }

    pub fn has_first_suite(&self) -> bool {
        self.proved_start()
            .is_some_and(|start| has_any(&self.bytes[start..], &self.first_suite))
    }

    pub fn is_in_doubt(&self) -> bool {
        self.proved_start().is_none()
    }

    /// What the judge may have now.
    pub fn take(&mut self) -> Vec<u8> {
        let Some(start) = self.proved_start() else {
            return Vec::new();
        };
        let proved = self.bytes.split_off(start);
        self.clear();
        proved
    }

    pub fn withheld(&self) -> &[u8] {
        &self.bytes
    }
}

#[cfg(test)]
mod tests;
