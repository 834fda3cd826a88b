//! Reads a board's UART as a test runner would.

use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use hil_tests::VirtualBoard;
use nix::libc::O_NOCTTY;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::{PATIENCE, QUIET, wait_until};

pub struct Console(pub File);

impl Console {
    /// Waits for a port that is absent or busy.
    pub fn open(board: &VirtualBoard) -> Self {
        let mut port = None;
        wait_until("the UART opens", || {
            port = File::options()
                .read(true)
                .write(true)
                .custom_flags(O_NOCTTY)
                .open(board.uart())
                .ok();
            port.is_some()
        });
        Self(port.unwrap())
    }

    pub fn connect(board: &VirtualBoard) -> Self {
        Self(OwnedFd::from(TcpStream::connect(board.uart_tcp_address()).unwrap()).into())
    }

    pub fn press(&mut self, key: u8) {
        self.0.write_all(&[key]).unwrap();
    }

    /// Everything up to and including `text`.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        let mut seen = Vec::new();
        while !seen.ends_with(text.as_bytes()) {
            let Some(byte) = self.next_byte(PATIENCE) else {
                panic!("no {text:?} in {:?}", String::from_utf8_lossy(&seen));
            };
            seen.push(byte);
        }
        String::from_utf8_lossy(&seen).into_owned()
    }

    #[track_caller]
    pub fn expect_hang_up(&mut self) {
        while self.next_byte(PATIENCE).is_some() {}
        assert!(
            self.events(Duration::ZERO).contains(PollFlags::POLLHUP),
            "the port is still up"
        );
    }

    pub fn read_exactly(&mut self, count: usize) -> Vec<u8> {
        (0..count)
            .map(|_| self.next_byte(PATIENCE).expect("more output"))
            .collect()
    }

    pub fn is_silent(&self) -> bool {
        self.events(QUIET).is_empty()
    }

    fn next_byte(&mut self, limit: Duration) -> Option<u8> {
        let mut byte = [0];
        (!self.events(limit).is_empty() && self.0.read_exact(&mut byte).is_ok()).then_some(byte[0])
    }

    fn events(&self, limit: Duration) -> PollFlags {
        let mut port = [PollFd::new(self.0.as_fd(), PollFlags::POLLIN)];
        poll(&mut port, PollTimeout::try_from(limit).unwrap()).unwrap();
        port[0].revents().unwrap()
    }
}
