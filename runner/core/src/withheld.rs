//! Keeps free-form arguments, which may hold secrets, out of stored files.
//!
//! The terminal shows them, but result files and the lock directory must not. Code that receives
//! such text registers it here. Code that writes such a file passes the runner's messages through
//! [`hide`], which also covers a flasher that repeats an argument in an error.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use crate::record::{BenchUse, CaseResult, Failure, Record, Status};

const LEFT_OUT: &str = "<left out>";

/// Begins the note on a stored command that lacks some arguments. The note ends in `>`, which is a
/// shell syntax error, so nobody runs the incomplete command by mistake.
pub const LEFT_OUT_NOTE: &str = " <left out: ";

/// Shorter arguments are not hidden on their own, because they would match ordinary words.
const SHORTEST_SOUGHT: usize = 6;

struct Withheld {
    /// Whole command lines and `option=value` pairs.
    /// These cannot match by chance, so they are hidden everywhere.
    verbatim: Replacements,
    /// Single arguments and values. These are hidden only in the runner's own messages.
    words: Replacements,
}

/// Each text and its replacement, the longest text first.
struct Replacements(BTreeMap<(Reverse<usize>, String), String>);

impl Replacements {
    fn add(&mut self, text: &str, replacement: String) {
        self.0
            .insert((Reverse(text.len()), text.to_owned()), replacement);
    }

    fn apply(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for ((_, withheld), replacement) in &self.0 {
            text = text.replace(withheld, replacement);
        }
        text
    }
}

fn withheld() -> MutexGuard<'static, Withheld> {
    static ALL: Mutex<Withheld> = Mutex::new(Withheld {
        verbatim: Replacements(BTreeMap::new()),
        words: Replacements(BTreeMap::new()),
    });
    ALL.lock().expect("nothing panics with the lists locked")
}

/// The program that a command line starts, without its directory. For `KEY=VALUE`, returns the key.
pub fn program_of(line: &str) -> &str {
    let mut words = line
        .trim_start()
        .split(|c: char| c.is_whitespace() || c == '=');
    let first = words.next().unwrap_or("").trim_matches(['\'', '"']);
    first.rsplit('/').next().unwrap_or(first)
}

/// Registers a command line that the runner built. Files will show only its program.
pub fn quoted_command(line: &str) {
    if line
        .trim()
        .contains(|c: char| c.is_whitespace() || c == '=')
    {
        withheld()
            .verbatim
            .add(line, format!("{} {LEFT_OUT}", program_of(line)));
    }
}

/// Registers a command line that the user wrote, and each of its arguments.
pub fn command(line: &str) {
    quoted_command(line);
    let words = shlex::split(line).unwrap_or_default();
    arguments(words.get(1..).unwrap_or_default());
}

/// Registers each `-name=value`, since a native program prints an option that it does not know.
pub fn options_with_values(words: &[String]) {
    for word in words.iter().filter(|word| word.starts_with('-')) {
        if let Some((name, value)) = word.split_once('=')
            && !value.is_empty()
        {
            withheld().verbatim.add(word, format!("{name}={LEFT_OUT}"));
        }
    }
}

/// Registers a tool's arguments. Long options keep their names, since a message may be about one.
pub fn arguments(words: &[String]) {
    options_with_values(words);
    for word in words {
        let value = match word.split_once('=') {
            Some((_, value)) if !value.is_empty() => value,
            _ if word.starts_with("--") => continue,
            _ => word,
        };
        // Placeholders such as {probe} will be replaced, so register the text around them.
        for part in value.split('{') {
            let part = part.split_once('}').map_or(part, |(_, rest)| rest);
            if part.len() >= SHORTEST_SOUGHT {
                withheld().words.add(part, LEFT_OUT.to_owned());
            }
        }
    }
}

/// Returns the note at the end of a stored command that lists the arguments left
/// out, if it has one.
pub fn left_out_note(command: &str) -> Option<&str> {
    command.rfind(LEFT_OUT_NOTE).map(|start| &command[start..])
}

pub fn hide(text: &str) -> String {
    let withheld = withheld();
    withheld.words.apply(&withheld.verbatim.apply(text))
}

/// Hides only whole commands and `option=value` pairs. Use it where a single argument could match
/// by chance, as in the firmware's output or a board's id.
pub fn hide_verbatim(text: &str) -> String {
    withheld().verbatim.apply(text)
}

pub fn hide_in_failure(failure: &mut Failure) {
    let hide = if failure.is_the_firmwares() {
        hide_verbatim
    } else {
        hide
    };
    failure.message = hide(&failure.message);
    failure.detail = hide(&failure.detail);
}

pub fn hide_in_record(record: &mut Record) {
    if withheld().verbatim.0.is_empty() && withheld().words.0.is_empty() {
        return;
    }
    for test in &mut record.tests {
        hide_in_attempt(test.board_id.iter_mut(), &mut test.bench, &mut test.cases);
        for attempt in &mut test.attempts {
            hide_in_attempt(
                attempt.board_ids.iter_mut(),
                &mut attempt.bench,
                &mut attempt.cases,
            );
        }
    }
}

fn hide_in_attempt<'a>(
    board_ids: impl Iterator<Item = &'a mut String>,
    bench: &mut Option<BenchUse>,
    cases: &mut [CaseResult],
) {
    let hide_in_id = |id: &mut String| *id = hide_verbatim(id);
    board_ids.for_each(hide_in_id);
    for fault in bench.iter_mut().flat_map(|bench| &mut bench.faults) {
        hide_in_id(&mut fault.board_id);
        fault.message = hide(&fault.message);
    }
    for case in cases {
        case.output = hide_verbatim(&case.output);
        match &mut case.status {
            Status::Failed(failure) => hide_in_failure(failure),
            Status::NotRun { reason } => *reason = hide(reason),
            _ => {}
        }
        for earlier in &mut case.earlier_failures {
            hide_in_failure(&mut earlier.failure);
            earlier.output = hide_verbatim(&earlier.output);
            earlier.board_id.iter_mut().for_each(hide_in_id);
        }
    }
}
