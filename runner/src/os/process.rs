//! A child process that cannot outlive the runner.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, Command};

use super::linux::Lifeline;
use crate::judge::Exit;

/// Short, because a spinning native_sim test never looks at SIGTERM.
const GRACE: Duration = Duration::from_millis(100);

/// Dropping it kills the child and all of its descendants that stayed in its process group.
pub struct Process {
    child: Child,
    _lifeline: Lifeline,
}

impl Process {
    /// Takes the command, so that the pipe ends in it are closed on return.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        tracing::debug!("starting {:?}", command.as_std());
        let lifeline = Lifeline::attach(command.process_group(0))?;
        Ok(Self {
            child: command.spawn()?,
            _lifeline: lifeline,
        })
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
