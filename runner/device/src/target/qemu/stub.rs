//! QEMU's gdbstub. It is connected to only when there are cases to choose, or a hang to look at.

use std::future::pending;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use tempfile::TempDir;
use tokio::sync::oneshot::{self, Receiver};
use ztest_zephyr::image::Image;

use crate::debug::gdb::Gdb;
use crate::debug::{Abi, Selector, Stack, stack_of};

const SOCKET: &str = "gdb";
const HALT_LIMIT: Duration = Duration::from_secs(2);
/// A request to stop may cross a breakpoint's own stop, and be lost.
const HALT_RETRY: Duration = Duration::from_millis(20);

pub struct Stub {
    /// Private to this user: whoever reaches the stub controls QEMU.
    dir: TempDir,
    listener: UnixListener,
    abi: Option<Abi>,
    elf: PathBuf,
    session: Option<(UnixStream, Receiver<io::Result<Stack>>)>,
}

impl Stub {
    pub fn new(image: &Image, selector: Option<Selector>) -> io::Result<Self> {
        // A socket's path must be short, which $TMPDIR need not be.
        let dir = ztest_zephyr::temp::private_dir_in("/tmp".as_ref())?;
        let listener = UnixListener::bind(dir.path().join(SOCKET))?;
        let abi = image.elf.as_ref().and_then(|elf| Abi::of(elf.architecture));
        let mut stub = Self {
            dir,
            listener,
            abi,
            elf: image.file.clone(),
            session: None,
        };
        if selector.is_some() {
            stub.connect(selector)?;
        }
        Ok(stub)
    }

    /// A private directory that lasts as long as this start of QEMU.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn descriptor(&self) -> RawFd {
        self.listener.as_raw_fd()
    }

    pub fn arguments(&self) -> Vec<String> {
        let socket = format!(
            "socket,id=ztest_gdb,fd={},server=on,wait=off",
            self.descriptor()
        );
        let held = self.session.as_ref().map(|_| "-S");
        ["-chardev", &socket, "-gdb", "chardev:ztest_gdb"]
            .into_iter()
            .chain(held)
            .map(str::to_owned)
            .collect()
    }

    /// The session answers ztest's questions, and ends with the stack at any other stop.
    fn connect(&mut self, selector: Option<Selector>) -> io::Result<()> {
        let (abi, elf) = (
            self.abi.ok_or(io::ErrorKind::Unsupported)?,
            self.elf.clone(),
        );
        let socket = UnixStream::connect(self.dir.path().join(SOCKET))?;
        let (sender, receiver) = oneshot::channel();
        self.session = Some((socket.try_clone()?, receiver));
        let serve = move || {
            let mut gdb = Gdb::connect(socket, abi)?;
            if let Some(selector) = selector {
                selector
                    .breakpoints()
                    .into_iter()
                    .try_for_each(|address| gdb.set_breakpoint(address))?;
                gdb.run()?;
                while selector.answer(&mut gdb)? {
                    gdb.run()?;
                }
            }
            Ok(stack_of(&mut gdb, abi, fs::read(elf)?))
        };
        thread::Builder::new()
            .spawn(move || sender.send(serve()))
            .map(drop)
    }

    /// Ready only if choosing the cases has gone wrong while QEMU lives.
    pub async fn failure(&mut self) -> io::Error {
        let Some((_, ended)) = &mut self.session else {
            return pending().await;
        };
        let ended = ended.await;
        self.session = None;
        match ended {
            Ok(Err(error)) if error.kind() == io::ErrorKind::Other => error,
            _ => pending().await,
        }
    }

    pub async fn halt(&mut self) -> Option<Stack> {
        let is_running = self.session.is_some();
        if !is_running {
            self.connect(None).ok()?;
        }
        let (mut socket, mut ended) = self.session.take()?;
        let ask = async {
            loop {
                tokio::select! {
                    stack = &mut ended => return stack.ok()?.ok(),
                    () = tokio::time::sleep(HALT_RETRY), if is_running => socket.write_all(b"\x03").ok()?,
                }
            }
        };
        tokio::time::timeout(HALT_LIMIT, ask).await.ok()?
    }
}
