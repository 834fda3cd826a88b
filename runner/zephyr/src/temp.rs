//! Temporary directories, which hold firmware, consoles and sockets that are not for other users.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, io};

use tempfile::TempDir;

pub fn private_dir() -> io::Result<TempDir> {
    private_dir_in(&env::temp_dir())
}

/// Only this user may enter it, whatever the umask.
pub fn private_dir_in(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix("ztest-runner-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(parent)
}
