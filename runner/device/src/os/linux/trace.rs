//! Stops a child's threads with ptrace, to look at them. It reads registers only on x86-64.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::ptrace::{self, Options};
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::Lifeline;

const POLL: Duration = Duration::from_micros(200);
/// A thread in an uninterruptible wait never stops.
const STOP_LIMIT: Duration = Duration::from_millis(100);
const MAX_THREADS: usize = 256;

/// A stopped thread.
pub struct Thread {
    pub id: Pid,
    pub is_32_bit: bool,
    /// In DWARF's order, the program counter last.
    pub registers: Vec<u64>,
}

impl Thread {
    #[cfg(target_arch = "x86_64")]
    fn read(id: Pid) -> Option<Self> {
        const USER32_CS: u64 = 0x23;
        let r = ptrace::getregs(id).ok()?;
        let registers = match r.cs {
            USER32_CS => [
                r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.rip,
            ]
            .map(|value| value & 0xFFFF_FFFF)
            .into(),
            _ => vec![
                r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11,
                r.r12, r.r13, r.r14, r.r15, r.rip,
            ],
        };
        Some(Self {
            id,
            is_32_bit: r.cs == USER32_CS,
            registers,
        })
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn read(_: Pid) -> Option<Self> {
        None
    }
}

fn wait_until(whom: Pid, deadline: Instant) -> Option<WaitStatus> {
    while Instant::now() < deadline {
        match waitpid(whom, Some(WaitPidFlag::__WALL | WaitPidFlag::WNOHANG)).ok()? {
            WaitStatus::StillAlive => std::thread::sleep(POLL),
            status => return Some(status),
        }
    }
    None
}

/// Stops the threads of `pid`, visits each one, and lets them go on.
pub fn visit_threads<T>(pid: u32, mut visit: impl FnMut(&Thread) -> Option<T>) -> Vec<T> {
    let tasks = fs::read_dir(format!("/proc/{pid}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let ids = tasks
        .filter_map(|task| task.file_name().to_str()?.parse().ok())
        .take(MAX_THREADS)
        .map(Pid::from_raw);
    let seized: Vec<_> = ids
        .filter(|id| {
            ptrace::seize(*id, Options::empty())
                .and_then(|()| ptrace::interrupt(*id))
                .is_ok()
        })
        .collect();
    let stopped = seized
        .iter()
        .filter(|id| wait_until(**id, Instant::now() + STOP_LIMIT).is_some());
    let seen = stopped
        .filter_map(|id| visit(&Thread::read(*id)?))
        .collect();
    for id in seized {
        let _ = ptrace::detach(id, None);
    }
    seen
}

/// Runs `command`, and visits the thread that gets `signal` within `limit`.
pub fn visit_at_signal<T>(
    mut command: Command,
    signal: i32,
    limit: Duration,
    visit: impl FnOnce(&Thread) -> Option<T>,
) -> Option<T> {
    command
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let _lifeline = Lifeline::attach(&mut command).ok()?;
    // SAFETY: between fork and exec the closure makes only the ptrace system call.
    unsafe {
        command.pre_exec(|| Ok(ptrace::traceme()?));
    }
    let child = Pid::from_raw(command.spawn().ok()?.id() as i32);
    let group = Pid::from_raw(-child.as_raw());
    let deadline = Instant::now() + limit;
    let follow = || loop {
        let (id, passed_on) = match wait_until(group, deadline)? {
            WaitStatus::Stopped(id, got) if got as i32 == signal => {
                return visit(&Thread::read(id)?);
            }
            // These stops come at exec, and when a new thread starts.
            WaitStatus::Stopped(id, Signal::SIGTRAP | Signal::SIGSTOP) => {
                ptrace::setoptions(
                    id,
                    Options::PTRACE_O_TRACECLONE | Options::PTRACE_O_EXITKILL,
                )
                .ok()?;
                (id, None)
            }
            WaitStatus::Stopped(id, got) => (id, Some(got)),
            WaitStatus::PtraceEvent(id, ..) => (id, None),
            _ => continue,
        };
        let _ = ptrace::cont(id, passed_on);
    };
    let seen = follow();
    let _ = killpg(child, Signal::SIGKILL);
    let reaped_by = Instant::now() + STOP_LIMIT;
    while wait_until(group, reaped_by).is_some() {}
    seen
}
