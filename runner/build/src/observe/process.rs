//! Runs a command to its end, and watches it if it can.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::thread;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::Observation;
use super::seccomp::Listener;

/// A socket on which the command's children ask for steps of their own, and what serves them.
pub struct Requests<'a> {
    pub socket: &'a UnixListener,
    pub serve: &'a mut dyn FnMut(UnixStream, &mut Observation),
}

pub fn run(
    command: &mut Command,
    seen: &mut Observation,
    mut requests: Option<Requests>,
) -> io::Result<ExitStatus> {
    let (ended, ending) = io::pipe()?;
    let (sender, receiver) = mpsc::sync_channel(1);
    thread::scope(|scope| {
        // A filter cannot be taken off again, so each command is started by a thread of its own.
        let waiter = scope.spawn(move || {
            let _ending = ending;
            let _ = sender.send(Listener::for_this_thread());
            command.status()
        });
        let listener = match receiver.recv().expect("the thread sends first") {
            Ok(listener) => Some(listener),
            Err(error) => {
                seen.miss(format!("seccomp is not available: {error}"));
                None
            }
        };
        loop {
            let socket = requests.as_ref().map(|requests| requests.socket.as_fd());
            let sources = [listener.as_ref().map(AsFd::as_fd), socket, None];
            let mut polled =
                sources.map(|fd| PollFd::new(fd.unwrap_or(ended.as_fd()), PollFlags::POLLIN));
            match poll(&mut polled, PollTimeout::NONE) {
                Err(Errno::EINTR) => continue,
                result => result?,
            };
            let [has_call, has_request, _] = polled.map(|fd| {
                fd.revents()
                    .is_some_and(|it| it.contains(PollFlags::POLLIN))
            });
            if let Some(listener) = listener.as_ref().filter(|_| has_call) {
                if !listener.serve(|path, access| seen.note(path, access)) {
                    seen.miss("a program's use of files cannot be followed".to_owned());
                }
            } else if let Some(requests) = requests.as_mut().filter(|_| has_request) {
                (requests.serve)(requests.socket.accept()?.0, seen);
            } else {
                break;
            }
        }
        drop(listener);
        waiter.join().expect("it does not panic")
    })
}
