//! What a build's `runners.yaml` says about flashing it.
//!
//! Its paths are from the machine that built it, so each is first looked for in
//! this copy of the build.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use ztest_core::error::Error;

use super::paths::{absolute, find_under, is_same_place};
use super::sysbuild::Sysbuild;
use super::{Config, Image};
use crate::file::{IMAGE, if_present};
use crate::yaml;

#[derive(Default, Deserialize)]
struct RunnersYaml {
    #[serde(rename = "flash-runner")]
    flash_runner: Option<String>,
    config: Option<RunnerConfig>,
    args: Option<HashMap<String, Option<Vec<String>>>>,
}

#[derive(Default, Deserialize)]
struct RunnerConfig {
    board_dir: Option<PathBuf>,
    elf_file: Option<PathBuf>,
    hex_file: Option<PathBuf>,
    bin_file: Option<PathBuf>,
    openocd: Option<PathBuf>,
    openocd_search: Option<Vec<PathBuf>>,
    runner_source: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, Deserialize)]
pub enum Format {
    Hex,
    Bin,
    Elf,
}

/// One image to flash. Paths are absolute.
#[derive(Debug, Default)]
pub struct Domain {
    pub dir: Option<PathBuf>,
    pub is_main: bool,
    pub config: Config,
    pub flash_runner: Option<String>,
    /// Under zephyr-bazel, the platform brings its own Python code for that flasher.
    pub has_runner_source: bool,
    pub args: HashMap<String, Vec<String>>,
    pub openocd: Option<PathBuf>,
    pub openocd_search: Vec<PathBuf>,
    /// Set if the build was moved and `runners.yaml` still names an image at the old place.
    pub original_file: Option<PathBuf>,
    board_dir: Option<PathBuf>,
    /// As the build names them, whether or not they exist.
    files: Vec<(Format, PathBuf)>,
    sysbuild: Option<Sysbuild>,
}

impl Domain {
    /// In the order of flashing.
    pub fn all_of(image: &Image) -> Result<Vec<Self>, Error> {
        let Some(main) = &image.build_dir else {
            let file = (
                super::format_of(&image.file)
                    .filter(|_| image.elf.is_none())
                    .unwrap_or(Format::Elf),
                absolute(&image.file),
            );
            return Ok(vec![Self {
                is_main: true,
                files: vec![file],
                ..Self::default()
            }]);
        };
        let dirs = if image.flash_order.is_empty() {
            std::slice::from_ref(main)
        } else {
            &image.flash_order
        };
        dirs.iter()
            .map(|dir| Self::read(&absolute(dir), dir == main))
            .collect()
    }

    fn read(dir: &Path, is_main: bool) -> Result<Self, Error> {
        let path = dir.join("zephyr/runners.yaml");
        let runners: RunnersYaml = match path.exists() {
            true => yaml::read(&path)?,
            false => RunnersYaml::default(),
        };
        let mut config = Config::default();
        config.add_build(dir)?;
        let named = (runners.config).unwrap_or_else(|| usual_files(dir, config.output_name()));
        let args = runners.args.into_iter().flatten();
        let mut domain = Self {
            dir: Some(dir.to_owned()),
            is_main,
            config,
            flash_runner: runners.flash_runner,
            has_runner_source: named.runner_source.is_some(),
            args: args
                .map(|(runner, args)| (runner, args.unwrap_or_default()))
                .collect(),
            openocd: named.openocd,
            openocd_search: named.openocd_search.unwrap_or_default(),
            sysbuild: dir.parent().map(Sysbuild::read).transpose()?.flatten(),
            ..Self::default()
        };
        domain.board_dir = named.board_dir.map(|dir| domain.relocated(&dir));
        let files = [
            (Format::Hex, named.hex_file),
            (Format::Bin, named.bin_file),
            (Format::Elf, named.elf_file),
        ];
        for (format, stated) in files {
            let Some(stated) = stated else { continue };
            let file = domain.made_here(&stated);
            // Check the size limit here, since the flashers that read the file will not.
            if_present(IMAGE.open(&file, |_| Ok(())))?;
            if stated.is_absolute() && !is_same_place(&stated, &file) {
                domain.original_file.get_or_insert(stated);
            }
            domain.files.push((format, file));
        }
        Ok(domain)
    }

    pub fn is_in_moved_sysbuild(&self) -> bool {
        (self.sysbuild.as_ref()).is_some_and(|build| !is_same_place(&build.origin, &build.top))
    }

    /// Maps `path` in the original build to the same file in this copy.
    /// None if it is not in that build.
    fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        let in_sysbuild = self.sysbuild.as_ref().and_then(|build| {
            let inside = path.strip_prefix(&build.origin).ok()?;
            inside.is_relative().then(|| build.top.join(inside))
        });
        in_sysbuild.or_else(|| {
            let is_build = |dir: &&Path| dir.join("zephyr/runners.yaml").exists();
            let origin = path.ancestors().filter(is_build).last()?;
            Some(self.dir.as_ref()?.join(path.strip_prefix(origin).ok()?))
        })
    }

    /// Finds a file that the build made, in this copy.
    /// The original may still exist, but hold another image.
    pub fn made_here(&self, file: &Path) -> PathBuf {
        match &self.dir {
            Some(dir) if file.is_relative() => dir.join("zephyr").join(file),
            Some(dir) => (self.counterpart(file).or_else(|| find_under(dir, file)))
                .unwrap_or(file.to_owned()),
            None => file.to_owned(),
        }
    }

    /// Finds a file of the platform's, which a moved build may have inside itself
    /// or under `$ZEPHYR_BASE`.
    pub fn relocated(&self, path: &Path) -> PathBuf {
        let top = self.sysbuild.as_ref().map(|build| build.top.clone());
        let zephyr_base = std::env::var_os("ZEPHYR_BASE").map(PathBuf::from);
        let roots = [self.dir.clone(), top, zephyr_base].into_iter().flatten();
        let mut known = self.counterpart(path).into_iter().chain([path.to_owned()]);
        (known.find(|path| path.exists()))
            .or_else(|| roots.into_iter().find_map(|root| find_under(&root, path)))
            .unwrap_or(path.to_owned())
    }

    /// The path of a file in the platform's `support` directory. The file need not exist.
    pub fn support_file(&self, name: &str) -> Option<PathBuf> {
        Some(self.board_dir.as_ref()?.join("support").join(name))
    }

    fn path_of(&self, format: Format) -> Option<&Path> {
        let file = self.files.iter().find(|(found, _)| *found == format);
        file.map(|(_, path)| path.as_path())
    }

    /// The file of a format that was asked for by name, signed or not.
    pub fn named(&self, format: Format) -> Result<&Path, Error> {
        match self.path_of(format) {
            Some(path) if path.is_file() => Ok(path),
            Some(path) => Err(missing(path)),
            None => Err(not_built(format, "")),
        }
    }

    /// The first of `formats` that exists.
    /// If the build signs or merges its image, plain files are ignored.
    pub fn file(&self, formats: &[Format]) -> Result<(Format, &Path), Error> {
        let linked = self.path_of(Format::Elf).and_then(Path::file_stem);
        let is_finished = |path: &Path| linked.is_some() && path.file_stem() != linked;
        let has_finished = self.files.iter().any(|(_, path)| is_finished(path));
        let usable: Vec<_> = (formats.iter())
            .filter_map(|format| Some((*format, self.path_of(*format)?)))
            .filter(|(_, path)| !has_finished || is_finished(path))
            .collect();
        match (
            usable.iter().find(|(_, path)| path.is_file()),
            usable.first(),
        ) {
            (Some(found), _) => Ok(*found),
            (None, Some((_, path))) => Err(missing(path)),
            (None, None) => Err(not_built(
                formats[0],
                if has_finished { "signed " } else { "" },
            )),
        }
    }

    /// The address for a `.bin` file, as west works it out.
    /// None if only the devicetree has the offset.
    pub fn load_address(&self) -> Option<u64> {
        let offset = match self.config.has("HAS_FLASH_LOAD_OFFSET") {
            true => self.config.number("FLASH_LOAD_OFFSET")?,
            false => 0,
        };
        self.config
            .number("FLASH_BASE_ADDRESS")?
            .checked_add(offset)
    }
}

/// Stands in for a missing `runners.yaml`.
fn usual_files(dir: &Path, name: &str) -> RunnerConfig {
    let existing = |extension: &str| {
        let stems = [&format!("{name}.signed"), name, "zephyr"];
        let names = stems.map(|stem| PathBuf::from(format!("{stem}.{extension}")));
        names
            .into_iter()
            .find(|name| dir.join("zephyr").join(name).exists())
    };
    RunnerConfig {
        elf_file: existing("elf").or(Some(format!("{name}.elf").into())),
        hex_file: existing("hex"),
        bin_file: existing("bin"),
        ..RunnerConfig::default()
    }
}

pub fn existing(file: impl Into<PathBuf>) -> Result<PathBuf, Error> {
    let file = file.into();
    if file.is_file() {
        Ok(file)
    } else {
        Err(missing(&file))
    }
}

fn missing(path: &Path) -> Error {
    Error::usage(format!("{} is missing", path.display()))
        .with_hint("copy it here with the rest of the build")
}

fn not_built(format: Format, kind: &str) -> Error {
    let format = format!("{format:?}").to_uppercase();
    Error::usage(format!(
        "this flasher needs the image as a {kind}{format} file, and there is none"
    ))
    .with_hint(format!(
        "build with CONFIG_BUILD_OUTPUT_{format}=y, and give the build directory"
    ))
}
