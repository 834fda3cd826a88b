//! Runs a command to its end, and watches it if it can.

use std::ffi::CString;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, chdir, getpid, getppid};

use super::Observation;
use super::seccomp::Listener;

/// How often a silent command's watcher checks whether the build has been cancelled.
const PATIENCE_MS: u8 = 100;

/// A socket on which the command's children ask for steps of their own, and what serves them.
pub struct Requests<'a> {
    pub socket: &'a UnixListener,
    pub serve: &'a mut dyn FnMut(UnixStream, &mut Observation),
}

/// Makes the command start in `dir`, and die with the runner.
///
/// Until it has started its program, a child holds our descriptors, the listener among them. If we
/// were killed just then, it would wait for our answer for ever, and keep the cache's locks.
/// `Command::current_dir` will not do: its call is paused before the child can be tied to us.
pub fn start_in(command: &mut Command, dir: &Path) -> io::Result<()> {
    let dir = CString::new(dir.as_os_str().as_encoded_bytes())?;
    let runner = getpid();
    // SAFETY: between fork and exec the closure makes only three system calls.
    unsafe {
        command.pre_exec(move || {
            set_pdeathsig(Signal::SIGKILL)?;
            match getppid() == runner {
                true => Ok(chdir(dir.as_c_str())?),
                false => nix::libc::_exit(1),
            }
        });
    }
    Ok(())
}

pub fn run_unwatched(
    command: &mut Command,
    is_cancelled: &dyn Fn() -> bool,
) -> io::Result<ExitStatus> {
    let mut child = command.spawn()?;
    loop {
        match child.try_wait()? {
            Some(status) => return Ok(status),
            None if is_cancelled() => child.kill()?,
            None => {}
        }
        thread::sleep(Duration::from_millis(2));
    }
}

pub fn run(
    command: &mut Command,
    seen: &mut Observation,
    mut requests: Option<Requests>,
    is_cancelled: &dyn Fn() -> bool,
) -> io::Result<ExitStatus> {
    let (ended, ending) = io::pipe()?;
    let (sender, receiver) = mpsc::sync_channel(1);
    let started = &AtomicU32::new(0);
    thread::scope(|scope| {
        // A filter cannot be taken off again, so each command is started by a thread of its own.
        let waiter = scope.spawn(move || {
            let _ending = ending;
            let _ = sender.send(Listener::for_this_thread());
            let mut child = command.spawn()?;
            started.store(child.id(), Ordering::Relaxed);
            child.wait()
        });
        let listener = match receiver.recv().expect("the thread sends first") {
            Ok(listener) => Some(listener),
            Err(error) => {
                seen.forbid_reuse(format!("seccomp is not available: {error}"));
                None
            }
        };
        loop {
            let socket = requests.as_ref().map(|requests| requests.socket.as_fd());
            let sources = [listener.as_ref().map(AsFd::as_fd), socket, None];
            let mut polled =
                sources.map(|fd| PollFd::new(fd.unwrap_or(ended.as_fd()), PollFlags::POLLIN));
            let polling = poll(&mut polled, PollTimeout::from(PATIENCE_MS));
            seen.first_process = started.load(Ordering::Relaxed);
            if seen.first_process != 0 && is_cancelled() {
                let _ = kill(Pid::from_raw(seen.first_process as i32), Signal::SIGKILL);
                break;
            }
            match polling {
                Ok(0) | Err(Errno::EINTR) => continue,
                result => result?,
            };
            let [has_call, has_request, _] = polled.map(|fd| {
                fd.revents()
                    .is_some_and(|it| it.contains(PollFlags::POLLIN))
            });
            if let Some(listener) = listener.as_ref().filter(|_| has_call) {
                if !listener.serve(|path, access, process| seen.note(path, access, process)) {
                    seen.forbid_reuse("a program's use of files cannot be followed".to_owned());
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
