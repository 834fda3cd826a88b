//! Sleeps until some part of a board has work.

use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::{Error, Result};

#[derive(Default)]
pub struct WaitSet<'fd> {
    descriptors: Vec<PollFd<'fd>>,
    deadline: Option<Instant>,
}

impl<'fd> WaitSet<'fd> {
    pub fn readable(&mut self, fd: &'fd impl AsFd) {
        self.descriptors
            .push(PollFd::new(fd.as_fd(), PollFlags::POLLIN));
    }

    pub fn writable(&mut self, fd: &'fd impl AsFd) {
        self.descriptors
            .push(PollFd::new(fd.as_fd(), PollFlags::POLLOUT));
    }

    pub fn until(&mut self, deadline: Instant) {
        self.deadline = Some(self.deadline.map_or(deadline, |other| other.min(deadline)));
    }

    pub fn wait(mut self) -> Result<()> {
        let timeout = self.deadline.map_or(PollTimeout::NONE, |deadline| {
            // poll counts whole milliseconds, and rounding down would spin.
            let left =
                deadline.saturating_duration_since(Instant::now()) + Duration::from_millis(1);
            PollTimeout::try_from(left).unwrap_or(PollTimeout::MAX)
        });
        match poll(&mut self.descriptors, timeout) {
            Ok(_) | Err(Errno::EINTR) => Ok(()),
            Err(errno) => Err(Error::host("wait for input")(errno)),
        }
    }
}
