//! Who has a serial port open.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

use nix::libc;
use ztest_zephyr::file::LOCK_FILE;

/// The program that has a serial port open, as far as this user may see.
pub fn port_user(port: &Path) -> Option<String> {
    let device = port.canonicalize().ok()?;
    let describe = |pid: u32| {
        let name = fs::read_to_string(format!("/proc/{pid}/comm")).ok()?;
        Some(format!("{} (pid {pid})", name.trim_end()))
    };
    // minicom writes a UUCP lock file, which we can read even if it is another user's.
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
        // A program that serves a pty, such as socat, has both ends open but does
        // not read from ours.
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
