//! Keeps the beginning and the end of some output, in bounded memory.

use crate::text::printable;

const HEAD: usize = 8 * 1024;
const TAIL: usize = 24 * 1024;

#[derive(Clone, Default)]
pub struct Transcript {
    head: Vec<u8>,
    tail: Vec<u8>,
    total: u64,
}

impl Transcript {
    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend_from_slice(head);
        if tail.len() >= TAIL {
            self.tail.clear();
        } else if self.tail.len() > 2 * TAIL {
            self.tail.drain(..self.tail.len() - TAIL);
        }
        self.tail.extend_from_slice(last(tail, TAIL));
    }

    pub fn append(&mut self, other: &Self) {
        self.push(&other.kept());
    }

    /// How many bytes have been pushed, kept or not.
    pub fn len(&self) -> u64 {
        self.total
    }

    /// The output from `offset` on, or its last `limit` bytes.
    pub fn since(&self, offset: u64, limit: usize) -> Vec<u8> {
        let count = usize::try_from(self.total - offset).map_or(limit, |count| count.min(limit));
        last(&self.kept(), count).to_vec()
    }

    pub fn weight(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    pub fn text(&self) -> String {
        let kept = self.kept();
        printable(kept.trim_ascii_end())
            .trim_start_matches('\n')
            .to_owned()
    }

    fn kept(&self) -> Vec<u8> {
        let tail = last(&self.tail, TAIL);
        let gap = match self.total - (self.head.len() + tail.len()) as u64 {
            0 => String::new(),
            missing => format!("\n[... {missing} bytes left out ...]\n"),
        };
        [&self.head, gap.as_bytes(), tail].concat()
    }
}

fn last(bytes: &[u8], count: usize) -> &[u8] {
    &bytes[bytes.len().saturating_sub(count)..]
}
