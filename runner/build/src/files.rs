//! What a path held when a step looked at it, and whether it still does.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::RwLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::places::{Places, is_relocatable};

/// The digests of larger files, such as compilers, are kept from one run to the next.
const LARGE: u64 = 1 << 20;
/// A file's times move in steps of the kernel's tick, which is 10 ms at most.
pub const KERNEL_TICK: Duration = Duration::from_millis(12);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum State {
    Absent,
    Directory,
    /// A directory whose entries were read.
    Listing(Digest),
    Link(String),
    /// A file that was found, and not read.
    File {
        is_executable: bool,
    },
    Content {
        digest: Digest,
        is_executable: bool,
    },
    /// A pipe, a device or an unreadable file.
    Other,
}

/// How much of a path a step depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Kind,
    /// A file's bytes.
    Content,
    /// A directory's entries.
    Entries,
}

/// Changes whenever the file does. None for a file so new that another write could leave its
/// times the same.
pub type Signature = Option<u64>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Only its last part can be a link.
    pub path: String,
    pub state: State,
    /// If this is unchanged, the file need not be read again.
    pub signature: Signature,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stat {
    /// The state at `Depth::Kind`.
    pub kind: State,
    pub signature: Signature,
    size: u64,
}

impl State {
    pub fn depth(&self) -> Depth {
        match self {
            Self::Listing(_) => Depth::Entries,
            Self::Content { .. } => Depth::Content,
            _ => Depth::Kind,
        }
    }
}

impl Stat {
    /// Does not follow a link.
    pub fn of(path: &str) -> Self {
        let Ok(found) = fs::symlink_metadata(path) else {
            return Self {
                kind: State::Absent,
                signature: None,
                size: 0,
            };
        };
        let kind = if found.is_dir() {
            State::Directory
        } else if found.is_file() {
            let is_executable = found.mode() & 0o100 != 0;
            State::File { is_executable }
        } else if let Ok(target) = fs::read_link(path) {
            State::Link(target.to_string_lossy().into_owned())
        } else {
            State::Other
        };
        Self {
            kind,
            signature: signature_of(&found),
            size: found.len(),
        }
    }
}

fn signature_of(file: &fs::Metadata) -> Signature {
    let changed = UNIX_EPOCH + Duration::new(file.ctime() as u64, file.ctime_nsec() as u32);
    // Some file systems keep whole seconds, and the others follow the kernel's tick.
    let tick = if file.ctime_nsec() == 0 {
        Duration::from_secs(2)
    } else {
        KERNEL_TICK
    };
    let mut hasher = DefaultHasher::new();
    let modified = (file.mtime(), file.mtime_nsec());
    (file.dev(), file.ino(), file.len(), modified, changed).hash(&mut hasher);
    (changed + tick < SystemTime::now()).then(|| hasher.finish())
}

/// The state of a directory. An entry is left out unless `counts` is true for its name.
pub fn listing(dir: &str, places: &Places, counts: impl Fn(&str) -> bool) -> State {
    let Ok(entries) = fs::read_dir(dir) else {
        return State::Other;
    };
    let describe = |entry: fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let kind = entry.file_type().ok()?;
        let is_counted = name != "__pycache__" && counts(&name);
        let name = if places.is_in_work(dir) {
            places.general_text(&name)
        } else {
            name
        };
        is_counted.then_some((name, kind.is_dir(), kind.is_symlink()))
    };
    let mut entries: Vec<_> = entries.flatten().filter_map(describe).collect();
    entries.sort();
    State::Listing(Digest::of_value(&entries))
}

/// Remembers what it has read, since most steps have the same inputs.
#[derive(Default)]
pub struct Files {
    /// Of the paths outside work directories.
    stats: RwLock<FxHashMap<String, Stat>>,
    states: RwLock<FxHashMap<u64, State>>,
    /// Where the digests of large files are kept.
    kept_digests: Option<PathBuf>,
}

impl Files {
    pub fn keeping_digests_in(dir: PathBuf) -> Self {
        Self {
            kept_digests: Some(dir),
            ..Self::default()
        }
    }

    /// After this, `holds` looks at every path again.
    pub fn forget(&self) {
        self.stats.write().unwrap().clear();
    }

    pub fn state(&self, path: &str, stat: &Stat, depth: Depth, places: &Places) -> State {
        let read = || match stat.kind {
            State::File { is_executable } => match self.digest(path, stat, places) {
                Some(digest) => State::Content {
                    digest,
                    is_executable,
                },
                None => State::Other,
            },
            _ => listing(path, places, |_| true),
        };
        match (&stat.kind, depth) {
            (State::File { .. }, Depth::Content) | (State::Directory, Depth::Entries) => {}
            (kind, _) => return kind.clone(),
        }
        let Some(signature) = stat.signature else {
            return read();
        };
        if let Some(known) = self.states.read().unwrap().get(&signature) {
            return known.clone();
        }
        let state = read();
        // A file that changed while it was read must not be remembered under its old signature.
        if Stat::of(path) == *stat {
            let mut states = self.states.write().unwrap();
            states.insert(signature, state.clone());
        }
        state
    }

    fn digest(&self, path: &str, stat: &Stat, places: &Places) -> Option<Digest> {
        if places.is_in_work(path) {
            let bytes = fs::read(path).ok()?;
            return Some(match is_relocatable(path, &bytes) {
                true => Digest::of(&places.without_work(&bytes)),
                false => Digest::of(&bytes),
            });
        }
        let kept = match (&self.kept_digests, stat.signature) {
            (Some(dir), Some(signature)) if stat.size > LARGE => {
                Some(dir.join(format!("{signature:x}")))
            }
            _ => None,
        };
        let stored = kept.as_ref().and_then(|file| fs::read(file).ok());
        if let Some(digest) = stored.and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
            return Some(digest);
        }
        let digest = digest_of_file(path.as_ref()).ok()?;
        if let Some(file) = kept.filter(|_| Stat::of(path) == *stat) {
            let _ = crate::cache::write_whole(&file, &postcard::to_stdvec(&digest).ok()?);
        }
        Some(digest)
    }

    /// Whether the path is as the input says. Outside the work directory, it is looked at only
    /// once until `forget` is called.
    pub fn holds(&self, input: &Input, places: &Places) -> bool {
        if places.is_in_work(&input.path) {
            return self.holds_now(input, places);
        }
        if let Some(stat) = self.stats.read().unwrap().get(&input.path) {
            return self.matches(input, stat, places);
        }
        let stat = Stat::of(&input.path);
        let holds = self.matches(input, &stat, places);
        self.stats.write().unwrap().insert(input.path.clone(), stat);
        holds
    }

    pub fn holds_now(&self, input: &Input, places: &Places) -> bool {
        self.matches(input, &Stat::of(&input.path), places)
    }

    fn matches(&self, input: &Input, stat: &Stat, places: &Places) -> bool {
        input.signature.is_some() && input.signature == stat.signature
            || self.state(&input.path, stat, input.state.depth(), places) == input.state
    }

    /// A file as it is now.
    pub fn input(&self, path: &str, places: &Places) -> Input {
        let stat = Stat::of(path);
        Input {
            path: path.to_owned(),
            state: self.state(path, &stat, Depth::Content, places),
            signature: stat.signature,
        }
    }
}

pub fn digest_of_file(path: &Path) -> std::io::Result<Digest> {
    let mut hasher = blake3::Hasher::new();
    Ok(hasher.update_reader(File::open(path)?)?.finalize().into())
}
