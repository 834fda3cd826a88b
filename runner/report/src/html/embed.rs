//! Chooses the files that go into the page, and how much of each.

use std::collections::HashMap;
use std::io;

use super::packs::{Packs, Slice};
use crate::model::Report;
use crate::outcome::Outcome;
use crate::source::Source;

const FAILURE_FILE_BYTES: u64 = 512 << 10;
const PASS_FILE_BYTES: u64 = 64 << 10;
/// The page's budget in compressed bytes. A report with fewer results than the minimum gets that many
/// shares.
const BYTES_FOR_A_RESULT: usize = 1900;
const MIN_RESULTS: usize = 1500;

pub struct Embedded {
    pub slice: Slice,
    pub is_text: bool,
    pub is_shortened: bool,
}

/// A file is missing from this map if the page had no room for it.
pub type Embeddings<'a> = HashMap<&'a Source, Result<Embedded, String>>;

/// Failures come before passes and consoles before other files, and the targets take turns.
pub fn embed<'a>(report: &'a Report, packs: &mut Packs) -> io::Result<Embeddings<'a>> {
    let mut queue = Vec::new();
    for target in report.targets() {
        let mut turns = [0, 0];
        for attempt in &target.attempts {
            let has_passed = attempt.outcome() > Outcome::Flaky;
            let turn = &mut turns[usize::from(has_passed)];
            *turn += 1;
            for (at, file) in attempt.files.iter().enumerate() {
                let rank = (has_passed, attempt.console != Some(at), *turn);
                queue.extend(file.source.iter().map(|source| (rank, source)));
            }
        }
    }
    queue.sort_by_key(|(rank, _)| *rank);
    let room = report.attempts().count().max(MIN_RESULTS) * BYTES_FOR_A_RESULT;
    let mut embeddings = Embeddings::new();
    for ((has_passed, ..), source) in queue {
        if packs.compressed_bytes() >= room {
            break;
        } else if embeddings.contains_key(source) {
            continue;
        }
        let limit = match has_passed {
            true => PASS_FILE_BYTES,
            false => FAILURE_FILE_BYTES,
        };
        let embedded = match excerpt(source, limit) {
            Ok(bytes) if source.size > limit && !is_text(&bytes) => {
                Err("it is too large for the page".to_owned())
            }
            Ok(bytes) => Ok(Embedded {
                slice: packs.add(&bytes)?,
                is_text: is_text(&bytes),
                is_shortened: source.size > limit,
            }),
            Err(why) => Err(why.to_string()),
        };
        embeddings.insert(source, embedded);
    }
    Ok(embeddings)
}

/// A console still counts as text if the serial line has added a few stray bytes.
fn is_text(bytes: &[u8]) -> bool {
    let is_odd = |byte: &&u8| **byte < 0x20 && !b"\t\n\r\x1b".contains(byte);
    bytes.iter().filter(is_odd).count() * 20 <= bytes.len()
}

/// Keeps both ends of a long file. It keeps more of the end, because that is where a test fails.
fn excerpt(source: &Source, limit: u64) -> io::Result<Vec<u8>> {
    if source.size <= limit {
        return source.head(limit);
    }
    let (head, tail) = (limit / 4, limit - limit / 4);
    let mut bytes = source.head(head)?;
    let left_out = source.size - limit;
    bytes.extend(format!("\n[ztest-runner: {left_out} bytes are left out here]\n").bytes());
    source.copy(source.size - tail, tail, &mut bytes)?;
    Ok(bytes)
}
