//! Run control and core registers, through QEMU's gdbstub.
//!
//! Any byte stops a running guest, so only `interrupt` and `poll_stop` may follow `resume`.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use nix::errno::Errno;
use nix::sys::socket::{MsgFlags, recv};

use super::unexpected_reply;

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Breakpoint,
    Other,
}

pub struct Gdb {
    socket: UnixStream,
    received: Vec<u8>,
}

impl Gdb {
    pub const SP: u32 = 13;
    pub const PC: u32 = 15;
    pub const XPSR: u32 = 25;

    pub fn new(socket: UnixStream) -> io::Result<Self> {
        let mut gdb = Self {
            socket,
            received: Vec::new(),
        };
        // QEMU refuses single-register access until the target description has been read.
        gdb.ask("qXfer:features:read:target.xml:0,ffb")?;
        Ok(gdb)
    }

    pub fn register(&mut self, number: u32) -> io::Result<u32> {
        let reply = self.ask(&format!("p{number:x}"))?;
        let value = u32::from_str_radix(&reply, 16).map_err(|_| unexpected_reply(&reply))?;
        Ok(value.swap_bytes())
    }

    pub fn set_register(&mut self, number: u32, value: u32) -> io::Result<()> {
        self.order(&format!("P{number:x}={:08x}", value.swap_bytes()))
    }

    pub fn insert_breakpoint(&mut self, address: u32) -> io::Result<()> {
        self.order(&format!("Z1,{address:x},2"))
    }

    pub fn remove_breakpoint(&mut self, address: u32) -> io::Result<()> {
        self.order(&format!("z1,{address:x},2"))
    }

    /// Whether the core was stopped while it waited for an interrupt.
    pub fn is_asleep(&mut self) -> io::Result<bool> {
        const HALTED_IN_HEX: &str = "68616c746564";
        Ok(self.ask("qThreadExtraInfo,1")?.contains(HALTED_IN_HEX))
    }

    pub fn step(&mut self) -> io::Result<()> {
        self.ask("s").map(drop)
    }

    pub fn resume(&mut self) -> io::Result<()> {
        self.send("c")
    }

    pub fn interrupt(&mut self) -> io::Result<Stop> {
        self.socket.write_all(b"\x03")?;
        self.next_packet().map(|reply| stop_reason(&reply))
    }

    /// Does not block. Fails if QEMU has gone.
    pub fn poll_stop(&mut self) -> io::Result<Option<Stop>> {
        let mut chunk = [0; 256];
        match recv(self.socket.as_raw_fd(), &mut chunk, MsgFlags::MSG_DONTWAIT) {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok(count) => self.received.extend_from_slice(&chunk[..count]),
            Err(Errno::EAGAIN | Errno::EINTR) => {}
            Err(errno) => return Err(errno.into()),
        }
        Ok(self.take_packet().map(|reply| stop_reason(&reply)))
    }

    fn order(&mut self, command: &str) -> io::Result<()> {
        match self.ask(command)?.as_str() {
            "OK" => Ok(()),
            reply => Err(unexpected_reply(reply)),
        }
    }

    fn ask(&mut self, command: &str) -> io::Result<String> {
        self.send(command)?;
        self.next_packet()
    }

    fn send(&mut self, command: &str) -> io::Result<()> {
        let checksum = command.bytes().fold(0, u8::wrapping_add);
        self.socket
            .write_all(format!("${command}#{checksum:02x}").as_bytes())
    }

    fn next_packet(&mut self) -> io::Result<String> {
        let mut chunk = [0; 1024];
        loop {
            if let Some(packet) = self.take_packet() {
                return Ok(packet);
            }
            match self.socket.read(&mut chunk) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(count) => self.received.extend_from_slice(&chunk[..count]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Packets go unacknowledged: QEMU does not wait for the `+`.
    fn take_packet(&mut self) -> Option<String> {
        let start = self.received.iter().position(|&byte| byte == b'$')? + 1;
        let end = start
            + self.received[start..]
                .iter()
                .position(|&byte| byte == b'#')?;
        let checksum_end = end + 3;
        if self.received.len() < checksum_end {
            return None;
        }
        let packet = String::from_utf8_lossy(&self.received[start..end]).into_owned();
        self.received.drain(..checksum_end);
        Some(packet)
    }
}

impl AsFd for Gdb {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

fn stop_reason(reply: &str) -> Stop {
    if reply.starts_with("T05") {
        Stop::Breakpoint
    } else {
        Stop::Other
    }
}
