//! What a board printed before the judge began to listen, and where in it the test's boot begins.

use memchr::memmem;

use crate::catalog::Catalog;

const BANNER: &[u8] = b"*** Booting ";
const MAX_BYTES: usize = 8 << 20;

pub struct EarlyOutput {
    bytes: Vec<u8>,
    /// What a run begins with when it has no banner.
    first_lines: Vec<String>,
    /// Nothing is handed on until a beginning has been seen.
    needs_beginning: bool,
}

impl EarlyOutput {
    pub fn new(cases: Option<&Catalog>) -> Self {
        let first_lines = match cases.and_then(|cases| cases.suites().next()) {
            Some(suite) => ["\r", "\n"].map(|end| format!("Running TESTSUITE {suite}{end}")),
            None => ["Running TESTSUITE ", "Running test suite "].map(str::to_owned),
        };
        Self {
            bytes: Vec::new(),
            first_lines: first_lines.into(),
            needs_beginning: false,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if self.bytes.len() > MAX_BYTES {
            // What is left has lost its beginning, unless the board boots again.
            self.bytes.drain(..MAX_BYTES / 2);
            self.needs_beginning = true;
        }
        self.bytes.extend_from_slice(bytes);
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.needs_beginning = false;
    }

    fn last_beginning(&self) -> Option<usize> {
        let first_suite = || {
            self.first_lines
                .iter()
                .filter_map(|line| memmem::rfind(&self.bytes, line.as_bytes()))
                .max()
        };
        memmem::rfind(&self.bytes, BANNER).or_else(first_suite)
    }

    pub fn has_beginning(&self) -> bool {
        self.last_beginning().is_some()
    }

    /// The flasher started the image itself, so only its last boot counts, and never a tail.
    pub fn keep_last_boot(&mut self) {
        self.needs_beginning = true;
    }

    pub fn is_awaiting_beginning(&self) -> bool {
        self.needs_beginning
    }

    /// What the judge may have now.
    pub fn take(&mut self) -> Vec<u8> {
        if self.needs_beginning {
            let Some(beginning) = self.last_beginning() else {
                return Vec::new();
            };
            self.bytes.drain(..beginning);
            self.needs_beginning = false;
        }
        std::mem::take(&mut self.bytes)
    }

    pub fn withheld(&self) -> &[u8] {
        &self.bytes
    }
}
