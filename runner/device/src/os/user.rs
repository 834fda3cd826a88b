//! The user who runs this program.

use std::env;
use std::path::PathBuf;

use nix::unistd::{User, getuid};

fn account() -> Option<User> {
    User::from_uid(getuid()).ok().flatten()
}

/// Bazel points `HOME` at a test's own temporary directory.
pub fn home_dir() -> Option<PathBuf> {
    let home = env::var_os("HOME").filter(|home| env::var_os("TEST_TMPDIR").as_ref() != Some(home));
    home.map(PathBuf::from).or_else(|| Some(account()?.dir))
}

pub fn user_name() -> String {
    account().map_or(getuid().to_string(), |account| account.name)
}
