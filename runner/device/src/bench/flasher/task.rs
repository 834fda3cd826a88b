//! What every flasher needs to know: the domains with their arguments and files, the probe and the program.

use std::path::{Path, PathBuf};

use ztest_core::error::Error;
use ztest_zephyr::image::{Domain, Format, Image};

use super::options::{Known, Options};
use super::{Start, Step, find_program, programs_of};
use crate::bench::Settings;
use crate::bench::board::{Board, Port, canonical_serial};
use crate::debug::Selector;

/// The task of flashing one image to one board.
pub struct Task<'a> {
    pub image: &'a Image,
    pub domains: &'a [Domain],
    pub board: &'a Board,
    pub settings: &'a Settings,
    /// Where RTT's control block is, if that is the console.
    pub rtt_block: Option<u64>,
    /// Set when only some of the cases are to run.
    pub selector: Option<&'a Selector>,
}

/// One domain's share of the flashing.
pub(super) struct Part<'a> {
    pub domain: &'a Domain,
    pub options: Options,
    /// Only the first part erases the chip, whichever domain asked for it.
    pub erases: bool,
}

pub(super) struct ChosenFile<'a> {
    pub format: Format,
    pub path: &'a Path,
    /// The load address, for a `.bin` file.
    pub address: Option<u64>,
}

impl ChosenFile<'_> {
    pub fn hex_address(&self) -> Option<String> {
        self.address.map(|address| format!("{address:#x}"))
    }
}

impl Part<'_> {
    /// Corrects a path in a tool's argument, such as `--option=PATH`, if the build has moved.
    pub fn relocated(&self, word: &str) -> String {
        let value_at = word.find('=').filter(|at| !word[..*at].contains('/'));
        let (option, value) = word.split_at(value_at.map_or(0, |at| at + 1));
        let path = Path::new(value);
        let found = match &self.domain.dir {
            _ if path.is_absolute() => Some(self.domain.relocated(path)),
            // Bazel keeps such a file inside the build directory.
            Some(dir) if value.contains('/') && !path.exists() => {
                Some(dir.join(path)).filter(|kept| kept.exists())
            }
            _ => None,
        };
        found.map_or(word.to_owned(), |path| {
            format!("{option}{}", path.display())
        })
    }

    pub fn tool_words(&self) -> Result<Vec<String>, Error> {
        let words = self.options.words("--tool-opt")?;
        Ok(words.iter().map(|word| self.relocated(word)).collect())
    }

    /// Under `--no-reset`, starting the image is left to the map's `post_flash_script`.
    pub fn start(&self, start: Start) -> Start {
        match self.options.wants_reset() {
            true => start,
            false => Start::ByFlasher,
        }
    }
}

impl Task<'_> {
    pub(super) fn main(&self) -> &Domain {
        let main = self.domains.iter().find(|domain| domain.is_main);
        main.unwrap_or(&self.domains[0])
    }

    pub(super) fn default_runner(&self) -> Option<&str> {
        let platforms = self.settings.default_runner.as_deref();
        platforms.or(self.main().flash_runner.as_deref())
    }

    pub(super) fn platform_arguments(&self, runner: &str) -> &[String] {
        match self.default_runner() == Some(runner) {
            true => &self.settings.default_runner_params,
            false => &[],
        }
    }

    /// The build's arguments, then those of Bazel's platform. The user's come after these.
    pub(super) fn default_arguments(&self, domain: &Domain, runner: &str) -> Vec<String> {
        let built = domain.args.get(runner).map_or(&[][..], Vec::as_slice);
        [built, self.platform_arguments(runner)].concat()
    }

    /// Whether one of the user's runner arguments holds one of `texts`.
    pub(super) fn user_says(&self, texts: &[&str]) -> bool {
        let holds_one = |argument: &String| texts.iter().any(|text| argument.contains(text));
        self.board.flashing.runner_params.iter().any(holds_one)
    }

    fn part<'d>(&self, domain: &'d Domain, known: &'static Known) -> Result<Part<'d>, Error> {
        let defaults = self.default_arguments(domain, known.runner);
        let options = Options::parse(known, &defaults, &self.board.flashing.runner_params)?;
        let locked = self.board.probe.as_deref().map(canonical_serial);
        let is_another = |id: &&str| Some(canonical_serial(id)) != locked;
        if let Some(other) = options.users("--dev-id").filter(is_another) {
            return Err(Error::usage(format!("the runner's arguments select probe {other}, which is not that of board `{}`", self.board.id)).with_hint("name the probe with --probe or the map's `probe_id` instead, so that it is the one locked"));
        }
        Ok(Part {
            domain,
            options,
            erases: false,
        })
    }

    pub(super) fn main_part(&self, known: &'static Known) -> Result<Part<'_>, Error> {
        self.part(self.main(), known)
    }

    /// In the order of flashing.
    pub(super) fn parts(&self, known: &'static Known) -> Result<Vec<Part<'_>>, Error> {
        let parts = self.domains.iter().map(|domain| self.part(domain, known));
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        parts[0].erases =
            self.board.flashing.erase || parts.iter().any(|part| part.options.wants_erase());
        Ok(parts)
    }

    /// The serial number of the locked board's probe. Any `--dev-id` in the build is ignored.
    pub(super) fn serial(&self, flasher: &str) -> Result<&str, Error> {
        self.board.probe_serial().ok_or_else(|| {
            Error::bench(format!(
                "{flasher} needs a probe's serial number, and none was found"
            ))
            .with_hint("plug one in, or give the number with --probe")
        })
    }

    pub(super) fn serial_port(&self) -> Option<&str> {
        match &self.board.port {
            Some(Port::Serial(path)) => path.to_str(),
            _ => None,
        }
    }

    pub(super) fn stated_address(&self, domain: &Domain) -> Option<u64> {
        self.board.flashing.address.filter(|_| domain.is_main)
    }

    /// The first of `formats` that the build has. A `.bin` counts only if its address is known.
    pub(super) fn file<'d>(
        &self,
        domain: &'d Domain,
        formats: &[Format],
    ) -> Result<ChosenFile<'d>, Error> {
        let stated = self.stated_address(domain);
        let address = stated.or(domain.load_address());
        let (mut format, mut path) = domain.file(stated.map_or(formats, |_| &[Format::Bin]))?;
        if format == Format::Bin && address.is_none() {
            (format, path) = domain.file(&[Format::Elf]).map_err(|_| {
                Error::usage(format!(
                    "nothing says where in flash {} belongs",
                    path.display()
                ))
                .with_hint("give --flash-address, or build with CONFIG_BUILD_OUTPUT_HEX=y")
            })?;
        }
        Ok(ChosenFile {
            format,
            path,
            address: address.filter(|_| format == Format::Bin),
        })
    }

    /// Finds the flasher's program. A wrong path from the build is ignored, since it may be another
    /// machine's. A wrong path from the user is an error.
    pub(super) fn tool(&self, options: &Options) -> Result<Step, Error> {
        let Known {
            runner, program, ..
        } = options.known;
        let find = |name: &str| find_program(name.as_ref(), &self.settings.tool_dirs);
        let found = match (options.get(program).and_then(find), options.users(program)) {
            (Some(found), _) => found,
            (None, None) => self.program(runner)?,
            (None, Some(name)) => {
                return Err(Error::bench(format!(
                    "`{program}={name}` was not found, or may not be executed"
                )));
            }
        };
        Ok(Step::new(found))
    }

    pub(super) fn program(&self, runner: &str) -> Result<PathBuf, Error> {
        self.program_among(&programs_of(runner), runner)
    }

    pub(super) fn program_among(&self, names: &[PathBuf], runner: &str) -> Result<PathBuf, Error> {
        let dirs = self.settings.tool_dirs.iter();
        let in_tool_dirs = dirs.flat_map(|dir| names.iter().map(|name| dir.join(name)));
        let built_with = self.main().openocd.clone().filter(|_| runner == "openocd");
        // If the user gave a path, never fall back to another copy of the program.
        let (stated, on_path): (Vec<_>, Vec<_>) =
            names.iter().cloned().partition(|name| name.is_absolute());
        let others = built_with.into_iter().chain(on_path);
        let others = others.filter(|_| stated.is_empty());
        let mut candidates = in_tool_dirs.chain(stated.clone()).chain(others);
        candidates
            .find_map(|name| find_program(&name, &[]))
            .ok_or_else(|| {
                let name = names.first();
                Error::bench(format!(
                    "{} is not installed, and the runner `{runner}` needs it",
                    name.map_or(runner.into(), |name| name.to_string_lossy())
                ))
                .with_hint("install it, or give its directory with --tool-dir")
            })
    }

    pub(super) fn refuse_recover(&self, flasher: &str) -> Result<(), Error> {
        match self.board.flashing.recover {
            true => Err(
                Error::usage(format!("{flasher} has no way to recover a protected chip"))
                    .with_hint("use --recover with probe-rs, pyocd, nrfjprog or nrfutil"),
            ),
            false => Ok(()),
        }
    }

    pub(super) fn refuse_address(&self, flasher: &str) -> Result<(), Error> {
        match self.board.flashing.address {
            Some(_) => Err(
                Error::usage(format!("--flash-address cannot be passed to {flasher}"))
                    .with_hint("leave it out, or use `--runner probe-rs`"),
            ),
            None => Ok(()),
        }
    }
}
