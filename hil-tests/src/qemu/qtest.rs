//! Bus accesses through QEMU's qtest protocol.
//!
//! Unlike the gdbstub's, they reach device registers and work while the guest runs.

use std::io::{self, BufRead, BufReader, Write};
use std::ops::Range;
use std::os::unix::net::UnixStream;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::unexpected_reply;

/// Memory contents, left in QEMU's encoding because they are saved often and seldom restored.
pub struct Snapshot {
    range: Range<u32>,
    base64: String,
}

pub struct Qtest(BufReader<UnixStream>);

impl Qtest {
    pub fn new(socket: UnixStream) -> Self {
        Self(BufReader::with_capacity(64 * 1024, socket))
    }

    pub fn read(&mut self, range: Range<u32>) -> io::Result<Vec<u8>> {
        let Snapshot { base64, .. } = self.save(range)?;
        BASE64_STANDARD
            .decode(&base64)
            .map_err(|_| unexpected_reply(&base64))
    }

    pub fn write(&mut self, address: u32, data: &[u8]) -> io::Result<()> {
        self.write_base64(address, data.len(), &BASE64_STANDARD.encode(data))
    }

    pub fn read_word(&mut self, address: u32) -> io::Result<u32> {
        let reply = self.ask(format!("readl {address:#x}\n"))?;
        u32::from_str_radix(reply.trim_start_matches("0x"), 16)
            .map_err(|_| unexpected_reply(&reply))
    }

    pub fn write_word(&mut self, address: u32, value: u32) -> io::Result<()> {
        self.write(address, &value.to_le_bytes())
    }

    pub fn save(&mut self, range: Range<u32>) -> io::Result<Snapshot> {
        let base64 = self.ask(format!("b64read {:#x} {}\n", range.start, range.len()))?;
        Ok(Snapshot { range, base64 })
    }

    pub fn restore(&mut self, Snapshot { range, base64 }: &Snapshot) -> io::Result<()> {
        self.write_base64(range.start, range.len(), base64)
    }

    fn write_base64(&mut self, address: u32, length: usize, base64: &str) -> io::Result<()> {
        self.ask(format!("b64write {address:#x} {length} {base64}\n"))
            .map(drop)
    }

    fn ask(&mut self, line: String) -> io::Result<String> {
        self.0.get_mut().write_all(line.as_bytes())?;
        let mut reply = String::new();
        self.0.read_line(&mut reply)?;
        match reply.strip_prefix("OK") {
            Some(result) if result.ends_with('\n') => Ok(result.trim().to_owned()),
            _ => Err(unexpected_reply(&reply)),
        }
    }
}
