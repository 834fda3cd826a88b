//! What there is to run: an executable or a build directory, with its cases and settings.

mod config;
mod domains;
mod elf;
mod sources;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;
use sha2::{Digest, Sha256};

pub use self::config::Config;
use self::domains::Sysbuild;
pub use self::domains::{Domain, Format, existing};
pub use self::elf::Elf;
pub use self::sources::Sources;
use crate::catalog::Catalog;
use crate::judge::Expectations;
use crate::record::Failure;

/// Where a build directory has its image. The first that exists counts.
const BUILD_OUTPUTS: [&str; 7] = [
    "zephyr/zephyr.exe",
    "testbinary",
    "zephyr/zephyr.elf",
    "zephyr/zephyr.signed.hex",
    "zephyr/zephyr.signed.bin",
    "zephyr/zephyr.hex",
    "zephyr/zephyr.bin",
];

#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error(
        "cannot read {path}: {source}\nhint: give a test executable or a Zephyr build directory, and build it first"
    )]
    Unreadable { path: PathBuf, source: io::Error },
    #[error(
        "{0} holds no image: there is no zephyr/zephyr.exe, zephyr/zephyr.elf or testbinary in it\nhint: give the directory that `west build -d` names, and check that the build succeeded"
    )]
    NoImage(PathBuf),
    #[error(
        "{0} is neither an ELF file nor a script that begins with #!\nhint: to judge a saved console, use `ztest-runner replay`"
    )]
    NotAProgram(PathBuf),
    #[error(transparent)]
    Yaml(#[from] crate::yaml::YamlError),
    #[error("{path} is a damaged ELF file: {source}\nhint: build or copy it again")]
    Damaged {
        path: PathBuf,
        source: object::Error,
    },
}

impl From<ImageError> for Failure {
    fn from(error: ImageError) -> Self {
        Self::usage(error)
    }
}

#[derive(Debug)]
pub struct Image {
    /// As the user gave it.
    pub path: PathBuf,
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
    run_id: Option<String>,
}

impl Image {
    pub fn load(path: &Path) -> Result<Self, ImageError> {
        let sysbuild = Sysbuild::read(path)?;
        let (file, build_dir) = locate(sysbuild.as_ref().map_or(path, |sysbuild| &sysbuild.main))?;
        let bytes = map(&file).map_err(|source| ImageError::Unreadable {
            path: file.clone(),
            source,
        })?;
        let mut config = Config::default();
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

        if let Some(dir) = &build_dir {
            config.add_build(dir);
        }
        let top_dir = if sysbuild.is_some() {
            Some(path)
        } else {
            build_dir.as_deref()
        };
        let run_id = top_dir
            .and_then(|dir| fs::read(dir.join("run_id.txt")).ok())
            .map(|id| String::from_utf8_lossy(&id).trim().to_owned());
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
            cases: elf.as_mut().and_then(|elf| elf.cases.take()).map(Arc::new),
            flash_order: sysbuild.map_or(Vec::new(), |sysbuild| sysbuild.flash_order),
            file,
            build_dir,
            config,
            elf,
            run_id,
        })
    }

    /// Loads each image once. Those that would share a board and a name are named by their paths.
    pub fn load_all(paths: &[PathBuf]) -> Result<Vec<Self>, ImageError> {
        let paths: indexmap::IndexSet<_> = paths.iter().collect();
        let mut images = paths
            .into_iter()
            .map(|path| Self::load(path))
            .collect::<Result<Vec<_>, _>>()?;
        let identity = |image: &Self| (image.board().to_owned(), image.scenario.clone());
        let mut uses: HashMap<_, usize> = HashMap::new();
        for image in &images {
            *uses.entry(identity(image)).or_default() += 1;
        }
        for image in images.iter_mut().filter(|image| uses[&identity(image)] > 1) {
            image.scenario = image.path.display().to_string();
        }
        Ok(images)
    }

    pub fn board(&self) -> &str {
        self.config.board()
    }

    /// What west takes as the build directory.
    pub fn top_dir(&self) -> PathBuf {
        let dir = self
            .build_dir
            .as_ref()
            .filter(|_| self.flash_order.is_empty())
            .unwrap_or(&self.path);
        std::path::absolute(dir).unwrap_or(dir.clone())
    }

    /// Whether it can only be firmware for a board, whatever the command line says.
    pub fn is_for_board(&self) -> bool {
        let has_runners = self
            .build_dir
            .as_ref()
            .is_some_and(|dir| dir.join("zephyr/runners.yaml").exists());
        self.elf.is_none() && format_of(&self.file).is_some()
            || has_runners && self.file.ends_with("zephyr.elf")
    }

    pub fn holds_text(&self, text: &str) -> bool {
        self.elf.as_ref().is_some_and(|elf| elf.holds_text(text))
    }

    /// Whether the build prints no `START` and no result lines.
    pub fn is_quiet(&self) -> bool {
        self.cases.is_some() && self.config.has("ZTEST") && !self.config.has("ZTEST_VERBOSE_OUTPUT")
    }

    /// What the image itself tells the judge, on top of `settings`.
    pub fn expectations(&self, settings: &Expectations) -> Expectations {
        Expectations {
            known: self.cases.clone(),
            run_id: self.run_id.clone(),
            is_ztest: !self.config.lacks_ztest(),
            quiet: self.is_quiet(),
            ..settings.clone()
        }
    }

    pub fn sha256(&self) -> io::Result<String> {
        Ok(format!("{:x}", Sha256::digest(map(&self.file)?)))
    }
}

fn format_of(file: &Path) -> Option<Format> {
    match file.extension()?.to_str()? {
        "hex" => Some(Format::Hex),
        "bin" => Some(Format::Bin),
        _ => None,
    }
}

/// The image's file and, if it is part of one, its build directory.
fn locate(path: &Path) -> Result<(PathBuf, Option<PathBuf>), ImageError> {
    let metadata = fs::metadata(path).map_err(|source| ImageError::Unreadable {
        path: path.to_owned(),
        source,
    })?;
    let image_in = |dir: &Path| {
        BUILD_OUTPUTS
            .iter()
            .map(|name| dir.join(name))
            .find(|file| file.is_file())
    };
    if metadata.is_dir() {
        return Ok((
            image_in(path).ok_or(ImageError::NoImage(path.to_owned()))?,
            Some(path.to_owned()),
        ));
    }
    if !metadata.is_file() {
        return Err(ImageError::NotAProgram(path.to_owned()));
    }
    let whole = std::path::absolute(path).unwrap_or(path.to_owned());
    let is_build_output =
        whole.ends_with("zephyr/zephyr.exe") || whole.ends_with("zephyr/zephyr.elf");
    let build_dir = whole.ancestors().nth(2).filter(|_| is_build_output);
    // native_sim's zephyr.elf is only an input of the last link.
    Ok((
        build_dir.and_then(image_in).unwrap_or(path.to_owned()),
        build_dir.map(Path::to_owned),
    ))
}

fn map(path: &Path) -> io::Result<Mmap> {
    let file = File::open(path)?;
    // SAFETY: the map is only read, briefly, and linkers replace their output rather than rewrite
    // it. Reading the whole file instead would cost milliseconds for its debug information.
    unsafe { Mmap::map(&file) }
}
