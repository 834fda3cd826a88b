//! Splits console bytes into plain text, and lines that may hold a marker.

use memchr::{memchr2, memrchr2};

use super::marker;

/// A marker is sought in this many bytes at the end of a line.
const LINE_LIMIT: usize = 16 * 1024;

#[derive(Clone, Copy)]
pub enum Piece<'a> {
    /// Any run of bytes, line ends included.
    Text(&'a [u8]),
    /// A whole line without its end.
    Candidate(&'a [u8]),
}

/// CR and LF both end a line. However the bytes are chunked, the same candidates come out.
#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
}

impl Lines {
    pub fn feed(&mut self, mut chunk: &[u8], mut each: impl FnMut(Piece)) {
        if !self.unfinished.is_empty()
            && let Some(end) = memchr2(b'\n', b'\r', chunk)
        {
            self.unfinished.extend_from_slice(&chunk[..=end]);
            split_whole_lines(&self.unfinished, &mut each);
            self.unfinished.clear();
            chunk = &chunk[end + 1..];
        }
        let whole = memrchr2(b'\n', b'\r', chunk).map_or(0, |end| end + 1);
        split_whole_lines(&chunk[..whole], &mut each);
        self.unfinished.extend_from_slice(&chunk[whole..]);
        if self.unfinished.len() > 2 * LINE_LIMIT {
            let excess = self.unfinished.len() - LINE_LIMIT;
            each(Piece::Text(&self.unfinished[..excess]));
            self.unfinished.drain(..excess);
        }
    }

    /// The line that has begun and not yet ended.
    pub fn unfinished(&self) -> &[u8] {
        &self.unfinished
    }

    /// Hands over the last line, if it never ended.
    pub fn finish(self, mut each: impl FnMut(Piece)) {
        emit_line(&self.unfinished, &mut each);
    }
}

fn split_whole_lines(mut rest: &[u8], each: &mut impl FnMut(Piece)) {
    while let Some(hit) = marker::find_keyword(rest) {
        let start = memrchr2(b'\n', b'\r', &rest[..hit]).map_or(0, |end| end + 1);
        let end = hit + memchr2(b'\n', b'\r', &rest[hit..]).expect("only whole lines come here");
        each(Piece::Text(&rest[..start]));
        emit_line(&rest[start..end], each);
        rest = &rest[end..];
    }
    each(Piece::Text(rest));
}

fn emit_line(line: &[u8], each: &mut impl FnMut(Piece)) {
    let (head, tail) = line.split_at(line.len().saturating_sub(LINE_LIMIT));
    each(Piece::Text(head));
    each(if marker::find_keyword(tail).is_some() {
        Piece::Candidate(tail)
    } else {
        Piece::Text(tail)
    });
}
