//! Makes each Python script that CMake runs a step of its own, since most of them do not depend
//! on the test.
//!
//! CMake is given a launcher as its Python. The launcher starts the runner again, which sends
//! its command to the build over a socket, and prints what comes back.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use serde::de::DeserializeOwned;
use ztest_core::text::shell_line;

use crate::cache::Cache;
use crate::environment;
use crate::observe::Observation;
use crate::places::is_within;
use crate::step::{self, Kind, Output, Step};
use crate::work::Work;

/// The hidden command of the runner that the launcher starts.
pub const SUBCOMMAND: &str = "internal-script";
/// Runs a script without Python's cycle collector, on which Kconfig spends two fifths of its time.
const WITHOUT_COLLECTOR: &str = "import atexit, gc, os, sys
gc.disable()
atexit.register(gc.freeze)
sys.argv.pop(0)
__file__ = sys.argv[0]
sys.path[0] = os.path.dirname(os.path.realpath(__file__))
exec(compile(open(__file__, 'rb').read(), __file__, 'exec'))";
const SOCKET: &str = "ZTEST_BUILD_SOCKET";
const RUNNER: &str = "ZTEST_BUILD_RUNNER";

/// Outside a watched run of CMake, the launcher is plain Python.
pub(crate) fn launcher(python: &str, cache: &Cache) -> io::Result<String> {
    let python = shell_line([python]);
    let text =
        format!("#!/bin/sh\nexec ${{{SOCKET}:+\"${RUNNER}\" {SUBCOMMAND}}} {python} \"$@\"\n");
    cache.script("python3", &text)
}

pub(crate) fn listen(cmake: &mut Command) -> io::Result<UnixListener> {
    let name = format!("ztest-runner-{:x}", fastrand::u128(..));
    cmake
        .env(SOCKET, &name)
        .env(RUNNER, std::env::current_exe()?);
    UnixListener::bind_addr(&SocketAddr::from_abstract_name(name)?)
}

fn send(mut stream: &UnixStream, value: &impl serde::Serialize) -> io::Result<()> {
    stream.write_all(&postcard::to_stdvec(value).map_err(io::Error::other)?)?;
    stream.shutdown(Shutdown::Write)
}

fn receive<T: DeserializeOwned>(mut stream: &UnixStream) -> io::Result<T> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// Runs one script for the CMake that `seen` watches.
pub(crate) fn serve(stream: UnixStream, seen: &mut Observation, work: &Work) {
    // Every user of this machine can connect to such a socket.
    let peer = getsockopt(&stream, PeerCredentials);
    if !peer.is_ok_and(|peer| peer.uid() == nix::unistd::geteuid().as_raw()) {
        return;
    }
    let mut answer = || {
        let mut step: Step = receive(&stream)?;
        let is_file = |word: &&String| word.starts_with('/') && Path::new(word).is_file();
        step.reads = step.words.iter().filter(is_file).cloned().collect();
        if step
            .words
            .get(1)
            .is_some_and(|it| it.ends_with("/kconfig.py"))
        {
            step.words
                .splice(1..1, ["-c", WITHOUT_COLLECTOR].map(str::to_owned));
        }
        let ran = step::run(&step, work)?;
        ran.why_not_reusable
            .into_iter()
            .for_each(|reason| seen.forbid_reuse(reason));
        seen.adopt(ran.inputs, ran.written);
        send(&stream, &ran.output)
    };
    if let Err(error) = answer() {
        seen.forbid_reuse(format!("a script was not run: {error}"));
    }
}

/// What the runner does when the launcher starts it. Returns the script's exit code.
pub fn ask_for_script(words: Vec<String>) -> io::Result<u8> {
    let mut environment = environment::of_this_process();
    let socket = environment.remove(SOCKET).unwrap_or_default();
    environment.remove(RUNNER);
    // A script that reads a pipe or a file is a part of CMake's own step.
    if !std::fs::metadata("/dev/stdin").is_ok_and(|it| it.file_type().is_char_device()) {
        let mut python = Command::new(&words[0]);
        return Err(python.args(&words[1..]).env_remove(SOCKET).exec());
    }
    let step = Step {
        words,
        dir: std::env::current_dir()?.display().to_string(),
        environment,
        reads: Vec::new(),
        kind: Kind::Script,
    };
    let stream = UnixStream::connect_addr(&SocketAddr::from_abstract_name(socket)?)?;
    send(&stream, &step)?;
    let output: Output = receive(&stream)?;
    io::stdout().write_all(&output.stdout)?;
    io::stdout().flush()?;
    io::stderr().write_all(&output.stderr)?;
    Ok(output.code as u8)
}

/// These scripts are told of the application, but mostly read only the files that they are given.
/// So applications that give the same files can share them, unless one has a `Kconfig` of its own.
pub(crate) fn shared_application(step: &Step, application: &str) -> Option<String> {
    let is_one = |word: &String| word.ends_with("/kconfig.py") || word.ends_with("/snippets.py");
    let is_shared = step.kind == Kind::Script && step.words.iter().any(is_one);
    let is_own_root = |word: &String| is_within(word, application) && word.contains("/Kconfig");
    (is_shared && !step.words.iter().any(is_own_root)).then(|| application.to_owned())
}
