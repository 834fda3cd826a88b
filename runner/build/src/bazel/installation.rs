//! The digests that tell Bazel when Zephyr, a module or a tool has changed.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::digest::Digest;
use crate::files::digest_of_file;

/// What a compiler's driver runs, and what it links in.
const PARTS_OF_A_COMPILER: [&str; 9] = [
    "-print-prog-name=cc1",
    "-print-prog-name=cc1plus",
    "-print-prog-name=as",
    "-print-prog-name=ld",
    "-print-prog-name=objcopy",
    "-print-libgcc-file-name",
    "-print-file-name=libc.a",
    "-print-file-name=libstdc++.a",
    "-print-file-name=libasan.a",
];
const LIST_PACKAGE_DIRS: &str = "import sys; print(*sys.path[1:], sep='\\n')";

#[derive(Deserialize)]
pub struct Question {
    /// Files and directories that count whole.
    #[serde(default)]
    trees: Vec<PathBuf>,
    #[serde(default)]
    programs: Vec<PathBuf>,
    /// Directories in which compilers are looked for, such as an SDK.
    #[serde(default)]
    toolchains: Vec<PathBuf>,
    /// Directories that may hold a `zephyr-sdk-*`.
    #[serde(default)]
    sdk_parents: Vec<PathBuf>,
    python: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Answer {
    digest: String,
    /// The files of the tools, and the directories whose entries count. Bazel watches these.
    files: BTreeSet<PathBuf>,
    dirs: BTreeSet<PathBuf>,
}

fn lines_from(program: &Path, arguments: &[&str]) -> Vec<PathBuf> {
    let output = Command::new(program)
        .args(arguments)
        .stderr(Stdio::null())
        .output();
    let text = output.map(|it| it.stdout).unwrap_or_default();
    String::from_utf8_lossy(&text)
        .lines()
        .map(PathBuf::from)
        .collect()
}

fn entries_of(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn is_compiler(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == "gcc" || name == "clang" || name.ends_with("-gcc")
}

impl Answer {
    fn add_program(&mut self, program: &Path) {
        self.files.insert(program.to_owned());
        for question in PARTS_OF_A_COMPILER.iter().filter(|_| is_compiler(program)) {
            // The driver gives a bare name for a program that it would look for on PATH.
            let parts = lines_from(program, &[question]).into_iter();
            self.files
                .extend(parts.map(|part| program.with_file_name(part)));
        }
    }

    /// An SDK has a version, and is too large to read for all of its architectures.
    fn add_toolchain(&mut self, dir: &Path) {
        if dir.join("sdk_version").is_file() {
            self.files.insert(dir.join("sdk_version"));
        }
        let mut bins = vec![dir.join("bin")];
        if dir.join("sdk_version").is_file() {
            let inner = entries_of(dir).chain(entries_of(&dir.join("gnu")));
            bins.extend(inner.map(|dir| dir.join("bin")));
        }
        for compiler in bins
            .iter()
            .flat_map(|bin| entries_of(bin))
            .filter(|it| is_compiler(it))
        {
            match bins.len() {
                1 => self.add_program(&compiler),
                _ => self.files.extend([compiler]),
            }
        }
    }

    /// pip's record of a package has the hash of each of its files.
    fn add_python(&mut self, python: &Path) {
        self.files.insert(python.to_owned());
        for dir in lines_from(python, &["-c", LIST_PACKAGE_DIRS]) {
            if dir.ends_with("site-packages") || dir.ends_with("dist-packages") {
                for package in entries_of(&dir) {
                    self.files
                        .extend(["RECORD", "PKG-INFO"].map(|name| package.join(name)));
                }
                self.dirs.insert(dir);
            }
        }
    }
}

impl Question {
    pub fn answer(&self) -> io::Result<Answer> {
        let mut answer = Answer {
            digest: String::new(),
            files: BTreeSet::new(),
            dirs: BTreeSet::new(),
        };
        self.programs.iter().for_each(|it| answer.add_program(it));
        self.toolchains
            .iter()
            .for_each(|it| answer.add_toolchain(it));
        let is_sdk = |dir: &PathBuf| {
            dir.file_name()
                .is_some_and(|it| it.as_encoded_bytes().starts_with(b"zephyr-sdk"))
        };
        let sdks = self.sdk_parents.iter().flat_map(|dir| entries_of(dir));
        sdks.filter(is_sdk).for_each(|it| answer.add_toolchain(&it));
        self.python.iter().for_each(|it| answer.add_python(it));
        answer.files.retain(|path| path.is_file());

        let mut files = answer.files.clone();
        for tree in &self.trees {
            let entries = WalkDir::new(tree).follow_links(true).into_iter();
            let entries = entries
                .filter_entry(|it| it.file_name() != ".git" && it.file_name() != "__pycache__");
            for entry in entries {
                match entry {
                    Ok(entry) if entry.file_type().is_file() => {
                        files.insert(entry.into_path());
                    }
                    // A link that leads nowhere is no file.
                    Err(error)
                        if error.io_error().map(io::Error::kind)
                            != Some(io::ErrorKind::NotFound) =>
                    {
                        return Err(error.into());
                    }
                    _ => {}
                }
            }
        }
        let files: Vec<_> = files.into_iter().collect();
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let digest_of_all = |paths: &[PathBuf]| -> io::Result<Vec<Digest>> {
            let named = |path: &PathBuf| {
                let name = path.as_os_str().as_encoded_bytes();
                let unreadable = |error| io::Error::other(format!("{}: {error}", path.display()));
                Ok(Digest::of_value(&(
                    name,
                    digest_of_file(path).map_err(unreadable)?,
                )))
            };
            paths.iter().map(named).collect()
        };
        let digests = std::thread::scope(|scope| {
            let shares = files.chunks(files.len() / threads + 1);
            let workers: Vec<_> = shares.map(|it| scope.spawn(|| digest_of_all(it))).collect();
            let results = workers
                .into_iter()
                .map(|it| it.join().expect("it does not panic"));
            results.collect::<io::Result<Vec<_>>>()
        })?;
        answer.digest = Digest::of_value(&digests.concat()).to_string();
        Ok(answer)
    }
}
