//! Paths that stand for a stream that is already open, such as /dev/stderr.
//!
//! Such a stream may lead to a regular file, like a CI job's log, which must not be replaced.

use std::fs::{self, File};
use std::io;
use std::iter::successors;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use super::files::is_same_file;

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

pub fn is_descriptor(path: &Path) -> bool {
    number_in_name(path).is_some() || own_descriptor(path).is_some()
}

/// The N of `/proc/PID/fd/N`, if the path or a link that it leads through has that form.
fn number_in_name(path: &Path) -> Option<RawFd> {
    let links = successors(std::path::absolute(path).ok(), |link| {
        Some(link.parent()?.join(fs::read_link(link).ok()?))
    });
    links.take(MAX_LINKS).find_map(|link| {
        let dir = link.parent()?.canonicalize().ok()?;
        if dir.starts_with("/proc") && dir.ends_with("fd") {
            link.file_name()?.to_str()?.parse().ok()
        } else {
            None
        }
    })
}

/// Returns the descriptor that the path names, or else the standard stream that is open on the same
/// file.
fn own_descriptor(path: &Path) -> Option<RawFd> {
    let mut candidates = number_in_name(path).into_iter().chain([1, 2]);
    candidates.find(|number| is_same_file(path, format!("/proc/self/fd/{number}").as_ref()))
}

/// Opens a stream, a pipe or a device so that what others write before and after us stays.
pub fn open_stream(path: &Path) -> io::Result<File> {
    let kind = fs::metadata(path)?.file_type();
    match own_descriptor(path) {
        // A file that is opened again has a position of its own, and a socket cannot be opened.
        Some(number) if kind.is_file() || kind.is_socket() => {
            // SAFETY: the descriptor has just been seen open, and is borrowed only to be duplicated.
            let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
            Ok(descriptor.try_clone_to_owned()?.into())
        }
        _ => File::options().append(true).open(path),
    }
}
