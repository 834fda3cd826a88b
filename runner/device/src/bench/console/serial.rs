//! Opens a board's serial port, and finds it again after it has re-enumerated.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::path::{Path, PathBuf};

use serialport::{SerialPort, TTYPort};

use crate::bench::board::Board;
use crate::bench::usb::{self, UsbPort};
use crate::os::Stream;

pub struct Serial {
    path: PathBuf,
    /// What the device was when it was first seen, if that tells it from all others.
    identity: Option<UsbPort>,
}

impl Serial {
    pub fn at(path: &Path) -> io::Result<Self> {
        let is_pty = path.canonicalize()?.starts_with("/dev/pts");
        let ports = if is_pty { Vec::new() } else { usb::ports() };
        Ok(Self {
            path: path.to_owned(),
            identity: UsbPort::at(path, &ports).filter(|port| port.lookalikes(&ports).len() == 1),
        })
    }

    /// The old name may by now be another board's.
    fn current_path(&self) -> io::Result<PathBuf> {
        let Some(identity) = &self.identity else {
            return Ok(self.path.clone());
        };
        identity
            .lookalikes(&usb::ports())
            .first()
            .map(|port| port.path.clone())
            .ok_or(io::ErrorKind::NotFound.into())
    }

    /// The port is exclusive for as long as it lives; the stream reads from it.
    pub fn open(&self, board: &Board) -> io::Result<(TTYPort, Stream)> {
        let mut port = serialport::new(self.current_path()?.to_string_lossy(), board.baud)
            .open_native()
            .map_err(|error| match error.kind {
                serialport::ErrorKind::NoDevice => {
                    io::Error::new(io::ErrorKind::ResourceBusy, error.description)
                }
                _ => error.into(),
            })?;
        // A pty has no such lines.
        let _ = board.dtr.map(|level| port.write_data_terminal_ready(level));
        let _ = board.rts.map(|level| port.write_request_to_send(level));
        // SAFETY: `port` keeps the descriptor open for the moment that it is borrowed.
        let stream =
            Stream::new(unsafe { BorrowedFd::borrow_raw(port.as_raw_fd()) }.try_clone_to_owned()?)?;
        Ok((port, stream))
    }
}
