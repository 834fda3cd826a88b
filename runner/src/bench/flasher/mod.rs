//! Chooses a flasher, and plans its commands. Planning touches no board and finds every missing file.

mod esp32;
mod jlink;
mod nordic;
mod opaque;
mod openocd;
mod options;
mod probe_rs;
mod programs;
mod pyocd;
mod stm32;
pub mod tool;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use self::options::{Known, Options};
pub use self::programs::{find_program, programs_of};
use super::board::Board;
use super::{Settings, fault};
use crate::image::{Domain, Format, Image};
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
    /// The last step did, at some moment of its own.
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

/// One image, to go on one board.
pub struct Task<'a> {
    pub image: &'a Image,
    pub domains: &'a [Domain],
    pub board: &'a Board,
    pub settings: &'a Settings,
    /// Where RTT's control block is, if that is the console.
    pub rtt_block: Option<u64>,
}

impl Task<'_> {
    fn main(&self) -> &Domain {
        self.domains
            .iter()
            .find(|domain| domain.is_main)
            .unwrap_or(&self.domains[0])
    }

    fn default_runner(&self) -> Option<&str> {
        self.settings
            .default_runner
            .as_deref()
            .or(self.main().flash_runner.as_deref())
    }

    /// Those of Bazel's platform, then the map's and the command line's.
    fn extra_arguments(&self, runner: &str) -> Vec<String> {
        let platform = if self.default_runner() == Some(runner) {
            &self.settings.default_runner_params[..]
        } else {
            &[]
        };
        [platform, &self.board.flashing.runner_params].concat()
    }

    fn options(&self, domain: &Domain, known: &Known) -> Result<Options, Failure> {
        let built = domain.args.get(known.runner).cloned().unwrap_or_default();
        Options::parse(known, &[built, self.extra_arguments(known.runner)].concat())
    }

    /// Each domain with its options, and whether to erase before it: once, before all.
    fn each_domain(&self, known: &Known) -> Result<Vec<(&Domain, Options, bool)>, Failure> {
        let options = self
            .domains
            .iter()
            .map(|domain| self.options(domain, known))
            .collect::<Result<Vec<_>, _>>()?;
        let erases = self.board.flashing.erase || options.iter().any(Options::wants_erase);
        Ok(self
            .domains
            .iter()
            .zip(options)
            .enumerate()
            .map(|(index, (domain, options))| (domain, options, erases && index == 0))
            .collect())
    }

    /// The board that was locked outranks any `--dev-id` of the build's.
    fn serial(&self, runner: &str) -> Result<&str, Failure> {
        self.board.probe_serial().ok_or(fault(format!("{runner} needs a probe, and none was found\nhint: plug one in, or give its serial number with --probe")))
    }

    fn bin_address(&self, domain: &Domain, format: Format) -> Result<Option<u64>, Failure> {
        let address = self
            .board
            .flashing
            .address
            .filter(|_| domain.is_main)
            .or(domain.load_address());
        let unknown = || {
            Failure::usage(
                "nothing says where in flash the .bin file belongs\nhint: give --flash-address, or the build directory",
            )
        };
        (format == Format::Bin)
            .then(|| address.ok_or_else(unknown))
            .transpose()
    }

    fn program(&self, runner: &str, stated: Option<&Path>) -> Result<PathBuf, Failure> {
        let stated = stated.and_then(|name| find_program(name, &self.settings.tool_dirs));
        stated.or_else(|| self.installed(runner)).ok_or_else(|| {
            let name = programs_of(runner).first().map_or(runner.into(), |name| name.to_string_lossy().into_owned());
            fault(format!("{name} is not installed, and this board is flashed with it\nhint: install it or give its directory with --tool-dir; or try `--runner probe-rs`, which is built in"))
        })
    }

    fn installed(&self, runner: &str) -> Option<PathBuf> {
        let built_with = self.main().openocd.clone().filter(|_| runner == "openocd");
        let own = |name: &PathBuf| {
            self.settings
                .tool_dirs
                .iter()
                .map(|dir| dir.join(name))
                .find(|path| path.is_file())
        };
        let names: Vec<_> = programs_of(runner)
            .iter()
            .find_map(own)
            .into_iter()
            .chain(built_with)
            .chain(programs_of(runner))
            .collect();
        names.iter().find_map(|name| find_program(name, &[]))
    }

    fn refuse_recover(&self, runner: &str) -> Result<(), Failure> {
        match self.board.flashing.recover {
            true => Err(Failure::usage(format!(
                "{runner} has no way to recover a protected chip\nhint: use --recover with probe-rs, nrfjprog or nrfutil"
            ))),
            false => Ok(()),
        }
    }

    pub async fn plan(&self) -> Result<Plan, Failure> {
        let flashing = &self.board.flashing;
        let default = self.default_runner().unwrap_or("probe-rs");
        let can_step_in = self.installed(default).is_none()
            && self.board.probe.is_some()
            && flashing.runner_params.is_empty()
            && default != "esp32";
        let runner =
            flashing
                .runner
                .as_deref()
                .unwrap_or(if can_step_in { "probe-rs" } else { default });
        let mut plan = match runner {
            _ if flashing.command.is_some() => opaque::custom(self),
            "probe-rs" => return probe_rs::plan(self),
            "openocd" => openocd::plan(self),
            "jlink" => jlink::plan(self),
            "pyocd" => pyocd::plan(self),
            "nrfjprog" => nordic::nrfjprog(self),
            "nrfutil" => nordic::nrfutil(self),
            "esp32" => esp32::plan(self),
            "stm32cubeprogrammer" => stm32::plan(self),
            "west" => opaque::west(self, self.default_runner()).await,
            other => opaque::west(self, Some(other.strip_prefix("west:").unwrap_or(other))).await,
        }?;
        if self.rtt_block.is_some() {
            plan.start = Start::Gate(probe_rs::start_only(self)?);
        }
        Ok(plan)
    }
}
