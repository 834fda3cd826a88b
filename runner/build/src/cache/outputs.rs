//! The files that a step has left in its work directory, packed so that another can have them.

use std::collections::BTreeSet;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::observe::Observation;
use crate::places::{Places, is_relocatable};

/// In the order in which they are restored.
#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Removed,
    Directory,
    Link(String),
    File { mode: u32, length: usize },
}

/// In the packed form, the bytes of the files follow this.
#[derive(Default, Serialize, Deserialize)]
pub struct Outputs {
    files: Vec<(String, Kind)>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// What the command has written, with all that is in the directories that it has moved into place.
fn written_paths(seen: &Observation, places: &Places) -> BTreeSet<String> {
    let in_work = seen.written.iter().filter(|path| places.is_in_work(path));
    let mut paths: BTreeSet<_> = in_work.cloned().collect();
    for dir in &seen.moved_in {
        let within = WalkDir::new(dir).follow_root_links(false).into_iter();
        paths.extend(within.flatten().map(|it| it.path().display().to_string()));
    }
    paths
}

impl Outputs {
    /// Fails if a binary file names the work directory, since it cannot be changed safely.
    pub fn pack(
        seen: &Observation,
        stdout: &[u8],
        stderr: &[u8],
        places: &Places,
    ) -> io::Result<Vec<u8>> {
        let mut found = Vec::new();
        for path in written_paths(seen, places) {
            let (mut modified, mut bytes) = (None, Vec::new());
            let kind = match fs::symlink_metadata(&path) {
                Err(_) if seen.is_new(&path) => continue,
                Err(_) => Kind::Removed,
                Ok(file) if file.is_dir() => Kind::Directory,
                Ok(file) if file.is_symlink() => {
                    Kind::Link(places.general_text(&fs::read_link(&path)?.to_string_lossy()))
                }
                Ok(file) => {
                    ztest_zephyr::file::BUILD_FILE.check(&file)?;
                    bytes = fs::read(&path)?;
                    if is_relocatable(&path, &bytes) {
                        bytes = places.general(&bytes).into_owned();
                    } else if places.names_work(&bytes) {
                        return Err(io::Error::other(format!("{path} holds its own path")));
                    }
                    modified = Some((file.mtime(), file.mtime_nsec()));
                    let (mode, length) = (file.mode() & 0o777, bytes.len());
                    Kind::File { mode, length }
                }
            };
            found.push((modified, kind, places.general_text(&path), bytes));
        }
        // Files are restored oldest first, so that make finds them up to date.
        found.sort();
        let mut outputs = Self {
            files: Vec::new(),
            stdout: places.general(stdout).into_owned(),
            stderr: places.general(stderr).into_owned(),
        };
        let mut contents = Vec::new();
        for (_, kind, path, bytes) in found {
            outputs.files.push((path, kind));
            contents.extend_from_slice(&bytes);
        }
        let mut packed = postcard::to_stdvec(&outputs).map_err(io::Error::other)?;
        packed.extend_from_slice(&contents);
        Ok(packed)
    }

    pub fn restore(packed: &[u8], places: &Places) -> io::Result<Self> {
        let (mut outputs, mut contents): (Self, _) =
            postcard::take_from_bytes(packed).map_err(io::Error::other)?;
        for (path, kind) in &mut outputs.files {
            places.make_specific(path);
            match kind {
                Kind::Removed => drop(fs::remove_file(&path).or_else(|_| fs::remove_dir_all(path))),
                Kind::Directory => fs::create_dir_all(path)?,
                Kind::Link(target) => {
                    places.make_specific(target);
                    replacing(path, || symlink(&target, &path))?;
                }
                Kind::File { mode, length } => {
                    let bytes = contents.split_off(..*length).expect("it was packed whole");
                    let mut options = OpenOptions::new();
                    options.write(true).create_new(true).mode(*mode);
                    let mut file = replacing(path, || options.open(&path))?;
                    match is_relocatable(path, bytes) {
                        true => file.write_all(&places.specific(bytes))?,
                        false => file.write_all(bytes)?,
                    }
                }
            }
        }
        outputs.stdout = places.specific(&outputs.stdout).into_owned();
        outputs.stderr = places.specific(&outputs.stderr).into_owned();
        Ok(outputs)
    }

    pub fn take_paths(&mut self) -> Vec<String> {
        self.files.drain(..).map(|(path, _)| path).collect()
    }
}

fn replacing<T>(path: &str, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    create().or_else(|_| fs::remove_file(path).and_then(|()| create()))
}
