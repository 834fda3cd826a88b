//! What there is to run: an executable or a build directory, with its cases and settings.

mod config;
mod domains;
pub mod dwarf;
pub mod elf;
mod fingerprint;
mod layout;
pub mod memory;
mod patched;
mod paths;
mod scenario;
mod sources;
mod sysbuild;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};
use ztest_core::catalog::Catalog;
use ztest_core::error::Error;
use ztest_core::judge::Expectations;
use ztest_core::record::Status;

pub use self::config::Config;
pub use self::domains::{Domain, Format, existing};
pub use self::elf::Elf;
pub use self::layout::cmake_variable;
use self::layout::{Location, locate};
use self::memory::Records;
pub use self::paths::{absolute, find_under};
pub use self::scenario::{HarnessKind, Settings, Words};
pub use self::sources::Sources;
use self::sysbuild::Sysbuild;
use crate::file::{BUILD_FILE, IMAGE, ReadError, if_present};

#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error("cannot read {path}: {source}")]
    Unreadable { path: PathBuf, source: io::Error },
    #[error(
        "{dir} holds no image: there is no zephyr/{name}.exe, zephyr/{name}.elf or testbinary in it"
    )]
    NoImage { dir: PathBuf, name: String },
    #[error("{0} is neither an ELF file nor a script that begins with #!")]
    NotAProgram(PathBuf),
    #[error(transparent)]
    File(#[from] ReadError),
    #[error(transparent)]
    Yaml(#[from] crate::yaml::YamlError),
    #[error("{path} is a damaged ELF file: {source}")]
    Damaged {
        path: PathBuf,
        source: object::Error,
    },
}

impl ImageError {
    fn hint(&self) -> Option<&'static str> {
        match self {
            Self::Unreadable { .. } => {
                Some("give a test executable or a Zephyr build directory, and build it first")
            }
            Self::NoImage { .. } => Some(
                "give the directory that `west build -d` names, and check that the build succeeded",
            ),
            Self::NotAProgram { .. } => Some("to judge a saved console, use `ztest-runner replay`"),
            Self::Damaged { .. } => Some("build or copy it again"),
            _ => None,
        }
    }
}

impl From<ImageError> for Error {
    fn from(error: ImageError) -> Self {
        let hints = error.hint().into_iter();
        hints.fold(Self::usage(error), Self::with_hint)
    }
}

/// What the image's `path` is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Origin {
    /// The image itself, or its build directory.
    #[default]
    Path,
    /// A twister-out or a bundle, from which `--scenario` and `--platform` choose it.
    Container,
}

#[derive(Debug, Default)]
pub struct Image {
    /// As the user gave it. It may be a twister-out or a bundle, which holds other images too.
    pub path: PathBuf,
    pub origin: Origin,
    /// Its number among the builds of its scenario in its own twister-out or bundle, if there are several.
    pub instance_in_path: Option<u32>,
    /// The directory that west was given.
    top_dir: Option<PathBuf>,
    /// The ELF file, the script, or the .hex or .bin file.
    pub file: PathBuf,
    /// Of a sysbuild, the main image's.
    pub build_dir: Option<PathBuf>,
    /// The directories of a sysbuild's images; otherwise empty.
    flash_order: Vec<PathBuf>,
    pub scenario: String,
    pub config: Config,
    /// None unless `file` is one.
    pub elf: Option<Elf>,
    /// None when only the console can tell.
    pub cases: Option<Arc<Catalog>>,
    /// What twister has built into the image, to tell its output from another's.
    pub run_id: Option<String>,
    pub settings: Settings,
    /// For a build of west's, the scenarios that it may be, if they would judge it differently.
    pub possible_scenarios: Vec<String>,
    /// The result of a scenario that has no image.
    pub build_status: Option<Status>,
}

impl Image {
    pub fn load(path: &Path) -> Result<Self, ImageError> {
        let sysbuild = Sysbuild::read(path)?;
        let Location {
            file,
            build_dir,
            mut config,
        } = locate(sysbuild.as_ref().map_or(path, |sysbuild| &sysbuild.main))?;
        let bytes = IMAGE.map(&file)?;
        let mut elf = if bytes.starts_with(&object::elf::ELFMAG) {
            Some(
                Elf::parse(&bytes, &mut config).map_err(|source| ImageError::Damaged {
                    path: file.clone(),
                    source,
                })?,
            )
        } else if bytes.starts_with(b"#!") || format_of(&file).is_some() {
            None
        } else {
            return Err(ImageError::NotAProgram(file));
        };

        let top_dir = if sysbuild.is_some() {
            Some(path)
        } else {
            build_dir.as_deref()
        };
        let run_id = top_dir.map(|dir| if_present(BUILD_FILE.read(&dir.join("run_id.txt"))));
        let run_id = run_id.transpose()?.flatten();
        let run_id = run_id.map(|id| String::from_utf8_lossy(&id).trim().to_owned());
        let named_after = top_dir.map_or(path.to_owned(), |dir| {
            dir.canonicalize().unwrap_or(dir.to_owned())
        });
        Ok(Self {
            path: path.to_owned(),
            scenario: named_after
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            top_dir: top_dir.map(Path::to_owned),
            cases: elf.as_mut().and_then(|elf| elf.cases.take()).map(Arc::new),
            flash_order: sysbuild.map_or(Vec::new(), |sysbuild| sysbuild.flash_order),
            file,
            build_dir,
            config,
            elf,
            run_id,
            ..Self::default()
        })
    }

    pub fn unbuilt(board: &str, scenario: &str, status: Status) -> Self {
        let mut image = Self {
            scenario: scenario.to_owned(),
            build_status: Some(status),
            ..Self::default()
        };
        image.config.set("BOARD", board);
        image
    }

    /// Makes it one of the images of a twister-out or a bundle, which knows it as built for `platform`.
    pub fn place_in(&mut self, container: &Path, platform: &str) {
        self.path = container.to_owned();
        self.origin = Origin::Container;
        if !platform.is_empty() {
            self.config.set("BOARD_TARGET", platform);
        }
    }

    pub fn set_settings(&mut self, settings: Settings) {
        self.cases.take_if(|_| settings.harness().has_one_verdict());
        self.settings = settings;
    }

    pub fn is_one_case(&self) -> bool {
        self.config.lacks_ztest() || self.settings.harness().has_one_verdict()
    }

    pub fn is_twisters(&self) -> bool {
        self.run_id.is_some()
    }

    pub fn records(&self) -> Option<Records> {
        Records::parse(&IMAGE.map(&self.file).ok()?)
    }

    pub fn board(&self) -> &str {
        self.config.board()
    }

    /// What west takes as the build directory.
    pub fn top_dir(&self) -> PathBuf {
        absolute(self.top_dir.as_ref().unwrap_or(&self.file))
    }

    /// Whether it can only be firmware for a board, whatever the command line says.
    pub fn is_for_board(&self) -> bool {
        let has_runners = self
            .build_dir
            .as_ref()
            .is_some_and(|dir| dir.join("zephyr/runners.yaml").exists());
        self.elf.is_none() && format_of(&self.file).is_some()
            || has_runners && self.file.extension() == Some("elf".as_ref())
    }

    pub fn holds_text(&self, text: &str) -> bool {
        self.elf.as_ref().is_some_and(|elf| elf.holds_text(text))
    }

    /// Whether the build prints no `START` and no result lines.
    pub fn is_quiet(&self) -> bool {
        self.cases.is_some() && self.config.has("ZTEST") && !self.config.has("ZTEST_VERBOSE_OUTPUT")
    }

    /// What the image and its scenario tell the judge, on top of what the command line has `given`.
    pub fn expectations(&self, given: &Expectations) -> Result<Expectations, Error> {
        Ok(Expectations {
            known: self.cases.clone(),
            run_id: self.run_id.clone(),
            is_ztest: !self.is_one_case(),
            quiet: self.is_quiet(),
            ignore_faults: given.ignore_faults || self.settings.ignore_faults == Some(true),
            expect_reboot: given.expect_reboot || self.settings.expect_reboot == Some(true),
            harness: self
                .settings
                .harness_choice(self.config.shell_prompt())
                .map_err(|cause| Error::usage(format!("in scenario {}, {cause}", self.scenario)))?,
            prints_closing: self.config.has("ZTEST"),
            ignore_qemu_crash: self.settings.ignore_qemu_crash == Some(true),
            has_benchmarks: self.config.has("ZTEST_BENCHMARK"),
            dumps_coverage: self.config.dumps_coverage(),
            ..given.clone()
        })
    }

    pub fn sha256(&self) -> Result<String, ReadError> {
        Ok(format!("{:x}", Sha256::digest(IMAGE.map(&self.file)?)))
    }
}

fn format_of(file: &Path) -> Option<Format> {
    match file.extension()?.to_str()? {
        "hex" => Some(Format::Hex),
        "bin" => Some(Format::Bin),
        _ => None,
    }
}
