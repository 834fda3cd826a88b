//! Resets, through QEMU's machine protocol.
//!
//! QEMU is set to pause where the guest asks for a reset, and the bench then carries it out.
//! That way the vector catch and the UART learn of it before the firmware boots again.

use std::io::{self, BufRead, BufReader, Write};
use std::mem;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use super::unexpected_reply;

pub struct Qmp {
    socket: BufReader<UnixStream>,
    reset_requested: bool,
    reset_done: bool,
}

impl Qmp {
    pub fn new(socket: UnixStream) -> io::Result<Self> {
        let mut qmp = Self {
            socket: BufReader::new(socket),
            reset_requested: false,
            reset_done: false,
        };
        let _greeting = qmp.next_message()?;
        qmp.execute("qmp_capabilities", json!({}))?;
        Ok(qmp)
    }

    /// Whether the guest, now stopped, has asked for a reset since the last call.
    pub fn take_reset_request(&mut self) -> io::Result<bool> {
        // Any command will do: earlier events arrive ahead of its reply.
        self.execute("query-status", json!({}))?;
        Ok(mem::take(&mut self.reset_requested))
    }

    /// Resets a stopped machine, which stays stopped.
    pub fn reset(&mut self) -> io::Result<()> {
        self.execute("set-action", json!({ "reboot": "reset" }))?;
        self.reset_done = false;
        self.execute("system_reset", json!({}))?;
        while !self.reset_done {
            self.next_message()?;
        }
        self.execute("set-action", json!({ "reboot": "shutdown" }))
    }

    fn execute(&mut self, command: &str, arguments: Value) -> io::Result<()> {
        let request = json!({ "execute": command, "arguments": arguments });
        self.socket
            .get_mut()
            .write_all(format!("{request}\n").as_bytes())?;
        while self.next_message()?.get("return").is_none() {}
        Ok(())
    }

    fn next_message(&mut self) -> io::Result<Value> {
        let mut line = String::new();
        self.socket.read_line(&mut line)?;
        let message = serde_json::from_str::<Value>(&line)
            .ok()
            .filter(|message| message.get("error").is_none())
            .ok_or_else(|| unexpected_reply(&line))?;
        match message["event"].as_str() {
            Some("SHUTDOWN") => self.reset_requested = true,
            Some("RESET") => self.reset_done = true,
            _ => {}
        }
        Ok(message)
    }
}
