//! A child process that cannot outlive the runner.

use std::io;
use std::os::fd::RawFd;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{Signal, killpg};
use nix::sys::time::TimeSpec;
use nix::unistd::Pid;
use tokio::process::{Child, Command};
use ztest_core::judge::Exit;

use super::linux::Lifeline;

/// Short, because a spinning native_sim test never looks at SIGTERM.
const GRACE: Duration = Duration::from_millis(100);

/// Leaves `descriptors` open in the child. They must be open when it is started.
pub fn pass_on(command: &mut Command, descriptors: &[RawFd]) {
    let descriptors = descriptors.to_vec();
    // SAFETY: between fork and exec the closure calls only fcntl, which is async-signal-safe.
    unsafe {
        command.pre_exec(move || {
            descriptors
                .iter()
                .try_for_each(|fd| Ok(Errno::result(libc::fcntl(*fd, libc::F_SETFD, 0)).map(drop)?))
        });
    }
}

/// Dropping it kills the child and all of its descendants that stayed in its process group.
pub struct Process {
    child: Child,
    _lifeline: Lifeline,
}

impl Process {
    /// Consumes the command, so that our copies of its pipe ends are closed on return.
    pub fn spawn(mut command: Command, inherited: &[RawFd]) -> io::Result<Self> {
        pass_on(&mut command, inherited);
        tracing::debug!("starting {:?}", command.as_std());
        let lifeline = Lifeline::attach(command.process_group(0).as_std_mut())?;
        Ok(Self {
            child: command.spawn()?,
            _lifeline: lifeline,
        })
    }

    /// A quicker `spawn`, for a program that soon writes to our pipe. If the runner is killed
    /// before the lifeline is set up, that write ends the program.
    pub fn spawn_talkative(mut command: Command) -> io::Result<Self> {
        tracing::debug!("starting {:?}", command.as_std());
        let (child, _lifeline) = Lifeline::around(|| command.process_group(0).spawn())?;
        Ok(Self { child, _lifeline })
    }

    /// None once it has been waited for.
    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    /// The processor time of all its threads. None once it has been waited for.
    pub fn processor_time(&self) -> Option<Duration> {
        let pid = self.child.id()? as libc::pid_t;
        let (mut clock, mut time) = (0, TimeSpec::new(0, 0));
        // SAFETY: each call writes only to the variable that it is given.
        let is_read = unsafe {
            libc::clock_getcpuclockid(pid, &mut clock) == 0
                && libc::clock_gettime(clock, time.as_mut()) == 0
        };
        is_read.then(|| time.into())
    }

    pub async fn wait(&mut self) -> io::Result<Exit> {
        let status = self.child.wait().await?;
        Ok(status
            .signal()
            .map_or(Exit::Code(status.code().unwrap_or(0)), Exit::Signal))
    }

    pub async fn stop(mut self) {
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            let Some(pid) = self.child.id() else { return };
            // It fails only if the group has already gone.
            let _ = killpg(Pid::from_raw(pid as i32), signal);
            let _ = tokio::time::timeout(GRACE, self.child.wait()).await;
        }
    }
}
