//! Reads the gcov dump that firmware prints after its verdict. However the bytes are chunked, the
//! same files come out.

use std::path::{Component, Path, PathBuf};

use memchr::{memchr, memmem};

const START: &[u8] = b"GCOV_COVERAGE_DUMP_START";
const END: &[u8] = b"GCOV_COVERAGE_DUMP_END";
/// Each file is one line.
const MAX_LINE: usize = 16 << 20;
const MAX_PATH: usize = 4096;

#[derive(Debug, PartialEq)]
pub enum Item {
    /// A file's path and data.
    /// The firmware's path is made relative, so it cannot escape a directory.
    File(PathBuf, Vec<u8>),
    Problem(String),
}

#[derive(Default)]
pub struct Dump {
    pub is_open: bool,
    /// The current line.
    /// Outside a dump, the end of the last chunk, where the start marker may begin.
    line: Vec<u8>,
}

impl Dump {
    pub fn feed(&mut self, mut bytes: &[u8], mut each: impl FnMut(Item)) {
        while !bytes.is_empty() {
            bytes = match self.is_open {
                true => self.read_line(bytes, &mut each),
                false => self.seek_start(bytes),
            };
        }
    }

    /// Returns what follows the marker.
    fn seek_start<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let (kept, overlap) = (self.line.len(), bytes.len().min(START.len() - 1));
        self.line.extend_from_slice(&bytes[..overlap]);
        let end = memmem::find(&self.line, START).map(|at| at + START.len() - kept);
        if let Some(end) = end.or_else(|| Some(memmem::find(bytes, START)? + START.len())) {
            (self.line, self.is_open) = (Vec::new(), true);
            return &bytes[end..];
        }
        self.line.truncate(kept);
        self.line.extend_from_slice(&bytes[bytes.len() - overlap..]);
        self.line
            .drain(..self.line.len().saturating_sub(START.len() - 1));
        &[]
    }

    /// Returns what follows the line.
    fn read_line<'a>(&mut self, bytes: &'a [u8], each: &mut impl FnMut(Item)) -> &'a [u8] {
        let end = memchr(b'\n', bytes);
        let room = MAX_LINE + 1 - self.line.len();
        self.line
            .extend_from_slice(&bytes[..end.unwrap_or(bytes.len()).min(room)]);
        let Some(end) = end else { return &[] };
        let line = std::mem::take(&mut self.line);
        if line.len() > MAX_LINE {
            each(Item::Problem("a line is longer than 16 MiB".to_owned()));
        } else {
            self.is_open = !line.trim_ascii_end().ends_with(END);
            parse(&String::from_utf8_lossy(line.trim_ascii()), each);
        }
        &bytes[end + 1..]
    }
}

/// Parses a line of the form `*PATH<HEX`. It may end in an error message from the firmware.
fn parse(line: &str, each: &mut impl FnMut(Item)) {
    let file = line.split_once('*');
    let Some((path, data)) = file.and_then(|(_, file)| file.split_once('<')) else {
        return;
    };
    let complaint = ["No Mem", "Write Error"]
        .iter()
        .find_map(|words| data.find(words));
    let (data, complaint) = data.split_at(complaint.unwrap_or(data.len()));
    each(match inside(path).zip(decode(data)) {
        Some((path, data)) => Item::File(path, data),
        None => Item::Problem(format!("{path:.200}: its line is damaged")),
    });
    if !complaint.is_empty() {
        each(Item::Problem(format!(
            "the firmware says: {complaint:.200}"
        )));
    }
}

fn inside(path: &str) -> Option<PathBuf> {
    let parts = Path::new(path).components();
    let mut inside = PathBuf::from_iter(parts.filter(|part| matches!(part, Component::Normal(_))));
    // A name such as `..a` would become `..` when its extension is replaced.
    let is_odd = inside.file_name()?.as_encoded_bytes().starts_with(b"..");
    (path.len() <= MAX_PATH && !is_odd && inside.set_extension("gcda")).then_some(inside)
}

/// Zephyr 3 puts a space before each byte.
fn decode(text: &str) -> Option<Vec<u8>> {
    let digits = text
        .chars()
        .filter(|c| *c != ' ')
        .map(|c| Some(c.to_digit(16)? as u8))
        .collect::<Option<Vec<_>>>()?;
    let (pairs, odd) = digits.as_chunks();
    let bytes = pairs.iter().map(|[high, low]| high << 4 | low);
    odd.is_empty().then(|| bytes.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_could_turn_into_a_directory_is_no_file() {
        for name in ["/..a", "/b/..gcda", "/", ""] {
            let mut items = Vec::new();
            parse(&format!("*{name}<00"), &mut |item| items.push(item));
            assert_eq!(
                items,
                [Item::Problem(format!("{name}: its line is damaged"))]
            );
        }
    }

    #[test]
    fn an_overlong_line_is_no_file() {
        let (mut dump, mut items) = (Dump::default(), Vec::new());
        let digits = vec![b'0'; MAX_LINE];
        for chunk in [START, b"\n*/a.gcda<0", &digits, b"0\n*/b.gcda<01\n"] {
            dump.feed(chunk, |item| items.push(item));
        }
        let problem = Item::Problem("a line is longer than 16 MiB".to_owned());
        assert_eq!(items, [problem, Item::File("b.gcda".into(), vec![1])]);
    }
}
