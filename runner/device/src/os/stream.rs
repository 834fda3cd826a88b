//! Reads and writes a pipe, a socket or a terminal without blocking.

use std::fs::OpenOptions;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Stdio;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};
use nix::sys::termios::{SetArg, cfmakeraw, tcgetattr, tcsetattr};
use tokio::net::unix::pipe::Receiver;

pub struct Stream {
    /// tokio's pipe type serves any descriptor that can be polled.
    inner: Receiver,
}

impl Stream {
    pub fn new(fd: impl Into<OwnedFd>) -> io::Result<Self> {
        let fd = fd.into();
        fcntl(&fd, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok(Self {
            inner: Receiver::from_owned_fd_unchecked(fd)?,
        })
    }

    pub fn open_terminal(path: &Path) -> io::Result<Self> {
        let terminal = OpenOptions::new()
            .read(true)
            .write(true)
            .custom_flags(OFlag::O_NOCTTY.bits())
            .open(path)?;
        make_raw(&terminal)?;
        Self::new(terminal)
    }

    pub async fn readable(&self) -> io::Result<()> {
        self.inner.readable().await
    }

    /// None when nothing is waiting, and zero at the end of the stream.
    pub fn read_now(&self, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        let read = || match nix::unistd::read(&self.inner, buffer) {
            // How a terminal says that its other side has closed.
            Err(Errno::EIO) => Ok(0),
            other => other.map_err(io::Error::from),
        };
        let mut read = Some(read);
        // try_io keeps the reactor's readiness in step, but skips the read when that lags behind.
        let result = self
            .inner
            .try_io(|| read.take().map_or(Ok(0), |mut read| read()));
        match read.map_or(result, |mut read| read()) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            other => other.map(Some),
        }
    }

    /// Fails unless the other side has room for all of `bytes`.
    pub fn write_now(&self, bytes: &[u8]) -> io::Result<()> {
        if nix::unistd::write(&self.inner, bytes)? < bytes.len() {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        Ok(())
    }

    pub async fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            self.readable().await?;
            if let Some(count) = self.read_now(buffer)? {
                return Ok(count);
            }
        }
    }
}

/// A child's standard input, for a test that types into it.
pub struct Keyboard(Option<Stream>);

impl Keyboard {
    /// Also returns the child's side. Unless it `is_needed`, the child reads an empty input.
    pub fn new(is_needed: bool) -> io::Result<(Self, Stdio)> {
        if !is_needed {
            return Ok((Self(None), Stdio::null()));
        }
        let (theirs, ours) = io::pipe()?;
        Ok((Self(Some(Stream::new(ours)?)), theirs.into()))
    }

    pub fn send(&self, input: &[u8]) -> io::Result<()> {
        let pipe = self.0.as_ref().ok_or(io::ErrorKind::NotConnected)?;
        match pipe.write_now(input) {
            // The child has ended, and its output and its exit status will say why.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written,
        }
    }
}

fn make_raw(terminal: impl AsFd) -> io::Result<()> {
    let mut settings = tcgetattr(&terminal)?;
    cfmakeraw(&mut settings);
    Ok(tcsetattr(&terminal, SetArg::TCSANOW, &settings)?)
}

/// Our side of a new pseudo-terminal, and the side for a child.
pub fn raw_pty() -> io::Result<(OwnedFd, OwnedFd)> {
    let pty = nix::pty::openpty(None, None)?;
    for side in [&pty.master, &pty.slave] {
        fcntl(side, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    }
    make_raw(&pty.slave)?;
    Ok((pty.master, pty.slave))
}
