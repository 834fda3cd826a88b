//! The page's contents, compressed in packs that a browser opens only when it needs them.

use std::collections::HashMap;
use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use sha2::{Digest, Sha256};

/// Logs that are alike compress well together, and a pack of this size opens in a millisecond.
const PACK_BYTES: usize = 256 << 10;

/// The pack's number, and the start and length within it.
pub type Slice = [usize; 3];

#[derive(Default)]
pub struct Packs {
    sealed: Vec<Vec<u8>>,
    open: Vec<u8>,
    known: HashMap<[u8; 32], Slice>,
    compressed_bytes: usize,
}

impl Packs {
    /// Equal contents are stored once.
    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Slice> {
        let next = [self.sealed.len(), self.open.len(), bytes.len()];
        let slice = *self
            .known
            .entry(Sha256::digest(bytes).into())
            .or_insert(next);
        if slice == next {
            self.open.extend_from_slice(bytes);
        }
        if self.open.len() >= PACK_BYTES {
            self.seal()?;
        }
        Ok(slice)
    }

    /// Leaves out the pack that is still open.
    pub fn compressed_bytes(&self) -> usize {
        self.compressed_bytes
    }

    fn seal(&mut self) -> io::Result<()> {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(3));
        encoder.write_all(&self.open)?;
        let pack = encoder.finish()?;
        self.compressed_bytes += pack.len();
        self.sealed.push(pack);
        self.open.clear();
        Ok(())
    }

    pub fn write(mut self, to: &mut impl Write) -> io::Result<()> {
        self.seal()?;
        for (number, pack) in self.sealed.iter().enumerate() {
            let pack = BASE64_STANDARD.encode(pack);
            writeln!(
                to,
                r#"<script type="text/plain" id="pack-{number}">{pack}</script>"#
            )?;
        }
        Ok(())
    }
}
