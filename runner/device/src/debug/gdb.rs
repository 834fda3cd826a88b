//! A client for QEMU's gdbstub.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use super::{Abi, Debugger};

pub struct Gdb {
    socket: BufReader<UnixStream>,
    abi: Abi,
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn refused(request: &str, reply: &str) -> io::Error {
    io::Error::other(format!("QEMU answered `{request}` with `{reply}`"))
}

impl Gdb {
    /// Connecting stops the guest.
    pub fn connect(socket: UnixStream, abi: Abi) -> io::Result<Self> {
        let mut gdb = Self {
            socket: BufReader::new(socket),
            abi,
        };
        // QEMU allows access to single registers only after this request.
        // A running guest first sends a stop reply.
        gdb.send("qXfer:features:read:target.xml:0,ffb")?;
        while !gdb.receive()?.starts_with(['l', 'm']) {}
        Ok(gdb)
    }

    fn send(&mut self, request: &str) -> io::Result<()> {
        let sum = request.bytes().fold(0, u8::wrapping_add);
        self.socket
            .get_mut()
            .write_all(format!("${request}#{sum:02x}").as_bytes())
    }

    /// Sends no acknowledgement.
    /// QEMU does not wait for one, and any byte would stop a running guest.
    fn receive(&mut self) -> io::Result<String> {
        let mut packet = Vec::new();
        self.socket.skip_until(b'$')?;
        self.socket.read_until(b'#', &mut packet)?;
        self.socket.read_exact(&mut [0; 2])?;
        packet.pop();
        Ok(String::from_utf8_lossy(&packet).into_owned())
    }

    fn order(&mut self, request: &str) -> io::Result<()> {
        self.send(request)?;
        let reply = self.receive()?;
        if reply == "OK" {
            Ok(())
        } else {
            Err(refused(request, &reply))
        }
    }

    fn fetch(&mut self, request: &str, bytes: &mut [u8]) -> io::Result<()> {
        self.send(request)?;
        let reply = self.receive()?;
        for (index, byte) in bytes.iter_mut().enumerate() {
            let digits = reply
                .get(2 * index..2 * index + 2)
                .filter(|_| !reply.starts_with('E') || reply.len() > 3);
            *byte = digits
                .and_then(|digits| u8::from_str_radix(digits, 16).ok())
                .ok_or_else(|| refused(request, &reply))?;
        }
        Ok(())
    }

    pub fn set_breakpoint(&mut self, address: u64) -> io::Result<()> {
        self.order(&format!("Z1,{address:x},2"))
    }

    /// Returns once the guest has stopped again, with the core that stopped as the current one.
    pub fn run(&mut self) -> io::Result<()> {
        self.send("c")?;
        self.receive().map(drop)
    }
}

impl Debugger for Gdb {
    fn register(&mut self, number: u16) -> io::Result<u64> {
        let (mut bytes, word) = ([0; 8], self.abi.word);
        self.fetch(&format!("p{number:x}"), &mut bytes[..word])?;
        Ok(u64::from_le_bytes(bytes))
    }

    fn set_register(&mut self, number: u16, value: u64) -> io::Result<()> {
        self.order(&format!(
            "P{number:x}={}",
            hex(&value.to_le_bytes()[..self.abi.word])
        ))
    }

    fn read(&mut self, address: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.fetch(&format!("m{address:x},{:x}", bytes.len()), bytes)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> io::Result<()> {
        self.order(&format!("M{address:x},{:x}:{}", bytes.len(), hex(bytes)))
    }
}
