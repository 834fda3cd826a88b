//! The QEMU process and the four channels into it.

mod gdb;
mod qmp;
mod qtest;

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

pub use gdb::{Gdb, Stop};
use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal;
use nix::unistd::{getpid, getppid};
pub use qmp::Qmp;
pub use qtest::{Qtest, Snapshot};

use crate::{Error, Result};

/// Long enough for a starved host. A QEMU that stays silent for this long is replaced.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Qemu {
    pub gdb: Gdb,
    pub bus: Qtest,
    pub monitor: Qmp,
    /// Both are non-blocking.
    pub uart_input: PipeWriter,
    pub uart_output: PipeReader,
    _process: Process,
}

impl Qemu {
    /// Starts a stopped machine. The kernel kills it when the *calling thread* ends.
    pub fn start(log: &Path) -> Result<Self> {
        let log_file = File::create(log).map_err(Error::creating(log))?;
        Self::spawn(log_file).map_err(|source| match source.kind() {
            ErrorKind::NotFound => Error::QemuMissing,
            _ => Error::QemuFailed {
                log: log.into(),
                source,
            },
        })
    }

    fn spawn(log: File) -> io::Result<Self> {
        let mut command = Command::new("qemu-system-arm");
        command
            .args(["-M", "microbit", "-accel", "tcg,tb-size=32", "-S"])
            .args(["-nodefaults", "-display", "none"])
            .args(["-action", "reboot=shutdown,shutdown=pause"]);
        let mut far_ends = Vec::new();
        let mut channel = |name: &str, usage: [&str; 2]| -> io::Result<UnixStream> {
            let (near, far) = UnixStream::pair()?;
            near.set_read_timeout(Some(REPLY_TIMEOUT))?;
            near.set_write_timeout(Some(REPLY_TIMEOUT))?;
            let chardev = format!("socket,id={name},fd={}", far.as_raw_fd());
            command.args(["-chardev", &chardev]).args(usage);
            far_ends.push(far);
            Ok(near)
        };
        let gdb = channel("gdb", ["-gdb", "chardev:gdb"])?;
        let bus = channel("bus", ["-object", "qtest,id=qtest,chardev=bus,log=none"])?;
        let monitor = channel("qmp", ["-mon", "chardev=qmp,mode=control"])?;
        // A socket would be full after a few hundred single bytes, and Zephyr's driver then drops one.
        let ((stdin, uart_input), (uart_output, stdout)) = (io::pipe()?, io::pipe()?);
        fcntl(&uart_input, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        fcntl(&uart_output, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        command.args([
            "-chardev",
            "stdio,id=uart,signal=off",
            "-serial",
            "chardev:uart",
        ]);

        // In a group of its own, QEMU does not get the Ctrl-C that is meant for the bench.
        command
            .process_group(0)
            .stdin(stdin)
            .stdout(stdout)
            .stderr(log);
        prepare_child(
            &mut command,
            far_ends.iter().map(AsRawFd::as_raw_fd).collect(),
        );
        let process = Process(command.spawn()?);
        drop((command, far_ends));
        Ok(Self {
            monitor: Qmp::new(monitor)?,
            gdb: Gdb::new(gdb)?,
            bus: Qtest::new(bus),
            uart_input,
            uart_output,
            _process: process,
        })
    }
}

fn prepare_child(command: &mut Command, inherited: Vec<RawFd>) {
    let bench = getpid();
    let prepare = move || {
        set_pdeathsig(Signal::SIGKILL)?;
        if getppid() != bench {
            return Err(ErrorKind::BrokenPipe.into());
        }
        // QEMU aborts whenever the guest locks up.
        setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
        for &fd in &inherited {
            // SAFETY: the caller keeps these descriptors open until the child is spawned.
            let fd = unsafe { BorrowedFd::borrow_raw(fd) };
            fcntl(fd, FcntlArg::F_SETFD(FdFlag::empty()))?;
        }
        Ok(())
    };
    // SAFETY: `prepare` only makes system calls; it neither allocates nor locks.
    unsafe { command.pre_exec(prepare) };
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn unexpected_reply(reply: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("QEMU answered {reply:?}"))
}
