//! A client's byte stream, over a socket or a pseudo-terminal.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};

use nix::libc;

use super::WaitSet;

pub struct Connection {
    stream: File,
    pub received: Vec<u8>,
    pub unsent: Vec<u8>,
}

impl Connection {
    /// `stream` must be non-blocking.
    pub fn new(stream: impl Into<OwnedFd>) -> Self {
        Self {
            stream: File::from(stream.into()),
            received: Vec::new(),
            unsent: Vec::new(),
        }
    }

    /// Returns whether the client is still there.
    pub fn receive(&mut self) -> bool {
        let before = self.received.len();
        let open = read_available(&self.stream, &mut self.received);
        if self.received.len() > before {
            self.acknowledge_at_once();
        }
        open
    }

    pub fn send(&mut self) {
        write_available(&self.stream, &mut self.unsent);
    }

    pub fn wait_on<'fd>(&'fd self, set: &mut WaitSet<'fd>) {
        set.readable(&self.stream);
        if !self.unsent.is_empty() {
            set.writable(&self.stream);
        }
    }

    /// probe-rs leaves Nagle's algorithm on, so a delayed ACK would stall it for 40 ms.
    fn acknowledge_at_once(&self) {
        let on: libc::c_int = 1;
        // SAFETY: the pointer and length describe `on`. On a pty the call fails harmlessly.
        unsafe {
            libc::setsockopt(
                self.stream.as_raw_fd(),
                libc::IPPROTO_TCP,
                libc::TCP_QUICKACK,
                (&raw const on).cast(),
                size_of_val(&on) as libc::socklen_t,
            );
        }
    }
}

/// Appends what a non-blocking `source` holds. Returns whether more may come.
pub fn read_available(mut source: impl Read, buffer: &mut Vec<u8>) -> bool {
    // Bounded, so that an endless talker cannot starve the rest of the board.
    const MAX_READS: usize = 64;
    let mut chunk = [0; 4096];
    for _ in 0..MAX_READS {
        match source.read(&mut chunk) {
            Ok(0) => return false,
            Ok(count) => buffer.extend_from_slice(&chunk[..count]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return error.kind() == ErrorKind::WouldBlock,
        }
    }
    true
}

/// Moves as much of `buffer` as fits into a non-blocking `sink`. A closed sink shows on reading.
pub fn write_available(mut sink: impl Write, buffer: &mut Vec<u8>) {
    while !buffer.is_empty() {
        match sink.write(buffer) {
            Ok(count @ 1..) => drop(buffer.drain(..count)),
            _ => break,
        }
    }
}
