//! Plans a flasher's commands. Missing files are reported here, before any board is touched.

mod choice;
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

/// The protocol by which a flasher holds a board in reset until the console is ready. It prints
/// `HELD`, waits for a line of input, lets the core run and prints `RELEASED`.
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
    /// A likely cause, to be shown if the step fails.
    pub failure_hint: Option<String>,
}

pub struct Plan {
    pub flasher: String,
    pub flash: Vec<Step>,
    pub start: Start,
    /// The flasher needs the console's port to itself.
    pub uses_port: bool,
    pub resets: Resets,
}

/// Ways to reset a board whose flasher has already started the image. The probe is tried first.
#[derive(Default)]
pub struct Resets {
    /// Speaks the [`gate`] protocol. If it fails, the run goes on without it.
    pub by_probe: Option<Step>,
    pub by_tool: Option<Step>,
}

/// What starts the image, once the steps of `flash` have ended.
pub enum Start {
    /// A step that speaks the [`gate`] protocol. It may do the flashing too.
    Gate(Step),
    Command(Step),
    Rts,
    /// The last flashing step has already started it, or the map's script will.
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
            resets: Resets::default(),
        }
    }
}
