//! Holds the cache to its size, by removing what has gone unused the longest.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use super::{Cache, Lease, SIZE_FILE};

/// A work directory is locked just after it is made. An older one that is neither locked nor
/// finished was left by a process that was killed.
const TIME_TO_LOCK: Duration = Duration::from_secs(60);

fn size_on_disk(file: &fs::Metadata) -> u64 {
    file.blocks() * 512
}

fn paths_in(dir: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

/// When a finished work directory was last used, and its size.
fn use_of_work(dir: &Path) -> Option<(SystemTime, u64)> {
    let file = dir.join(SIZE_FILE);
    let size = fs::read_to_string(&file).ok()?.parse().ok()?;
    Some((file.metadata().ok()?.modified().ok()?, size))
}

impl Cache {
    /// Keeps a work directory until it is evicted.
    pub fn keep(&self, work: &Lease) -> io::Result<()> {
        let files = WalkDir::new(&work.dir).into_iter().flatten();
        let sizes =
            files.filter_map(|file| Some(size_on_disk(&file.path().symlink_metadata().ok()?)));
        let size: u64 = sizes.sum();
        fs::write(Path::new(&work.dir).join(SIZE_FILE), size.to_string())?;
        self.count(size as i64)
    }

    /// Removes a work directory, unless someone is using it.
    pub fn discard(&self, dir: &Path) {
        let size = use_of_work(dir).map_or(0, |(_, size)| size);
        if remove_work(dir) && size > 0 {
            let _ = self.count(-(size as i64));
        }
    }

    /// Notes that the cache has grown, and evicts if it is over its limit.
    pub fn count(&self, added: i64) -> io::Result<()> {
        let mut options = File::options();
        options.read(true).write(true).create(true);
        let mut counter = options.open(Path::new(&self.root).join(SIZE_FILE))?;
        counter.lock()?;
        let mut text = String::new();
        counter.read_to_string(&mut text)?;
        let counted = text.trim().parse::<u64>();
        let size = match counted.map(|size| size.saturating_add_signed(added)) {
            Ok(size) if size <= self.limit => size,
            _ => self.evict(),
        };
        counter.rewind()?;
        counter.write_all(format!("{size:20}").as_bytes())
    }

    pub fn remove_abandoned_work(&self) {
        for dir in paths_in(self.builds()) {
            let age = || dir.metadata().ok()?.modified().ok()?.elapsed().ok();
            if !dir.join(SIZE_FILE).exists() && age() > Some(TIME_TO_LOCK) {
                remove_work(&dir);
            }
        }
    }

    /// Returns the size that is left. It makes some room, so that it need not run after each build.
    fn evict(&self) -> u64 {
        let of_work = |dir: PathBuf| Some((use_of_work(&dir)?, dir));
        let of_result = |path: PathBuf| {
            let file = path.metadata().ok()?;
            Some(((file.modified().ok()?, size_on_disk(&file)), path))
        };
        let results = paths_in(self.steps()).flat_map(paths_in);
        let mut items: Vec<_> = results.filter_map(of_result).collect();
        items.extend(paths_in(self.builds()).filter_map(of_work));
        let mut total: u64 = items.iter().map(|((_, size), _)| size).sum();
        if total <= self.limit {
            return total;
        }
        items.sort();
        for ((_, size), path) in items {
            if total <= self.limit / 10 * 8 {
                break;
            }
            let is_removed = match path.is_dir() {
                true => remove_work(&path),
                false => fs::remove_file(&path).is_ok(),
            };
            total -= if is_removed { size } else { 0 };
        }
        for key in paths_in(self.steps()) {
            // This fails unless the directory is empty.
            let _ = fs::remove_dir(key);
        }
        total
    }
}

fn remove_work(dir: &Path) -> bool {
    let Some(_lock) = File::open(dir).ok().filter(|it| it.try_lock().is_ok()) else {
        return false;
    };
    // Without this file, nobody takes what is left if we are killed.
    let _ = fs::remove_file(dir.join(SIZE_FILE));
    fs::remove_dir_all(dir).is_ok()
}
