//! Free-form arguments, which may hold secrets.
//!
//! The terminal shows them. Files that CI publishes and the lock directory do not. Whoever takes in
//! such text declares it here, and whoever writes such a file passes the runner's messages through
//! [`hide`]. That also covers a flasher that repeats an argument in its complaint.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use crate::record::{BenchUse, CaseResult, Failure, Record, Status};

const LEFT_OUT: &str = "<left out>";

/// This begins the note at the end of a stored command from which arguments were left out. A shell refuses a
/// line that ends in `>`, so the command cannot be pasted and run without them by mistake.
pub const LEFT_OUT_NOTE: &str = " <left out: ";

/// A shorter argument that stands alone in a message is more likely to be a word of that message.
const SHORTEST_SOUGHT: usize = 6;

struct Withheld {
    /// Whole command lines, and options with their values, which no text holds by chance.
    verbatim: Replacements,
    /// Arguments and values on their own, which are sought only in the runner's messages.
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

/// The program that a command line starts, without its directory. Of `KEY=VALUE`, only the key.
pub fn program_of(line: &str) -> &str {
    let mut words = line
        .trim_start()
        .split(|c: char| c.is_whitespace() || c == '=');
    let first = words.next().unwrap_or("").trim_matches(['\'', '"']);
    first.rsplit('/').next().unwrap_or(first)
}

/// A command line that we put together. Where it is quoted whole, only its program stays.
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

/// A command line that the user wrote.
pub fn command(line: &str) {
    quoted_command(line);
    let words = shlex::split(line).unwrap_or_default();
    arguments(words.get(1..).unwrap_or_default());
}

/// Arguments of a native program, which repeats an option that it does not know.
pub fn options_with_values(words: &[String]) {
    for word in words.iter().filter(|word| word.starts_with('-')) {
        if let Some((name, value)) = word.split_once('=')
            && !value.is_empty()
        {
            withheld().verbatim.add(word, format!("{name}={LEFT_OUT}"));
        }
    }
}

/// Arguments for a tool. The name of a long option stays, since a message may be about it.
pub fn arguments(words: &[String]) {
    options_with_values(words);
    for word in words {
        let value = match word.split_once('=') {
            Some((_, value)) if !value.is_empty() => value,
            _ if word.starts_with("--") => continue,
            _ => word,
        };
        // A placeholder such as {probe} is filled in before the program sees the argument.
        for part in value.split('{') {
            let part = part.split_once('}').map_or(part, |(_, rest)| rest);
            if part.len() >= SHORTEST_SOUGHT {
                withheld().words.add(part, LEFT_OUT.to_owned());
            }
        }
    }
}

/// The end of a stored command that says what it lacks, if it lacks anything.
pub fn left_out_note(command: &str) -> Option<&str> {
    command.rfind(LEFT_OUT_NOTE).map(|start| &command[start..])
}

pub fn hide(text: &str) -> String {
    let withheld = withheld();
    withheld.words.apply(&withheld.verbatim.apply(text))
}

/// For text that a single argument could match by chance: the firmware's output, or a board's id.
/// A board that is known only by its console command is named after that command.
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
