//! Learns what a command depends on by watching it: each file that it reads, each directory
//! that it lists, and each path that it looks for in vain.

mod process;
mod seccomp;

use std::fs::File;
use std::io::Read;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::process::{Requests, run, run_unwatched, start_in};
use self::seccomp::Access;
use crate::files::{Depth, Files, Input, Stat, State, listing};
use crate::places::{Places, is_within};

const NOT_FILES: [&str; 3] = ["/dev", "/proc", "/sys"];
const MAX_LINKS: u32 = 40;

/// A path as it was before the command touched it.
pub struct Seen {
    pub stat: Stat,
    pub depth: Depth,
    state: State,
}

pub struct Observation<'a> {
    /// None if only the paths and their signatures are wanted.
    files: Option<&'a Files>,
    places: &'a Places,
    ignored: &'a [String],
    pub seen: FxHashMap<String, Seen>,
    /// The inputs of the steps that the command asked for.
    adopted: Vec<Input>,
    pub written: FxHashSet<String>,
    /// Directories that the command has made under another name.
    pub moved_in: Vec<String>,
    is_moving_directory: bool,
    pub programs: FxHashSet<String>,
    first_process: u32,
    /// The first process is CMake, and it has no use for a source but to see that it exists.
    pub only_finds_sources: bool,
    /// A path went up out of the application, whose place then matters.
    pub has_left_application: bool,
    /// Why the inputs are not all known.
    pub why_not_reusable: Option<String>,
}

/// Whether only a compiler cares for what the file holds.
pub fn is_code(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, it)| it);
    ["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "S", "s"].contains(&extension)
}

/// Whether it is CMake code that may go by a source's size or time. Zephyr's modules do that
/// only for files of the build.
fn asks_for_sizes_or_times(path: &str) -> bool {
    let is_cmake_code = path.ends_with("/CMakeLists.txt") || path.ends_with(".cmake");
    static QUESTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"IS_NEWER_THAN|\(\s*(SIZE|TIMESTAMP)\s").unwrap());
    is_cmake_code
        && !path.ends_with("/cmake/modules/extensions.cmake")
        && std::fs::read(path).is_ok_and(|text| QUESTION.is_match(&text))
}

fn interpreter_of(script: &str) -> Option<String> {
    let mut start = Vec::new();
    let file = File::open(script).ok()?;
    file.take(256).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    line.split_whitespace().next().map(str::to_owned)
}

impl<'a> Observation<'a> {
    pub fn new(files: Option<&'a Files>, places: &'a Places, ignored: &'a [String]) -> Self {
        Self {
            files,
            places,
            ignored,
            seen: FxHashMap::default(),
            adopted: Vec::new(),
            written: FxHashSet::default(),
            moved_in: Vec::new(),
            is_moving_directory: false,
            programs: FxHashSet::default(),
            first_process: 0,
            only_finds_sources: false,
            has_left_application: false,
            why_not_reusable: None,
        }
    }

    pub fn forbid_reuse(&mut self, reason: String) {
        self.why_not_reusable.get_or_insert(reason);
    }

    fn note(&mut self, path: &str, access: Access, process: u32) {
        let is_cmake = self.only_finds_sources && process == self.first_process;
        let follows_link = !matches!(access, Access::Replace | Access::Move);
        let Some(path) = self.resolve(path, follows_link) else {
            return;
        };
        let depth = match access {
            Access::Find | Access::Write | Access::Replace => Depth::Kind,
            // CMake checks that each source exists, and must not run again for an edit of one.
            // Elsewhere a file's size or time may stand for its bytes, as it does for make.
            Access::Inspect if is_cmake && is_code(&path) => Depth::Kind,
            Access::List => Depth::Entries,
            _ => Depth::Content,
        };
        let was_there = !self.written.contains(&path);
        let kind = self.visit(&path, depth);
        match access {
            Access::Read if is_cmake && asks_for_sizes_or_times(&path) => {
                self.only_finds_sources = false;
            }
            Access::Move if kind == State::Directory && was_there => {
                self.forbid_reuse(format!("the directory {path} was moved"));
            }
            Access::Write | Access::Update | Access::Replace | Access::Move => {
                // A rename gives its new name just after its old one.
                let is_moving = access == Access::Move && kind == State::Directory;
                if std::mem::replace(&mut self.is_moving_directory, is_moving)
                    && self.places.is_in_work(&path)
                {
                    self.moved_in.push(path.clone());
                }
                self.written.insert(path);
            }
            // The kernel opens a script's interpreter without a system call.
            Access::Execute if matches!(kind, State::File { .. }) => {
                if self.programs.insert(path.clone())
                    && let Some(interpreter) = interpreter_of(&path)
                {
                    self.note(&interpreter, Access::Execute, process);
                }
            }
            _ => {}
        }
    }

    fn is_ignored(&self, path: &str) -> bool {
        let mut ours = self.ignored.iter().map(String::as_str);
        let is_not_file = NOT_FILES.iter().any(|dir| is_within(path, dir));
        is_not_file && !is_within(path, "/dev/shm") ||
        ours.any(|dir| is_within(path, dir))
            // Python checks the source of each of these files, which counts instead.
            || path.contains("/__pycache__")
            // sysbuild's images use the user's own cache of compiler checks, as a clean build does.
            || path.contains("/zephyr/ToolchainCapabilityDatabase")
    }

    /// Walks `path` as the kernel does, and notes each directory and link on the way.
    /// Returns None if the walk ends early, or in a place that is ignored.
    fn resolve(&mut self, path: &str, follows_last_link: bool) -> Option<String> {
        let is_step = |part: &&str| !part.is_empty() && *part != ".";
        let (mut resolved, mut rest) = (String::new(), path.to_owned());
        'links: for _ in 0..MAX_LINKS {
            if self.is_ignored(&rest) {
                return None;
            }
            let mut parts = rest.split('/').filter(is_step).peekable();
            while let Some(part) = parts.next() {
                if part == ".." {
                    self.has_left_application |=
                        self.places.application.as_ref() == Some(&resolved);
                    resolved.truncate(resolved.rfind('/').unwrap_or(0));
                    continue;
                }
                let (parent, is_last) = (resolved.len(), parts.peek().is_none());
                resolved.push('/');
                resolved.push_str(part);
                if is_last && self.is_ignored(&resolved) {
                    return None;
                }
                match self.visit(&resolved, Depth::Kind) {
                    State::Link(target) if follows_last_link || !is_last => {
                        resolved.truncate(if target.starts_with('/') { 0 } else { parent });
                        rest = parts.fold(target, |path, part| path + "/" + part);
                        continue 'links;
                    }
                    State::Directory => {}
                    _ if is_last => {}
                    _ => return None,
                }
            }
            return (!resolved.is_empty()).then_some(resolved);
        }
        None
    }

    /// Notes that the command depends on `path`, unless it made it. Returns what is there now.
    fn visit(&mut self, path: &str, depth: Depth) -> State {
        if self.written.contains(path) {
            return Stat::of(path).kind;
        }
        let stat = match self.seen.get(path) {
            // Another step of this build may have made a directory meanwhile.
            Some(seen) if seen.state == State::Absent && self.places.is_in_work(path) => {
                Stat::of(path)
            }
            Some(seen) if seen.depth >= depth => return seen.stat.kind.clone(),
            _ => Stat::of(path),
        };
        if self.moved_in.iter().any(|dir| is_within(path, dir)) {
            return stat.kind;
        }
        let state = match self.files {
            Some(_) if depth == Depth::Entries && self.places.is_in_work(path) => {
                listing(path, self.places, |name| {
                    !self.is_new(&format!("{path}/{name}"))
                })
            }
            Some(files) => files.state(path, &stat, depth, self.places),
            None => stat.kind.clone(),
        };
        let kind = stat.kind.clone();
        let seen = Seen { stat, depth, state };
        self.seen.insert(path.to_owned(), seen);
        kind
    }

    /// Whether the command has made `path` where there was nothing.
    pub fn is_new(&self, path: &str) -> bool {
        let before = self.seen.get(path);
        self.written.contains(path) && before.is_none_or(|seen| seen.state == State::Absent)
    }

    /// Counts what a step that the command asked for has read and written as the command's own.
    pub fn adopt(&mut self, inputs: Vec<Input>, written: Vec<String>) {
        let (mut listed, mut inputs) = (Vec::new(), inputs);
        inputs.retain(|input| {
            let is_own_listing =
                input.state.depth() == Depth::Entries && self.places.is_in_work(&input.path);
            if is_own_listing {
                listed.push(input.path.clone());
            }
            !is_own_listing && !self.written.contains(&input.path)
        });
        self.adopted.extend(inputs);
        self.written.extend(written);
        for dir in listed {
            self.visit(&dir, Depth::Entries);
        }
    }

    /// Gives the inputs, those in the work directory first. Forbids reuse if one of them changed
    /// while the command ran, or if the command changed anything outside the work directory.
    pub fn take_inputs(&mut self, files: &Files) -> Vec<Input> {
        let mut inputs = std::mem::take(&mut self.adopted);
        for (path, seen) in &self.seen {
            let (is_in_work, is_written) =
                (self.places.is_in_work(path), self.written.contains(path));
            let was_read = seen.state.depth() != Depth::Kind;
            let input = Input {
                path: path.clone(),
                state: seen.state.clone(),
                signature: seen.stat.signature.filter(|_| was_read && !is_in_work),
            };
            let is_unchanged = || match seen.stat.kind {
                State::File { .. } if is_written || seen.stat.signature.is_some() => {
                    Stat::of(path) == seen.stat
                }
                _ => files.holds_now(&input, self.places),
            };
            if !is_in_work && (was_read || is_written) && !is_unchanged() {
                self.why_not_reusable = Some(format!("{path} changed during the build"));
                // `--watch` must not take the command's own output for an edit.
                if is_written {
                    continue;
                }
            }
            // A temporary file's name is random.
            if !(self.is_new(path) && Stat::of(path).kind == State::Absent) {
                inputs.push(input);
            }
        }
        let order = |input: &Input| (!self.places.is_in_work(&input.path), input.state.depth());
        inputs.sort_by(|a, b| (order(a), &a.path).cmp(&(order(b), &b.path)));
        inputs.dedup();
        inputs
    }
}
