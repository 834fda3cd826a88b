//! Standard output and error, written so that a slow reader holds up no test.
//!
//! During a run, text goes into a queue that a thread writes out in order. The queue keeps a little
//! in memory, and the rest in a temporary file that has no name.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use tokio::sync::Notify;

const IN_MEMORY: usize = 1 << 20;
const CHUNK: u64 = 64 * 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standard {
    Output,
    Error,
}

enum Piece {
    InMemory(Vec<u8>),
    InFile {
        file: Arc<File>,
        start: u64,
        end: u64,
    },
    /// Text that could not be written to the temporary file.
    Lost(io::Error),
}

struct Queue {
    is_in_use: bool,
    is_writing: bool,
    pieces: VecDeque<(Standard, Piece)>,
    bytes_in_memory: usize,
    /// The file and its length.
    overflow: Option<(Arc<File>, u64)>,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue {
    is_in_use: false,
    is_writing: false,
    pieces: VecDeque::new(),
    bytes_in_memory: 0,
    overflow: None,
});
static HAS_PIECES: Condvar = Condvar::new();
static HAS_EMPTIED: Notify = Notify::const_new();

fn queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().expect("nothing panics with the queue locked")
}

/// From now on no write waits for a reader. Wait for [`output_written`] before exiting.
pub fn queue_output() {
    if !std::mem::replace(&mut queue().is_in_use, true) {
        thread::spawn(write_queued);
    }
}

pub async fn output_written() {
    loop {
        let emptied = HAS_EMPTIED.notified();
        if queue().is_empty() {
            return;
        }
        emptied.await;
    }
}

fn write_queued() {
    loop {
        let mut waiting = queue();
        waiting.is_writing = false;
        if waiting.is_empty() {
            waiting.overflow = None;
            HAS_EMPTIED.notify_waiters();
        }
        let mut waiting = HAS_PIECES
            .wait_while(waiting, |queue| queue.pieces.is_empty())
            .expect("nothing panics with the queue locked");
        let (stream, piece) = waiting.pieces.pop_front().expect("there is a piece");
        if let Piece::InMemory(bytes) = &piece {
            waiting.bytes_in_memory -= bytes.len();
        }
        waiting.is_writing = true;
        drop(waiting);

        if let Err(error) = piece.write_to(stream) {
            let notice = format!(
                "\n[ztest-runner: output is missing here, as it was read slowly and could not be stored: {error}]\n"
            );
            stream.write_now(notice.as_bytes());
        }
    }
}

impl Piece {
    fn write_to(self, stream: Standard) -> io::Result<()> {
        match self {
            Self::InMemory(bytes) => stream.write_now(&bytes),
            Self::InFile { file, start, end } => {
                for offset in (start..end).step_by(CHUNK as usize) {
                    let mut bytes = vec![0; CHUNK.min(end - offset) as usize];
                    file.read_exact_at(&mut bytes, offset)?;
                    stream.write_now(&bytes);
                }
            }
            Self::Lost(error) => return Err(error),
        }
        Ok(())
    }
}

impl Queue {
    fn is_empty(&self) -> bool {
        self.pieces.is_empty() && !self.is_writing
    }

    fn push(&mut self, stream: Standard, bytes: &[u8]) {
        let piece = if self.bytes_in_memory < IN_MEMORY {
            self.bytes_in_memory += bytes.len();
            Piece::InMemory(bytes.to_vec())
        } else {
            self.store(bytes).unwrap_or_else(Piece::Lost)
        };
        // Neighbours of one kind are joined, so that the list itself stays short.
        let last = self.pieces.back_mut().filter(|(to, _)| *to == stream);
        match (last.map(|(_, last)| last), piece) {
            (Some(Piece::InMemory(last)), Piece::InMemory(bytes)) => last.extend(bytes),
            (Some(Piece::InFile { end: last, .. }), Piece::InFile { end, .. }) => *last = end,
            (Some(Piece::Lost(_)), Piece::Lost(_)) => {}
            (_, piece) => self.pieces.push_back((stream, piece)),
        }
    }

    fn store(&mut self, bytes: &[u8]) -> io::Result<Piece> {
        let (file, length) = match &mut self.overflow {
            Some(overflow) => overflow,
            none => none.insert((Arc::new(tempfile::tempfile()?), 0)),
        };
        let start = *length;
        file.write_all_at(bytes, start)?;
        *length += bytes.len() as u64;
        Ok(Piece::InFile {
            file: file.clone(),
            start,
            end: *length,
        })
    }
}

impl Standard {
    /// Ignores a closed stream, which must not stop the run or keep its result
    /// files from being written.
    pub fn print(self, bytes: &[u8]) {
        let mut queue = queue();
        if queue.is_in_use {
            queue.push(self, bytes);
            HAS_PIECES.notify_one();
        } else {
            self.write_now(bytes);
        }
    }

    fn write_now(self, mut bytes: &[u8]) {
        let (output, error) = (io::stdout(), io::stderr());
        let descriptor = match self {
            Self::Output => output.as_fd(),
            Self::Error => error.as_fd(),
        };
        while !bytes.is_empty() {
            match nix::unistd::write(descriptor, bytes) {
                Ok(count) => bytes = &bytes[count..],
                // Whoever shares the stream may have made it non-blocking.
                Err(Errno::EAGAIN | Errno::EINTR) => {
                    let writable = PollFd::new(descriptor, PollFlags::POLLOUT);
                    let _ = poll(&mut [writable], PollTimeout::NONE);
                }
                Err(_) => return,
            }
        }
    }
}

impl Write for Standard {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.print(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl AsRawFd for Standard {
    fn as_raw_fd(&self) -> RawFd {
        match self {
            Self::Output => io::stdout().as_raw_fd(),
            Self::Error => io::stderr().as_raw_fd(),
        }
    }
}
