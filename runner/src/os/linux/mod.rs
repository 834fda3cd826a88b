//! The calls that only Linux has.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use nix::errno::Errno;
use nix::libc;

use crate::file::LOCK_FILE;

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

/// Why other users of this host would not see our /var/tmp, if they would not.
pub fn private_tmp_reason() -> Option<&'static str> {
    let has_marker = [
        "/.dockerenv",
        "/run/.containerenv",
        "/run/systemd/container",
    ]
    .iter()
    .any(|marker| Path::new(marker).exists());
    if has_marker
        || ["container", "KUBERNETES_SERVICE_HOST"]
            .iter()
            .any(|name| env::var_os(name).is_some())
    {
        return Some("this is a container");
    }
    let mounts = fs::read_to_string("/proc/self/mountinfo").unwrap_or_default();
    mounts
        .lines()
        .any(|mount| mount.contains("/systemd-private-") && mount.contains(" /var/tmp "))
        .then_some("this service has systemd's PrivateTmp")
}

/// The program that has a serial port open, as far as this user may see.
pub fn port_user(port: &Path) -> Option<String> {
    let device = port.canonicalize().ok()?;
    let describe = |pid: u32| {
        let name = fs::read_to_string(format!("/proc/{pid}/comm")).ok()?;
        Some(format!("{} (pid {pid})", name.trim_end()))
    };
    // minicom's UUCP lock also shows another user's.
    let uucp_lock = format!("/var/lock/LCK..{}", device.file_name()?.display());
    let uucp_lock = LOCK_FILE
        .open(uucp_lock.as_ref(), io::read_to_string)
        .unwrap_or_default();
    if let Some(user) = uucp_lock
        .split_whitespace()
        .next()
        .and_then(|pid| describe(pid.parse().ok()?))
    {
        return Some(user);
    }
    if let Some(user) = flock_holder(&device).and_then(describe) {
        return Some(user);
    }
    let has_it_open = |pid: &u32| {
        let entries = fs::read_dir(format!("/proc/{pid}/fd"))
            .into_iter()
            .flatten()
            .flatten();
        let open: Vec<_> = entries
            .filter_map(|entry| fs::read_link(entry.path()).ok())
            .collect();
        // What serves a pty, such as socat, keeps both of its ends open and reads nothing from ours.
        open.contains(&device)
            && !(device.starts_with("/dev/pts") && open.iter().any(|file| file.ends_with("ptmx")))
    };
    let processes = fs::read_dir("/proc")
        .ok()?
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    processes
        .filter(|pid| *pid != std::process::id())
        .filter(has_it_open)
        .find_map(describe)
}

/// tio and picocom lock the device, which shows even if they are another user's.
fn flock_holder(device: &Path) -> Option<u32> {
    let file = device.metadata().ok()?;
    let (major, minor) = (libc::major(file.dev()), libc::minor(file.dev()));
    let wanted = format!("{major:02x}:{minor:02x}:{}", file.ino());
    let locks = fs::read_to_string("/proc/locks").ok()?;
    locks.lines().find_map(
        |line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, "FLOCK", _, _, pid, locked, ..] if locked == wanted => pid.parse().ok(),
            _ => None,
        },
    )
}
