//! One build, in a new work directory.

use std::fs;
use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;
use ztest_core::text::printable;

use crate::builder::Builder;
use crate::cache::{CompilerChecks, Lease};
use crate::environment::Environment;
use crate::files::{Depth, Input, Stat, State};
use crate::places::Places;
use crate::step::{self, Kind, Ran, Step};
use crate::{ninja, python};

/// Why a build has not reached its end.
#[derive(Debug)]
pub enum Stopped {
    /// A command has failed, and printed this.
    Failed(String),
    Io(io::Error),
}

impl From<io::Error> for Stopped {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// What the steps have read and printed so far.
#[derive(Default)]
pub struct Trail {
    /// One input for each path, and one more for a directory's entries or a file's bytes.
    pub inputs: FxHashMap<String, [Option<Input>; 2]>,
    pub log: String,
    /// Why the inputs are not all known.
    pub why_not_reusable: Option<String>,
}

pub struct Work<'a> {
    pub builder: &'a Builder,
    pub lease: Lease,
    pub places: Places,
    pub build_dir: String,
    /// The directory of the application's CMakeLists.txt.
    pub application: String,
    pub environment: Environment,
    /// What is in these paths is no input.
    pub ignored: Vec<String>,
    pub trail: Mutex<Trail>,
    stored_bytes: AtomicU64,
}

impl Trail {
    pub fn add(&mut self, input: Input, places: &Places) {
        let at = usize::from(input.state.depth() != Depth::Kind);
        match self
            .inputs
            .get(&input.path)
            .and_then(|known| known[at].as_ref())
        {
            // If the edit were undone later, the image would pass for one of the first state.
            Some(known) if known.state != input.state && !places.is_in_work(&input.path) => {
                self.why_not_reusable = Some(format!("{} changed during the build", input.path));
            }
            Some(_) => {}
            None => {
                let known = self.inputs.entry(input.path.clone()).or_default();
                known[at] = Some(input);
            }
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.inputs.values().flatten().flatten()
    }
}

impl<'a> Work<'a> {
    pub fn new(builder: &'a Builder) -> io::Result<Self> {
        let lease = builder.cache.new_work()?;
        let dir = &lease.dir;
        let (build_dir, temporary) = (format!("{dir}/build"), format!("{dir}/tmp"));
        for dir in [&build_dir, &temporary, &format!("{dir}/empty")] {
            fs::create_dir(dir)?;
        }
        let mut environment = builder.environment.clone();
        environment.insert("TMPDIR".to_owned(), temporary.clone());
        // Without this, twister's filter writes its parser into the user's Zephyr.
        environment.insert("PARSETAB_DIR".to_owned(), temporary.clone());
        // Some modules use ccache by themselves, and its hits would hide what a step depends on.
        environment.insert("CCACHE_DISABLE".to_owned(), "1".to_owned());
        let runner = std::env::current_exe()?.display().to_string();
        let checks = CompilerChecks::of(&builder.cache).dir;
        Ok(Self {
            builder,
            places: Places::of_work(dir),
            ignored: vec![temporary, checks, runner],
            lease,
            build_dir,
            application: String::new(),
            environment,
            trail: Mutex::default(),
            stored_bytes: AtomicU64::new(0),
        })
    }

    /// A command that runs in an empty directory.
    pub fn step(&self, words: impl IntoIterator<Item = impl Into<String>>) -> Step {
        Step {
            words: words.into_iter().map(Into::into).collect(),
            dir: format!("{}/empty", self.lease.dir),
            environment: self.environment.clone(),
            ..Step::default()
        }
    }

    pub fn check_not_cancelled(&self) -> io::Result<()> {
        match self.builder.is_cancelled() {
            true => Err(io::ErrorKind::Interrupted.into()),
            false => Ok(()),
        }
    }

    pub fn note_stored(&self, bytes: u64) {
        self.stored_bytes.fetch_add(bytes, Ordering::Relaxed);
    }

    /// Counts what the steps have stored towards the cache's limit.
    pub fn settle_size(&self) {
        let added = self.stored_bytes.swap(0, Ordering::Relaxed);
        if added > 0 {
            let _ = self.builder.cache.count(added as i64);
        }
    }

    /// Returns what the command printed.
    fn follow(&self, step: &Step, ran: Ran) -> Result<String, Stopped> {
        let mut printed = printable(&ran.output.stdout).into_owned();
        let mut trail = self.trail.lock().unwrap();
        ran.inputs
            .into_iter()
            .for_each(|input| trail.add(input, &self.places));
        trail.why_not_reusable = trail.why_not_reusable.take().or(ran.why_not_reusable);
        if ran.output.code != 0 {
            let command = ztest_core::text::shell_line(&step.words);
            trail.log += &format!("FAILED: {command}\n");
            if printed.trim().is_empty() {
                printed = format!("error: exit code {} from {command}\n", ran.output.code);
            }
        }
        trail.log += &printed;
        match ran.output.code {
            0 => Ok(printed),
            _ => Err(Stopped::Failed(printed)),
        }
    }

    pub fn output_of(&self, step: &Step) -> Result<String, Stopped> {
        self.check_not_cancelled()?;
        self.follow(step, step::run(step, self)?)
    }

    pub fn run(&self, step: &Step) -> Result<(), Stopped> {
        self.output_of(step).map(drop)
    }

    /// Fails as Ninja does if a file that no rule makes is missing.
    pub fn require(&self, path: &str) -> Result<(), Stopped> {
        let (state, path) = (Stat::of(path).kind, path.to_owned());
        let is_missing = state == State::Absent;
        let missing = format!("error: {path} is needed, but is missing, and no rule makes it");
        let input = Input {
            path,
            state,
            signature: None,
        };
        self.trail.lock().unwrap().add(input, &self.places);
        if is_missing {
            Err(Stopped::Failed(missing))
        } else {
            Ok(())
        }
    }

    /// Runs CMake with `arguments`, which name the source and build directories.
    pub fn configure(&self, arguments: &[String]) -> Result<(), Stopped> {
        let builder = self.builder;
        let checks = CompilerChecks::of(&builder.cache);
        let mut step = self.step([
            "cmake".to_owned(),
            "-DUSE_CCACHE=0".to_owned(),
            format!("-DUSER_CACHE_DIR={}", checks.dir),
        ]);
        if let Some(python) = &builder.python {
            let launcher = python::launcher(python, &builder.cache)?;
            step.words.push(format!("-DPython3_EXECUTABLE={launcher}"));
        }
        step.words.extend_from_slice(arguments);
        step.reads = ["CMakeLists.txt", "prj.conf"]
            .map(|name| format!("{}/{name}", self.application))
            .into();
        let generation = checks.update(&[], &builder.files)?;
        step.kind = Kind::Configure { generation };
        let ran = step::run(&step, self)?;
        if !ran.programs.is_empty() {
            checks.update(&ran.programs, &builder.files)?;
        }
        self.follow(&step, ran).map(drop)
    }

    /// Builds what CMake has configured. In each command, the `substitutions` are made first.
    pub fn make(&self, substitutions: &[(String, String)]) -> Result<(), Stopped> {
        ninja::make(self, &self.build_dir, substitutions)
    }

    /// Removes the work directory.
    pub fn discard(self) {
        self.settle_size();
        let dir = self.lease.dir.clone();
        drop(self.lease);
        self.builder.cache.discard(dir.as_ref());
    }
}
