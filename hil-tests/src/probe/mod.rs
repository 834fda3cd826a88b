//! A debug probe that speaks three protocols, and its clients.

mod bus_pirate;
mod dap;
mod glasgow;
mod pty_listener;
mod pyocd;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use bus_pirate::BusPirate;
use glasgow::Glasgow;
use pty_listener::PtyListener;
use pyocd::PyocdRemote;

use crate::Result;
use crate::chip::Chip;
use crate::host::{Connection, TcpPort, WaitSet};

/// One client's session. It has its own debug port, so a sticky error ends with the client.
trait Protocol {
    /// Carries out the complete commands at the start of `input`, and removes them.
    fn serve(
        &mut self,
        chip: &mut Chip,
        input: &mut Vec<u8>,
        output: &mut Vec<u8>,
    ) -> Result<(), Malformed>;
}

/// The client does not speak the protocol, and is disconnected.
struct Malformed;

struct Client {
    connection: Connection,
    protocol: Box<dyn Protocol>,
}

pub struct Probe {
    glasgow: TcpPort,
    pyocd: TcpPort,
    bus_pirate: PtyListener,
    /// Oldest first.
    clients: Vec<Client>,
    peak_clients: usize,
    hung: bool,
}

impl Probe {
    pub fn plug_in(bus_pirate_link: PathBuf) -> Result<Self> {
        Ok(Self {
            glasgow: TcpPort::listen()?,
            pyocd: TcpPort::listen()?,
            bus_pirate: PtyListener::listen(bus_pirate_link)?,
            clients: Vec::new(),
            peak_clients: 0,
            hung: false,
        })
    }

    pub fn glasgow_address(&self) -> SocketAddr {
        self.glasgow.address()
    }

    pub fn pyocd_address(&self) -> SocketAddr {
        self.pyocd.address()
    }

    pub fn bus_pirate_path(&self) -> &Path {
        self.bus_pirate.path()
    }

    pub fn client_count(&self) -> usize {
        self.clients.len()
    }

    pub fn peak_client_count(&self) -> usize {
        self.peak_clients.max(self.clients.len())
    }

    pub fn hang(&mut self) {
        self.hung = true;
    }

    pub fn restore(&mut self, chip: &mut Chip) {
        if self.hung {
            self.restart(chip);
        }
    }

    pub fn restart(&mut self, chip: &mut Chip) {
        self.hung = false;
        self.clients.clear();
        chip.debugger_left();
    }

    pub fn unplug(&mut self, chip: &mut Chip) {
        self.glasgow.close();
        self.pyocd.close();
        self.bus_pirate.close();
        self.restart(chip);
    }

    pub fn replug(&mut self) -> Result<()> {
        self.glasgow.reopen()?;
        self.pyocd.reopen()?;
        self.bus_pirate.reopen()
    }

    pub fn wait_on<'fd>(&'fd self, set: &mut WaitSet<'fd>) {
        self.glasgow.wait_on(set);
        self.pyocd.wait_on(set);
        self.bus_pirate.wait_on(set);
        for client in &self.clients {
            client.connection.wait_on(set);
        }
    }

    /// Carries out what has arrived. The replies wait for `send_replies`.
    pub fn serve(&mut self, chip: &mut Chip) -> Result<()> {
        self.serve_clients(chip);
        // One at a time, so that a dead client's last commands come before its successor's first.
        while let Some(client) = self.accept()? {
            self.clients.push(client);
            self.serve_clients(chip);
        }
        Ok(())
    }

    pub fn send_replies(&mut self) {
        for client in &mut self.clients {
            client.connection.send();
        }
    }

    fn accept(&mut self) -> Result<Option<Client>> {
        // At end of file probe-rs would spin for ever, hence the abortive close.
        let (connection, protocol): (_, Box<dyn Protocol>) =
            if let Some(connection) = self.glasgow.accept_abortive() {
                (connection, Box::<Glasgow>::default())
            } else if let Some(connection) = self.pyocd.accept_abortive() {
                (connection, Box::<PyocdRemote>::default())
            } else if let Some(connection) = self.bus_pirate.accept()? {
                (connection, Box::<BusPirate>::default())
            } else {
                return Ok(None);
            };
        Ok(Some(Client {
            connection,
            protocol,
        }))
    }

    /// A dying process may release its lock before its socket. So two clients overlap only once
    /// the older one has spoken after the newer one came, or has outlasted it.
    fn serve_clients(&mut self, chip: &mut Chip) {
        let mut index = 0;
        while let Some(Client {
            connection,
            protocol,
        }) = self.clients.get_mut(index)
        {
            let known = connection.received.len();
            let mut open = connection.receive();
            let spoke = connection.received.len() > known;
            if self.hung {
                connection.received.clear();
            } else if spoke {
                open &= protocol
                    .serve(chip, &mut connection.received, &mut connection.unsent)
                    .is_ok();
                chip.end_batch();
            }
            if open {
                if spoke {
                    self.peak_clients = self.peak_clients.max(self.clients.len() - index);
                }
                index += 1;
            } else {
                self.peak_clients = self.peak_clients.max(index + 1);
                self.clients.remove(index);
                if self.clients.is_empty() {
                    chip.debugger_left();
                }
            }
        }
    }
}

/// Removes and returns everything up to and including the last `terminator`.
fn take_complete(input: &mut Vec<u8>, terminator: u8) -> Vec<u8> {
    let end = input
        .iter()
        .rposition(|&byte| byte == terminator)
        .map_or(0, |last| last + 1);
    let rest = input.split_off(end);
    std::mem::replace(input, rest)
}
