//! Chooses a flasher, and plans its commands. Planning touches no board and finds every missing file.

mod custom;
mod esp32;
mod jlink;
mod launcher;
mod nordic;
mod openocd;
mod options;
mod probe_rs;
mod programs;
mod pyocd;
mod stm32;
mod task;
pub mod tool;
mod west;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use self::programs::{find_program, programs_of};
pub use self::task::Task;
use crate::record::Failure;

/// How a flasher hands over a board that it holds in reset: it prints `HELD`, waits for a line of
/// input, lets the core run and prints `RELEASED`.
pub mod gate {
    pub const UNCHANGED: &str = "ztest-runner-unchanged";
    pub const HELD: &str = "ztest-runner-held";
    pub const RELEASED: &str = "ztest-runner-released";
}

/// The argument that stands for the path of [`Step::script`].
const SCRIPT_FILE: &str = "{script}";

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub env: Vec<(&'static str, OsString)>,
    pub script: Option<String>,
    /// Output that means failure even under exit status 0.
    pub failure_phrases: &'static [&'static str],
    pub is_gated: bool,
    pub is_worker: bool,
}

pub struct Plan {
    pub flasher: String,
    pub flash: Vec<Step>,
    pub start: Start,
    /// The flasher needs the console's port to itself.
    pub uses_port: bool,
}

/// What starts the image, once the steps of `flash` have ended.
pub enum Start {
    /// A step that speaks the [`gate`] protocol. It may do the flashing too.
    Gate(Step),
    Command(Step),
    Rts,
    /// The last step did, at some moment of its own; or the map's script will.
    ByFlasher,
}

impl Step {
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            ..Self::default()
        }
    }

    pub fn args<S: AsRef<str>>(mut self, arguments: impl IntoIterator<Item = S>) -> Self {
        self.arguments.extend(
            arguments
                .into_iter()
                .map(|argument| argument.as_ref().to_owned()),
        );
        self
    }

    fn path(self, path: &Path) -> Self {
        self.args([path.to_string_lossy()])
    }

    fn name(&self) -> String {
        if self.is_worker {
            "probe-rs".to_owned()
        } else {
            self.program
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        }
    }

    fn words(&self) -> Vec<String> {
        std::iter::once(self.program.to_string_lossy().into_owned())
            .chain(self.arguments.clone())
            .collect()
    }
}

impl Plan {
    pub fn is_by_probe_rs(&self) -> bool {
        self.flasher == "probe-rs"
    }

    fn new(flasher: &str, flash: Vec<Step>, start: Start) -> Self {
        Self {
            flasher: flasher.to_owned(),
            flash,
            start,
            uses_port: false,
        }
    }
}

impl Task<'_> {
    pub async fn plan(&self) -> Result<Plan, Failure> {
        let flashing = &self.board.flashing;
        flashing.withhold_arguments();
        let default = self.default_runner().unwrap_or("probe-rs");
        let mut plan = match flashing.runner.as_deref().unwrap_or(default) {
            _ if flashing.command.is_some() => custom::plan(self),
            runner if let Some(launcher) = self.launcher_for(runner) => {
                launcher::plan(self, launcher, runner)
            }
            "probe-rs" => return probe_rs::plan(self),
            _ if self.may_step_in_for(default) => return probe_rs::step_in_for(self, default),
            "openocd" => openocd::plan(self),
            "jlink" => jlink::plan(self),
            "pyocd" => pyocd::plan(self),
            "nrfjprog" => nordic::plan(self, nordic::Program::Nrfjprog),
            "nrfutil" => nordic::plan(self, nordic::Program::Nrfutil),
            "esp32" => esp32::plan(self),
            "stm32cubeprogrammer" => stm32::plan(self),
            "west" => west::plan(self, self.default_runner()).await,
            other => west::plan(self, Some(other.strip_prefix("west:").unwrap_or(other))).await,
        }?;
        if self.starts_by_probe() {
            plan.start = Start::Gate(probe_rs::start_only(self)?);
        }
        Ok(plan)
    }

    /// zephyr-bazel's launcher takes the place of west, and runs a board's own Python runner.
    fn launcher_for(&self, runner: &str) -> Option<&Path> {
        let is_boards_own =
            self.main().has_runner_source && self.main().flash_runner.as_deref() == Some(runner);
        let needs_west = programs_of(runner) == [Path::new("west")];
        self.settings
            .launcher
            .as_deref()
            .filter(|_| is_boards_own || needs_west)
    }

    /// Whichever tool flashes the board, only probe-rs can stay for the test.
    fn starts_by_probe(&self) -> bool {
        self.rtt_block.is_some() || self.selector.is_some()
    }

    /// Starts the board again after `first` has flashed it.
    pub fn restart(&self, first: &Plan) -> Result<Plan, Failure> {
        match first.is_by_probe_rs() {
            true => probe_rs::plan_without_wiping(self),
            false => Ok(Plan::new(
                &first.flasher,
                Vec::new(),
                Start::Gate(probe_rs::start_only(self)?),
            )),
        }
    }

    /// Prints the stack of a board that hangs. None for a processor that we cannot unwind.
    pub fn stack_step(&self) -> Option<Step> {
        probe_rs::stack_step(self)
    }

    /// A runner that the user named, or gave arguments to, is never replaced.
    fn may_step_in_for(&self, default: &str) -> bool {
        let flashing = &self.board.flashing;
        flashing.runner.is_none()
            && flashing.runner_params.is_empty()
            && self.board.probe.is_some()
            && default != "esp32"
            && self.program(default).is_err()
    }
}
