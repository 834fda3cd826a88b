//! Pseudo-terminals, and the symlinks that give them stable names.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use nix::fcntl::OFlag;
use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::pty::{grantpt, posix_openpt, ptsname_r, unlockpt};
use nix::sys::termios::{SetArg, cfmakeraw, tcgetattr, tcsetattr};

use crate::{Error, Result};

nix::ioctl_none_bad!(clear_exclusive_mode, libc::TIOCNXCL);

/// The bench holds only the master, so a search for the device's users never finds the bench.
pub struct Pty {
    pub master: File,
    pub device: PathBuf,
}

impl Pty {
    pub fn open() -> Result<Self> {
        Self::open_raw().map_err(Error::host("open a pseudo-terminal"))
    }

    fn open_raw() -> nix::Result<Self> {
        let flags = OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK;
        let master = posix_openpt(flags)?;
        grantpt(&master)?;
        unlockpt(&master)?;
        let mut settings = tcgetattr(&master)?;
        cfmakeraw(&mut settings);
        tcsetattr(&master, SetArg::TCSANOW, &settings)?;
        Ok(Self {
            device: ptsname_r(&master)?.into(),
            master: OwnedFd::from(master).into(),
        })
    }

    /// Whether the device has been opened, and everyone has closed it again.
    pub fn is_abandoned(&self) -> bool {
        self.events().contains(PollFlags::POLLHUP)
    }

    /// Whether someone has written to the device, or opened and closed it.
    pub fn is_used(&self) -> bool {
        !self.events().is_empty()
    }

    /// Opens the device, clears `TIOCEXCL` and closes it. While the flag is set, only root can.
    pub fn end_exclusive_mode(&self) -> io::Result<()> {
        let device = File::options()
            .read(true)
            .custom_flags(libc::O_NOCTTY)
            .open(&self.device)?;
        // SAFETY: the descriptor is open, and the request takes no argument.
        unsafe { clear_exclusive_mode(device.as_raw_fd()) }?;
        Ok(())
    }

    fn events(&self) -> PollFlags {
        let mut master = [PollFd::new(self.master.as_fd(), PollFlags::POLLIN)];
        let polled = poll(&mut master, PollTimeout::ZERO).ok();
        polled
            .and(master[0].revents())
            .unwrap_or(PollFlags::empty())
    }
}

/// Removed on drop: a dangling link would lead to whoever gets the pty's number next.
pub struct PtyLink(PathBuf);

impl PtyLink {
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Atomic: the link is never seen missing.
    pub fn point_at(&self, pty: &Pty) -> Result<()> {
        let staged = self.0.with_extension("new");
        let _ = fs::remove_file(&staged);
        symlink(&pty.device, &staged)
            .and_then(|()| fs::rename(&staged, &self.0))
            .map_err(Error::creating(&self.0))
    }

    pub fn remove(&self) {
        let _ = fs::remove_file(&self.0);
    }
}

impl Drop for PtyLink {
    fn drop(&mut self) {
        self.remove();
    }
}
