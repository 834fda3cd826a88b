//! A pty that behaves like a serial device while programs open and close it.

use std::path::Path;

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};

use super::BACKLOG_LIMIT;
use crate::host::{Pty, WaitSet, read_available, write_available};
use crate::{Error, Result};

pub struct SerialDevice {
    pty: Pty,
    /// While nobody has the device open its master polls as hung up, so wait on this instead.
    openings: Inotify,
    in_use: bool,
    hold_until_opened: bool,
    backlog: Vec<u8>,
}

/// A program died with the device in exclusive mode, and only root could clear that.
pub struct StuckExclusive;

impl SerialDevice {
    /// The device will not be `previous`, although the kernel reuses the numbers of ptys.
    pub fn create(previous: Option<&Path>) -> Result<Self> {
        let mut pty = Pty::open()?;
        if Some(pty.device.as_path()) == previous {
            pty = Pty::open()?;
        }
        // From this first close on, the master tells whether the device is open.
        pty.end_exclusive_mode()
            .map_err(Error::host("open a pseudo-terminal"))?;
        let openings = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)
            .and_then(|watch| {
                watch
                    .add_watch(&pty.device, AddWatchFlags::IN_OPEN)
                    .map(|_| watch)
            })
            .map_err(Error::host("watch a pseudo-terminal"))?;
        Ok(Self {
            pty,
            openings,
            in_use: false,
            hold_until_opened: false,
            backlog: Vec::new(),
        })
    }

    pub fn pty(&self) -> &Pty {
        &self.pty
    }

    pub fn hold_output_until_opened(&mut self) {
        self.hold_until_opened = true;
    }

    pub fn wait_on<'fd>(&'fd self, set: &mut WaitSet<'fd>) {
        set.readable(&self.openings);
        if self.in_use {
            set.readable(&self.pty.master);
            if !self.backlog.is_empty() {
                set.writable(&self.pty.master);
            }
        }
    }

    /// Notices programs coming and going, and appends what they typed to `input`.
    pub fn poll(&mut self, input: &mut Vec<u8>) -> Result<(), StuckExclusive> {
        if self.take_openings() || self.in_use {
            read_available(&self.pty.master, input);
            // A real port leaves exclusive mode on its last close; a pty does not.
            if self.pty.is_abandoned() {
                if self.pty.end_exclusive_mode().is_err() && self.pty.is_abandoned() {
                    return Err(StuckExclusive);
                }
                self.take_openings();
            }
            self.in_use = !self.pty.is_abandoned();
            self.hold_until_opened &= !self.in_use;
        }
        self.flush();
        Ok(())
    }

    pub fn write(&mut self, output: &[u8]) {
        if self.backlog.len() < BACKLOG_LIMIT {
            self.backlog.extend_from_slice(output);
        }
        self.flush();
    }

    /// The backlog is out of `tcflush`'s reach, and would turn up as output of the next boot.
    pub fn drop_backlog(&mut self) {
        self.backlog.clear();
    }

    fn flush(&mut self) {
        if !self.hold_until_opened {
            write_available(&self.pty.master, &mut self.backlog);
            if !self.in_use {
                self.drop_backlog();
            }
        }
    }

    fn take_openings(&self) -> bool {
        self.openings.read_events().is_ok()
    }
}
