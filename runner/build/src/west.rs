//! Brings a build directory of west's up to date, as `west flash` does.
//!
//! Even with nothing to do, Zephyr's build takes a quarter of a second. So we watch it once, and
//! skip it for as long as every file that it looked at stays the same.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ztest_core::record::Failure;
use ztest_core::text::printable;
use ztest_zephyr::image::cmake_variable;
use ztest_zephyr::inputs::build_log::failure_of_command;

use crate::cache::{canonical, write_whole};
use crate::files::{Depth, Files, Input, Stat, State};
use crate::observe::{self, Observation};
use crate::places::{Places, is_within};
use crate::step::{contents, memory_file};
use crate::watchlist::Watchlist;

const STAMP: &str = "CMakeFiles/ztest-runner.stamp";

pub struct WestBuild {
    dir: PathBuf,
}

/// Only the signature of a file tells Ninja's view of it, which includes its time.
fn is_unchanged(input: &Input) -> bool {
    let stat = Stat::of(&input.path);
    match input.state {
        State::Listing(_) => Files::default().holds_now(input, &Places::default()),
        State::File { .. } => input.signature.is_some() && input.signature == stat.signature,
        _ => input.state == stat.kind,
    }
}

fn is_compiled_alone(path: &str) -> bool {
    [".c", ".cc", ".cpp", ".S"]
        .iter()
        .any(|ending| path.ends_with(ending))
}

impl WestBuild {
    /// `path` is a build directory, or the image in it. None for a build that twister made, one
    /// that has been moved, and one whose sources are gone.
    pub fn at(path: &Path) -> Option<Self> {
        let dir = match path.is_dir() {
            true => path.to_owned(),
            false if path.ends_with("testbinary") => path.canonicalize().ok()?.parent()?.into(),
            false => {
                let file = path.canonicalize().ok()?;
                let is_in_build = file.parent()?.ends_with("zephyr");
                file.ancestors().nth(2).filter(|_| is_in_build)?.to_owned()
            }
        };
        let variable = |name| cmake_variable(&dir, name).ok().flatten();
        let made_in = variable("CMAKE_CACHEFILE_DIR")?.canonicalize().ok()?;
        let is_twisters = dir.join("run_id.txt").exists() || variable("TC_NAME").is_some();
        let is_ours = made_in == dir.canonicalize().ok()?
            && !is_twisters
            && variable("TC_RUNID").is_none()
            && variable("CMAKE_HOME_DIRECTORY")?.is_dir();
        is_ours.then_some(Self { dir: made_in })
    }

    /// What the last build looked at, and which of those paths have changed since.
    fn stamp(&self) -> Option<(Vec<Input>, Vec<String>)> {
        let inputs: Vec<Input> =
            postcard::from_bytes(&fs::read(self.dir.join(STAMP)).ok()?).ok()?;
        let changed_in = |inputs: &[Input]| -> Vec<String> {
            let changed = inputs.iter().filter(|input| !is_unchanged(input));
            changed.map(|input| input.path.clone()).collect()
        };
        let (first, second) = inputs.split_at(inputs.len() / 2);
        let changed = std::thread::scope(|scope| {
            let other = scope.spawn(|| changed_in(second));
            [changed_in(first), other.join().expect("it does not panic")].concat()
        });
        Some((inputs, changed))
    }

    pub fn update(&self, watchlist: Option<&mut Watchlist>) -> Result<(), Failure> {
        let failed = |error: io::Error| {
            failure_of_command(&format!("error: cannot run `cmake --build`: {error}"))
        };
        // Two runs of Ninja would spoil each other's files.
        let lock = File::open(&self.dir).map_err(failed)?;
        lock.lock().map_err(failed)?;
        let (inputs, outcome) = match self.stamp() {
            Some((inputs, changed)) if changed.is_empty() => (inputs, Ok(())),
            // Watching slows a long build by a fifth. So only the quick one after it is watched,
            // which also repeats any error.
            Some((_, changed)) if !changed.iter().all(|path| is_compiled_alone(path)) => {
                let mut unwatched = self.command();
                unwatched.current_dir(&self.dir);
                unwatched.stdout(Stdio::null()).stderr(Stdio::null());
                unwatched
                    .status()
                    .and_then(|_| self.build())
                    .map_err(failed)?
            }
            _ => self.build().map_err(failed)?,
        };
        if let Some(watchlist) = watchlist {
            let (files, dir) = (Files::default(), canonical(&self.dir).unwrap_or_default());
            let sources = inputs.into_iter().filter(|it| !is_within(&it.path, &dir));
            let with_content = |input: Input| match input.state {
                State::File { .. } if is_unchanged(&input) => {
                    files.input(&input.path, &Places::default())
                }
                State::File { .. } => Input {
                    state: State::Other,
                    signature: None,
                    ..input
                },
                _ => input,
            };
            let application = cmake_variable(&self.dir, "CMAKE_HOME_DIRECTORY")
                .ok()
                .flatten();
            watchlist
                .applications
                .extend(application.and_then(|dir| canonical(&dir).ok()));
            watchlist.add(&sources.map(with_content).collect::<Vec<_>>());
        }
        outcome
    }

    fn command(&self) -> Command {
        let cmake = cmake_variable(&self.dir, "CMAKE_COMMAND").ok().flatten();
        let mut command = Command::new(cmake.filter(|it| it.is_file()).unwrap_or("cmake".into()));
        command.args(["--build", "."]).stdin(Stdio::null());
        command
    }

    fn build(&self) -> io::Result<(Vec<Input>, Result<(), Failure>)> {
        let (output, places) = (memory_file()?, Places::default());
        let mut command = self.command();
        observe::start_in(&mut command, &self.dir)?;
        command
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        let mut seen = Observation::new(None, &places, &[]);
        let status = observe::run(&mut command, &mut seen, None, &|| false)?;
        let inputs = inputs_after(&seen, &self.dir);
        if !status.success() {
            return Ok((
                inputs,
                Err(failure_of_command(&printable(&contents(output)?))),
            ));
        }
        if seen.why_not_reusable.is_none() {
            let stamp = postcard::to_stdvec(&inputs).map_err(io::Error::other)?;
            // Without it, the next run only takes longer.
            let _ = write_whole(&self.dir.join(STAMP), &stamp);
        }
        Ok((inputs, Ok(())))
    }
}

/// The build's own files are taken as they are now, and all others as the build found them.
fn inputs_after(seen: &Observation, build_dir: &Path) -> Vec<Input> {
    // A file has no signature until the clock has moved on from its last change.
    std::thread::sleep(crate::files::KERNEL_TICK);
    let (files, places) = (Files::default(), Places::default());
    let mut inputs = Vec::new();
    for (path, before) in &seen.seen {
        let (is_own, is_written) = (
            Path::new(path).starts_with(build_dir),
            seen.written.contains(path),
        );
        // These are temporary files, and the caches of ccache and Python.
        if is_written && !is_own {
            continue;
        }
        let stat = if is_written {
            Stat::of(path)
        } else {
            before.stat.clone()
        };
        let state = match before.depth {
            Depth::Entries if !is_own => files.state(path, &stat, Depth::Entries, &places),
            _ => stat.kind,
        };
        let (path, signature) = (path.clone(), stat.signature);
        inputs.push(Input {
            path,
            state,
            signature,
        });
    }
    inputs
}
