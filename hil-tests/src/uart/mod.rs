//! The host's end of the board's UART: a serial device, and a TCP port that mirrors it.

mod serial_device;
mod wire;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serial_device::SerialDevice;
pub use wire::Wire;

use crate::Result;
use crate::chip::{Chip, ConsoleEvent};
use crate::host::{Connection, PtyLink, TcpPort, WaitSet};

/// A reader that falls further behind than this loses output.
const BACKLOG_LIMIT: usize = 1 << 20;
const ENUMERATION_TIME: Duration = Duration::from_millis(100);

pub struct Uart {
    pub wire: Wire,
    pub reenumerates_on_reset: bool,
    link: PtyLink,
    /// `None` while unplugged.
    device: Option<SerialDevice>,
    last_device: Option<PathBuf>,
    /// When the link to a device that is still enumerating appears.
    link_due: Option<Instant>,
    tcp_port: TcpPort,
    tcp_clients: Vec<Connection>,
}

impl Uart {
    pub fn plug_in(link: PathBuf) -> Result<Self> {
        let mut uart = Self {
            wire: Wire::Intact,
            reenumerates_on_reset: false,
            link: PtyLink::new(link),
            device: None,
            last_device: None,
            link_due: None,
            tcp_port: TcpPort::listen()?,
            tcp_clients: Vec::new(),
        };
        uart.replug()?;
        Ok(uart)
    }

    pub fn path(&self) -> &Path {
        self.link.path()
    }

    pub fn tcp_address(&self) -> SocketAddr {
        self.tcp_port.address()
    }

    pub fn unplug(&mut self) {
        self.link.remove();
        self.link_due = None;
        self.device = None;
        self.tcp_port.close();
        self.tcp_clients.clear();
    }

    pub fn replug(&mut self) -> Result<()> {
        if self.device.is_none() {
            self.replace_device_and_link()?;
        }
        self.tcp_port.reopen()
    }

    pub fn write(&mut self, output: &[u8]) {
        if let Some(device) = &mut self.device {
            device.write(output);
        }
        for client in &mut self.tcp_clients {
            if client.unsent.len() < BACKLOG_LIMIT {
                client.unsent.extend_from_slice(output);
            }
            client.send();
        }
    }

    pub fn wait_on<'fd>(&'fd self, set: &mut WaitSet<'fd>) {
        if let Some(device) = &self.device {
            device.wait_on(set);
        }
        if let Some(due) = self.link_due {
            set.until(due);
        }
        self.tcp_port.wait_on(set);
        for client in &self.tcp_clients {
            client.wait_on(set);
        }
    }

    pub fn serve(&mut self, chip: &mut Chip) -> Result<()> {
        let events = chip.take_console_events();
        let input = self.poll_readers()?;
        chip.type_on_console(&self.wire.carry(input));
        for event in events {
            match event {
                ConsoleEvent::Output(output) => self.write(&self.wire.carry(output)),
                ConsoleEvent::Reset => self.follow_reset()?,
            }
        }
        if let Some(device) = &self.device
            && self
                .link_due
                .take_if(|due| *due <= Instant::now())
                .is_some()
        {
            self.link.point_at(device.pty())?;
        }
        Ok(())
    }

    /// Returns what they have typed.
    fn poll_readers(&mut self) -> Result<Vec<u8>> {
        let mut input = Vec::new();
        if let Some(device) = &mut self.device
            && device.poll(&mut input).is_err()
        {
            self.replace_device_and_link()?;
        }
        self.tcp_clients
            .extend(std::iter::from_fn(|| self.tcp_port.accept()));
        self.tcp_clients.retain_mut(|client| {
            client.send();
            let open = client.receive();
            input.append(&mut client.received);
            open
        });
        Ok(input)
    }

    fn follow_reset(&mut self) -> Result<()> {
        match &mut self.device {
            Some(_) if self.reenumerates_on_reset => {
                self.link.remove();
                self.link_due = Some(Instant::now() + ENUMERATION_TIME);
                let mut device = self.create_device()?;
                device.hold_output_until_opened();
                self.device = Some(device);
            }
            Some(device) => device.drop_backlog(),
            None => {}
        }
        Ok(())
    }

    fn replace_device_and_link(&mut self) -> Result<()> {
        let device = self.create_device()?;
        self.link.point_at(device.pty())?;
        self.device = Some(device);
        Ok(())
    }

    fn create_device(&mut self) -> Result<SerialDevice> {
        let device = SerialDevice::create(self.last_device.as_deref())?;
        self.last_device = Some(device.pty().device.clone());
        Ok(device)
    }
}
