//! Paths of a build that may have moved.

use std::path::{Path, PathBuf};

/// Returns `path` unchanged if the working directory no longer exists.
pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or(path.to_owned())
}

pub fn is_same_place(a: &Path, b: &Path) -> bool {
    a == b
        || a.canonicalize()
            .is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// The longest ending of `path` that exists under `root`.
pub fn find_under(root: &Path, path: &Path) -> Option<PathBuf> {
    let parts: Vec<_> = path
        .iter()
        .filter(|part| *part != "/" && *part != "..")
        .collect();
    (0..parts.len())
        .map(|skipped| root.join(parts[skipped..].iter().collect::<PathBuf>()))
        .find(|found| found.exists())
}
