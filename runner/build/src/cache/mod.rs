//! The build cache's directory. Any number of processes may use it, and any may be killed.
//!
//! `steps/KEY/` holds the stored results of one command, `builds/` the work directories, and
//! `tools/` what is small and shared. A file appears only when it is whole.

mod checks;
mod entry;
mod eviction;
mod outputs;

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};
use tempfile::{NamedTempFile, TempDir};

pub use self::checks::CompilerChecks;
pub use self::entry::Entry;
pub use self::outputs::Outputs;
use crate::digest::Digest;
use crate::places::new_work_name;

/// A cache of another format has another name, so neither release reads the other's.
const NAME: &str = "builds-1";
/// A work directory has this file, which holds its size, once its build has ended.
const SIZE_FILE: &str = "size";

pub struct Cache {
    pub root: String,
    limit: u64,
    /// A cache that is switched off is a temporary directory, in which nothing is stored.
    temporary: Option<TempDir>,
}

/// A work directory, which is not evicted while this is held.
#[derive(Debug)]
pub struct Lease {
    pub dir: String,
    _lock: File,
}

/// Writes a file so that no reader sees a part of it.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let dir = path.parent().expect("the cache's paths are absolute");
    fs::create_dir_all(dir)?;
    let mut file = NamedTempFile::new_in(dir)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// The real path of `path` as text, which CMake needs.
pub fn canonical(path: &Path) -> io::Result<String> {
    let text = path.canonicalize()?.into_os_string().into_string();
    text.map_err(|_| io::Error::other("its path is not UTF-8"))
}

impl Cache {
    pub fn open(parent: &Path, limit: u64) -> io::Result<Self> {
        let root = parent.join(NAME);
        fs::create_dir_all(parent)?;
        // Whoever can write here decides what our images hold.
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&root)?;
        access(&root, AccessFlags::W_OK)?;
        Ok(Self {
            root: canonical(&root)?,
            limit,
            temporary: None,
        })
    }

    pub fn switched_off() -> io::Result<Self> {
        let dir = ztest_zephyr::temp::private_dir()?;
        let cache = Self::open(dir.path(), u64::MAX)?;
        Ok(Self {
            temporary: Some(dir),
            ..cache
        })
    }

    pub fn is_on(&self) -> bool {
        self.temporary.is_none()
    }

    pub fn tools(&self) -> String {
        format!("{}/tools", self.root)
    }

    fn builds(&self) -> PathBuf {
        Path::new(&self.root).join("builds")
    }

    fn steps(&self) -> PathBuf {
        Path::new(&self.root).join("steps")
    }

    /// Gives the path of an executable file that holds `text`.
    pub fn script(&self, name: &str, text: &str) -> io::Result<String> {
        let path = format!("{}/{}/{name}", self.tools(), Digest::of(text.as_bytes()));
        if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
            write_whole(path.as_ref(), text.as_bytes())?;
        }
        if fs::metadata(&path)?.permissions().mode() & 0o100 == 0 {
            fs::set_permissions(&path, PermissionsExt::from_mode(0o700))?;
        }
        Ok(path)
    }

    pub fn new_work(&self) -> io::Result<Lease> {
        let dir = format!("{}/{}", self.builds().display(), new_work_name());
        fs::create_dir_all(&dir)?;
        let lock = File::open(&dir)?;
        lock.lock_shared()?;
        Ok(Lease { dir, _lock: lock })
    }

    /// Takes a finished work directory, if it is still there.
    pub fn lease(&self, dir: &str) -> Option<Lease> {
        let lock = File::open(dir).ok()?;
        lock.lock_shared().ok()?;
        let size = File::open(Path::new(dir).join(SIZE_FILE)).ok()?;
        entry::mark_used(&size);
        let dir = dir.to_owned();
        Some(Lease { dir, _lock: lock })
    }

    /// Keeps others from running the step with this key. If another build is running it, `wait` is
    /// called with a function that blocks until that build is done.
    pub fn lock_step(&self, key: Digest, wait: impl FnOnce(&dyn Fn())) -> Option<File> {
        let dir = self.steps().join(key.to_string());
        fs::create_dir_all(&dir).ok()?;
        let lock = File::open(dir).ok()?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            wait(&|| drop(lock.lock()));
        }
        Some(lock)
    }
}
