//! Tracks faults from Zephyr, secure firmware, the bootloader and the emulated core.

use super::dump;
use super::marker::{FaultLine, MarkedLine};
use super::output::{MAX_MESSAGE, first_line_after, without_prefix};
use crate::record::{Failure, FailureKind};
use crate::text::{printable, shortened};

/// The longest dumps, with floating-point registers and a call trace, are half this size.
pub const MAX_DUMP: usize = 8 * 1024;

/// The faults of one case, or of the time between two cases.
#[derive(Clone, Default)]
pub struct Faults {
    latest: Option<Fault>,
    /// The first fault before `latest` that no handler caught.
    earlier_uncaught: Option<Fault>,
}

#[derive(Clone)]
struct Fault {
    opening: Opening,
    first_line: String,
    /// The log prefix of the first line. The other lines of the dump share it.
    prefix: String,
    /// The lines from the first one to `ZEPHYR FATAL ERROR`. If the first line ends the fault,
    /// these are the lines before it.
    dump: Vec<u8>,
    /// The reason on the `ZEPHYR FATAL ERROR` line, once that has come.
    reason: Option<String>,
    is_caught: bool,
    is_halted: bool,
    is_locked_up: bool,
}

/// The kind of line that began a fault.
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    /// The header of an exception dump. Zephyr also prints one for a fault that it recovers from.
    Header,
    Assert,
    Secure,
    Bootloader,
    /// A line that ends a fault whose beginning we did not recognise.
    Ending,
}

impl Fault {
    fn new(opening: Opening, line: &MarkedLine, dump: Vec<u8>) -> Self {
        Self {
            opening,
            first_line: line.text.to_owned(),
            prefix: line.prefix.trim_end().to_owned(),
            dump,
            reason: None,
            is_caught: false,
            is_halted: matches!(opening, Opening::Secure | Opening::Bootloader),
            is_locked_up: false,
        }
    }

    /// Whether more of its dump may come.
    fn is_open(&self) -> bool {
        self.reason.is_none()
            && !self.is_caught
            && matches!(
                self.opening,
                Opening::Header | Opening::Assert | Opening::Secure
            )
    }

    fn is_header_alone(&self) -> bool {
        self.opening == Opening::Header && self.is_open() && !self.is_halted
    }

    fn is_uncaught(&self) -> bool {
        !self.is_caught && !self.is_header_alone()
    }

    /// Whether a dump has begun, has not ended, and is all that was printed since.
    fn is_cut_short(&self) -> bool {
        let is_of_dump =
            |line: &str| line.trim().is_empty() || without_prefix(line, &self.prefix).is_some();
        self.is_header_alone()
            && self.dump.len() < MAX_DUMP
            && printable(&self.dump).lines().all(is_of_dump)
    }

    fn is_raised_by_kernel(&self) -> bool {
        matches!(self.reason.as_deref(), Some("Kernel oops" | "Kernel panic"))
    }

    fn failure(&self) -> Failure {
        let dump = format!("{}\n{}", self.first_line, printable(&self.dump));
        let crash = |message: String| Failure::new(FailureKind::Crash, message);
        let mut failure = match self.opening {
            Opening::Bootloader => return bootloader_failure(&dump),
            // The assertion's file and line are more useful than the dump of the panic after it.
            Opening::Assert if self.first_line.contains(" @ ") => return crash(self.assertion()),
            Opening::Assert => crash(self.assertion()),
            Opening::Secure => crash(format!(
                "fault in secure firmware ({})",
                self.first_line.trim_start_matches("FATAL ERROR: ")
            )),
            Opening::Header | Opening::Ending => crash(self.exception(&dump)),
        };
        // If the core could not save its registers, the dump's addresses are garbage.
        if !dump.contains("Stacking error") && !dump.contains("context area not valid") {
            failure.addresses = dump::addresses_in(&dump).map(Box::new);
        }
        // On x86 the kernel raises these with `int`, whose next instruction may be another function's.
        if let Some(addresses) = &mut failure.addresses
            && self.is_raised_by_kernel()
            && (dump.contains("EIP: ") || dump.contains("RIP: "))
        {
            addresses.pc = addresses.pc.saturating_sub(1);
        }
        failure
    }

    fn assertion(&self) -> String {
        let note = first_line_after(&self.dump, &self.prefix);
        let is_dump_line = note.contains("r0/a1:") || note.contains("ZEPHYR FATAL ERROR");
        let parts = [
            self.reason.as_deref().unwrap_or(""),
            &shortened(&self.first_line, MAX_MESSAGE),
            if is_dump_line { "" } else { &note },
        ];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        parts.join(": ")
    }

    fn exception(&self, dump: &str) -> String {
        let name = dump::exception_in(dump).or_else(|| {
            (self.opening == Opening::Header)
                .then(|| self.first_line.trim_matches(['*', ' ']).into())
        });
        let mut message = match (self.reason.as_deref(), name) {
            // The kernel raises an oops or a panic through an exception, whose name adds nothing.
            (Some(reason), _) if self.is_raised_by_kernel() => reason.to_owned(),
            (Some(reason), None) => reason.to_owned(),
            // Zephyr prints "Unknown error" for reasons that are specific to an architecture.
            (None | Some("Unknown error"), Some(name)) => format!("CPU exception ({name})"),
            (Some(reason), Some(name)) => format!("{reason} ({name})"),
            (None, None) if self.is_locked_up => "CPU exception".to_owned(),
            (None, None) => "fatal error, of which this build prints no dump".to_owned(),
        };
        // native_sim has no registers to dump, and names the line of a panic instead.
        if let Some(place) = dump.lines().rev().find_map(|line| line.strip_prefix("@ ")) {
            message += &format!(", at {}", place.trim_end());
        }
        if self.is_locked_up || self.is_cut_short() {
            message += ", and the core locked up, most likely from a stack overflow";
        } else if dump.contains("Stacking error")
            && self.reason.as_deref() != Some("Stack overflow")
        {
            message += ", most likely from a stack overflow";
        }
        message
    }
}

fn bootloader_failure(output: &str) -> Failure {
    let cause = ["Image in the ", "ad image magic"]
        .iter()
        .find_map(|words| output.lines().rfind(|line| line.contains(words)))
        .map(|line| line.split_once(": ").map_or(line, |(_, text)| text));
    let mut message = "the bootloader found no image that it can start".to_owned();
    if let Some(cause) = cause {
        message += &format!(": {}", cause.trim());
    }
    Failure::new(FailureKind::Crash, message)
        .with_hint("the image may be unsigned, signed with another key, or built for another slot")
}

impl Faults {
    /// Keeps the output that belongs to an open dump.
    pub fn print(&mut self, bytes: &[u8]) {
        if let Some(fault) = self.latest.as_mut().filter(|fault| fault.is_open()) {
            let room = MAX_DUMP.saturating_sub(fault.dump.len());
            fault.dump.extend(&bytes[..bytes.len().min(room)]);
        }
    }

    /// Records a line about a fault. `recent` returns the output since the last such line, which is
    /// needed because x86 prints its dump first.
    pub fn note(&mut self, kind: FaultLine, line: &MarkedLine, recent: impl FnOnce() -> Vec<u8>) {
        let is_first = self.latest.is_none();
        let open = self.latest.as_mut().filter(|fault| fault.is_open());
        match (kind, open) {
            (FaultLine::Header, Some(fault)) if fault.opening != Opening::Header => {
                // Secure firmware may hand a fault on to Zephyr's handler.
                fault.is_halted = false;
            }
            // A hard fault inside a dump comes from the handler, so the first fault is the cause.
            (FaultLine::Header, Some(fault))
                if line.text.contains("HARD FAULT") && line.text != fault.first_line =>
            {
                if fault.dump.len() >= MAX_DUMP {
                    self.begin(Opening::Header, line, Vec::new());
                }
            }
            (FaultLine::Header, _) => {
                self.begin(Opening::Header, line, Vec::new());
            }
            (FaultLine::Assert, _) => {
                self.begin(Opening::Assert, line, Vec::new());
            }
            (FaultLine::Secure, _) => {
                self.begin(Opening::Secure, line, Vec::new());
            }
            (FaultLine::NoBootableImage, _) => {
                self.begin(Opening::Bootloader, line, recent());
            }
            (FaultLine::Fatal { reason }, Some(fault)) => fault.reason = Some(reason.to_owned()),
            (FaultLine::Fatal { reason }, None) => {
                self.begin(Opening::Ending, line, recent()).reason = Some(reason.to_owned());
            }
            (FaultLine::Lockup, Some(fault)) => {
                (fault.is_halted, fault.is_locked_up) = (true, true)
            }
            (FaultLine::Lockup, None) => {
                let fault = self.begin(Opening::Ending, line, Vec::new());
                (fault.is_halted, fault.is_locked_up) = (true, true);
            }
            (FaultLine::Exiting, _) if is_first => {
                self.begin(Opening::Ending, line, Vec::new()).is_halted = true;
            }
            (FaultLine::Caught | FaultLine::Halting | FaultLine::Exiting, _) => {
                if let Some(fault) = &mut self.latest {
                    fault.is_caught |= kind == FaultLine::Caught;
                    fault.is_halted |= kind != FaultLine::Caught;
                }
            }
        }
    }

    fn begin(&mut self, opening: Opening, line: &MarkedLine, dump: Vec<u8>) -> &mut Fault {
        let previous = self.latest.take().filter(Fault::is_uncaught);
        self.earlier_uncaught = self.earlier_uncaught.take().or(previous);
        self.latest.insert(Fault::new(opening, line, dump))
    }

    /// Takes over the uncaught fault from `other`, whose output turned out to belong to this case.
    pub fn absorb(&mut self, other: &Self) {
        if self.earlier_uncaught.is_none() {
            self.earlier_uncaught = other.first_uncaught().cloned();
        }
    }

    fn first_uncaught(&self) -> Option<&Fault> {
        let latest = self.latest.as_ref().filter(|fault| fault.is_uncaught());
        self.earlier_uncaught.as_ref().or(latest)
    }

    pub fn is_empty(&self) -> bool {
        self.latest.is_none() && self.earlier_uncaught.is_none()
    }

    pub fn has_halted(&self) -> bool {
        self.latest.as_ref().is_some_and(|fault| fault.is_halted)
    }

    /// Whether silence from here on would mean that the firmware has crashed.
    pub fn may_be_fatal(&self) -> bool {
        self.first_uncaught().is_some() || self.latest.as_ref().is_some_and(Fault::is_cut_short)
    }

    /// The first fault that no handler caught.
    pub fn uncaught(&self) -> Option<Failure> {
        self.first_uncaught().map(Fault::failure)
    }

    /// The last fault, caught or not.
    pub fn last(&self) -> Option<Failure> {
        self.latest.as_ref().map(Fault::failure)
    }

    /// The fault to blame if the firmware has stopped here. The first uncaught fault usually causes
    /// the others. With `ignore_faults`, earlier faults were deliberate, so the last one is blamed.
    pub fn fatal(&self, ignore_faults: bool) -> Option<Failure> {
        let last = self.latest.as_ref()?;
        if last.is_caught && !last.is_halted {
            return None;
        }
        let first = self.earlier_uncaught.as_ref().filter(|_| !ignore_faults);
        Some(first.unwrap_or(last).failure())
    }

    /// Estimates its memory use, in bytes.
    pub fn weight(&self) -> usize {
        let faults = self.latest.iter().chain(&self.earlier_uncaught);
        faults
            .map(|fault| fault.first_line.len() + fault.prefix.len() + fault.dump.len())
            .sum()
    }
}
