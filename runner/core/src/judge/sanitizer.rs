//! Turns a sanitizer's report into one line: what went wrong, with which variable, and where.

use std::sync::LazyLock;

use regex::Regex;

use super::marker::MarkedLine;
use super::output::MAX_MESSAGE;
use crate::record::{Failure, FailureKind};
use crate::text::{printable, shortened};

/// The access, the variable and the first frames all come before this many bytes.
const MAX_REPORT: usize = 32 * 1024;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static HEADLINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(\w+Sanitizer: .*?)(?: on (?:unknown )?(?:address |0x).*| \(pid=.*|$)")
});
static ACCESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)^\s*(read|write) of size (\d+) at "));
static BAD_ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"unknown address 0x0*([0-9a-f]+)"));
/// A global variable with the access's distance from it, or a variable on the stack.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"located (\d+) bytes [a-z ]+ global variable '([^']+)'|'([^']+)'(?: \(line \d+\))? <== Memory access",
    )
});
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^\s*#\d+ (?:0x[0-9a-f]+ in )?([^\s(]+)(?:\(.*\))? ([^(\n]+?:\d+)")
});
/// Matches the parts of a report that describe the sanitizer or the simulator, and not the test.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^ *(?:Thread T\d+ .*created by .*|Shadow bytes around .*|Shadow byte legend .*)(?:\n(?: +#\d|  \S|=>0x).*)*\n*",
    )
});

#[derive(Clone)]
pub struct SanitizerReport {
    first_line: String,
    /// The source location, if this is UBSan's report. The other sanitizers print a stack instead.
    place: Option<String>,
    following: Vec<u8>,
}

impl SanitizerReport {
    pub fn new(line: &MarkedLine) -> Self {
        let is_ubsan = line.text.starts_with("runtime error: ");
        let place = line.prefix.trim_end().rsplit([' ', '\t']).next();
        Self {
            first_line: line.text.to_owned(),
            place: place
                .filter(|_| is_ubsan)
                .map(|place| place.trim_end_matches(':').to_owned()),
            following: Vec::new(),
        }
    }

    /// UBSan's report says less than ASan's about the same access.
    pub fn is_ubsans(&self) -> bool {
        self.place.is_some()
    }

    pub fn print(&mut self, bytes: &[u8]) {
        let room = MAX_REPORT - self.following.len();
        self.following.extend(&bytes[..bytes.len().min(room)]);
    }

    pub fn weight(&self) -> usize {
        self.first_line.len() + self.following.len()
    }

    pub fn failure(&self) -> Failure {
        let message = match &self.place {
            Some(place) => format!(
                "UndefinedBehaviorSanitizer: {}, at {place}",
                self.first_line.trim_start_matches("runtime error: ")
            ),
            None => self.describe(&printable(&self.following)),
        };
        Failure::new(FailureKind::Crash, shortened(&message, MAX_MESSAGE))
    }

    fn describe(&self, report: &str) -> String {
        let report = &without_noise(report);
        let headline = HEADLINE.captures(&self.first_line);
        let mut message = headline.map_or(self.first_line.clone(), |found| found[1].to_owned());
        if let Some(access) = ACCESS.captures(report) {
            message += &format!(", a {}-byte {}", &access[2], access[1].to_lowercase());
        }
        if let Some(variable) = nearest_variable(report) {
            message += &format!(" at `{variable}`");
        }
        let is_own = |frame: &regex::Captures| {
            !frame[2].contains("sanitizer") && !frame[1].starts_with("__interceptor")
        };
        // Later stacks say where the memory was allocated or freed.
        let first_stack = report.split(" is located ").next().unwrap_or(report);
        if let Some(frame) = FRAME.captures_iter(first_stack).find(is_own) {
            message += &format!(", in {}() at {}", &frame[1], &frame[2]);
        } else if BAD_ADDRESS
            .captures(&self.first_line)
            .is_some_and(|at| &at[1] == "0")
        {
            message += ", through a null pointer";
        }
        message
    }
}

/// ASan names both global variables around an address, so take the nearer one.
fn nearest_variable(report: &str) -> Option<&str> {
    let distance = |found: &regex::Captures| found.get(1).map(|n| n.as_str().parse::<u64>().ok());
    let nearest = VARIABLE.captures_iter(report).min_by_key(distance)?;
    Some(nearest.get(2).or(nearest.get(3))?.as_str())
}

/// Leaves out the traces of thread creation and the shadow memory.
pub fn without_noise(output: &str) -> String {
    NOISE.replace_all(output, "").trim_end().to_owned()
}
