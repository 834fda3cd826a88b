//! Ties a child's process group to the runner's life.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::errno::Errno;
use nix::libc;

/// Not in the libc crate; the same on x86, Arm and RISC-V.
const F_SETSIG: libc::c_int = 10;

/// Kills a child's whole process group when dropped, or when the runner dies in any way.
///
/// It is a pipe that nobody writes to. The children hold the reading end, set up so that the kernel
/// sends their group SIGKILL when the writing end closes. `PR_SET_PDEATHSIG` would miss grandchildren.
pub struct Lifeline {
    // Dropped first, while the reading end is certain to be open.
    _writer: PipeWriter,
    _reader: PipeReader,
}

impl Lifeline {
    /// `command` must start a process group of its own.
    pub fn attach(command: &mut Command) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let fd = reader.as_raw_fd();
        // SAFETY: between fork and exec the closure calls only getpid and fcntl, which are
        // async-signal-safe, on a descriptor that the returned value keeps open.
        unsafe {
            command.pre_exec(move || {
                let group = -libc::getpid();
                let steps = [
                    (libc::F_SETOWN, group),
                    (F_SETSIG, libc::SIGKILL),
                    (libc::F_SETFL, libc::O_ASYNC),
                    (libc::F_SETFD, 0),
                ];
                for (operation, value) in steps {
                    Errno::result(libc::fcntl(fd, operation, value))?;
                }
                Ok(())
            });
        }
        Ok(Self {
            _writer: writer,
            _reader: reader,
        })
    }
}
