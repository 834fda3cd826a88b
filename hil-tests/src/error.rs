//! What can go wrong on the bench itself.

use std::io;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`qemu-system-arm` is not on PATH; install the package qemu-system-arm")]
    QemuMissing,
    #[error("QEMU did not start; its messages are in {}", log.display())]
    QemuFailed { log: PathBuf, source: io::Error },
    #[error("`{id}` cannot be a board id; use letters, digits, `-` and `_`")]
    InvalidId { id: String },
    #[error("another virtual board is running in {}", dir.display())]
    DirectoryInUse { dir: PathBuf },
    #[error("cannot create {}", path.display())]
    Create { path: PathBuf, source: io::Error },
    #[error("cannot {action}")]
    Host {
        action: &'static str,
        source: io::Error,
    },
}

impl Error {
    pub fn creating(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Create {
            path: path.into(),
            source,
        }
    }

    pub fn host<E: Into<io::Error>>(action: &'static str) -> impl FnOnce(E) -> Self {
        move |source| Self::Host {
            action,
            source: source.into(),
        }
    }

    /// The message followed by its causes, on one line.
    pub fn with_causes(&self) -> String {
        std::iter::successors(Some(self as &dyn std::error::Error), |error| error.source())
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(": ")
    }
}
