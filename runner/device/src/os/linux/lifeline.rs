//! Ties a child's process group to the runner's life.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::errno::Errno;
use nix::libc;
use tokio::process::Child;

/// Not in the libc crate; the same on x86, Arm and RISC-V.
const F_SETSIG: libc::c_int = 10;

/// Kills a child's whole process group when dropped, or when the runner dies in any way.
///
/// It is a pipe that nobody writes to. The children hold the reading end, set up so that the kernel
/// sends their group SIGKILL when the writing end closes. `PR_SET_PDEATHSIG` would miss grandchildren.
pub struct Lifeline {
    // The writer must be dropped first, because the signal is sent only while the reader is open.
    _writer: PipeWriter,
    reader: PipeReader,
}

impl Lifeline {
    fn new() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        control(reader.as_raw_fd(), F_SETSIG, libc::SIGKILL)?;
        control(reader.as_raw_fd(), libc::F_SETFL, libc::O_ASYNC)?;
        Ok(Self {
            _writer: writer,
            reader,
        })
    }

    /// `command` must start a process group of its own.
    pub fn attach(command: &mut Command) -> io::Result<Self> {
        let lifeline = Self::new()?;
        let fd = lifeline.reader.as_raw_fd();
        // SAFETY: between fork and exec the closure calls only getpid and fcntl, which are
        // async-signal-safe, on a descriptor that the returned value keeps open.
        unsafe {
            command.pre_exec(move || {
                control(fd, libc::F_SETOWN, -libc::getpid())?;
                control(fd, libc::F_SETFD, 0)
            });
        }
        Ok(lifeline)
    }

    /// Like `attach`, but without a fork, whose cost grows with our memory. The child is
    /// unprotected for an instant after it starts.
    pub fn around(spawn: impl FnOnce() -> io::Result<Child>) -> io::Result<(Child, Self)> {
        let lifeline = Self::new()?;
        let fd = lifeline.reader.as_raw_fd();
        control(fd, libc::F_SETFD, 0)?;
        let child = spawn()?;
        let pid = child.id().expect("it has not been waited for");
        control(fd, libc::F_SETOWN, -(pid as libc::c_int))?;
        control(fd, libc::F_SETFD, libc::FD_CLOEXEC)?;
        Ok((child, lifeline))
    }
}

fn control(fd: RawFd, operation: libc::c_int, value: libc::c_int) -> io::Result<()> {
    // SAFETY: each operation in this file takes a number, and touches no memory.
    Errno::result(unsafe { libc::fcntl(fd, operation, value) })?;
    Ok(())
}
