//! What a build says about flashing it: `domains.yaml` and each domain's `runners.yaml`.
//!
//! Both hold paths of the machine that built it, so each path is first sought in this copy of the build.

use std::collections::HashMap;

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Config, Image};
use crate::record::Failure;
use crate::yaml::{self, YamlError};

#[derive(Deserialize)]
struct DomainsYaml {
    default: String,
    domains: Vec<DomainEntry>,
    flash_order: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct DomainEntry {
    name: String,
    build_dir: PathBuf,
}

/// The directories of a sysbuild's images.
pub struct Sysbuild {
    pub main: PathBuf,
    pub flash_order: Vec<PathBuf>,
}

impl Sysbuild {
    pub fn read(top: &Path) -> Result<Option<Self>, YamlError> {
        let path = top.join("domains.yaml");
        if !path.exists() {
            return Ok(None);
        }
        let file: DomainsYaml = yaml::read(&path)?;
        let dir = |name: &String| {
            let stated = file
                .domains
                .iter()
                .find(|domain| domain.name == *name)
                .map(|domain| &domain.build_dir);
            let moved = Some(top.join(name)).filter(|dir| dir.is_dir());
            moved
                .or_else(|| find_under(top, stated?))
                .unwrap_or(top.join(name))
        };
        let all = || {
            file.domains
                .iter()
                .map(|domain| domain.name.clone())
                .collect()
        };
        Ok(Some(Self {
            main: dir(&file.default),
            flash_order: file
                .flash_order
                .clone()
                .unwrap_or_else(all)
                .iter()
                .map(dir)
                .collect(),
        }))
    }
}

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
    pub args: HashMap<String, Vec<String>>,
    pub board_dir: Option<PathBuf>,
    /// As the build names them, whether or not they exist.
    pub files: Vec<(Format, PathBuf)>,
    pub openocd: Option<PathBuf>,
    pub openocd_search: Vec<PathBuf>,
}

impl Domain {
    /// In the order of flashing.
    pub fn all_of(image: &Image) -> Result<Vec<Self>, Failure> {
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or(path.to_owned());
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

    fn read(dir: &Path, is_main: bool) -> Result<Self, Failure> {
        let zephyr = dir.join("zephyr");
        let path = zephyr.join("runners.yaml");
        let runners: RunnersYaml = if path.exists() {
            yaml::read(&path)?
        } else {
            RunnersYaml::default()
        };
        let named = runners.config.unwrap_or_else(|| RunnerConfig {
            elf_file: Some("zephyr.elf".into()),
            hex_file: Some("zephyr.hex".into()),
            ..RunnerConfig::default()
        });
        let mut config = Config::default();
        config.add_build(dir);

        let files = [
            (Format::Hex, named.hex_file),
            (Format::Bin, named.bin_file),
            (Format::Elf, named.elf_file),
        ];
        let mut domain = Self {
            dir: Some(dir.to_owned()),
            is_main,
            config,
            flash_runner: runners.flash_runner,
            args: runners
                .args
                .unwrap_or_default()
                .into_iter()
                .map(|(runner, args)| (runner, args.unwrap_or_default()))
                .collect(),
            files: files
                .into_iter()
                .filter_map(|(format, file)| Some((format, in_build(dir, &file?))))
                .collect(),
            openocd: named.openocd,
            ..Self::default()
        };
        domain.board_dir = named.board_dir.map(|dir| domain.relocated(&dir));
        domain.openocd_search = named.openocd_search.unwrap_or_default();
        Ok(domain)
    }

    /// A file of the board's, which a moved build finds inside itself or under `$ZEPHYR_BASE`.
    pub fn relocated(&self, path: &Path) -> PathBuf {
        if path.exists() {
            return path.to_owned();
        }
        let roots = self
            .dir
            .clone()
            .into_iter()
            .chain(std::env::var_os("ZEPHYR_BASE").map(PathBuf::from));
        roots
            .filter_map(|root| find_under(&root, path))
            .next()
            .unwrap_or(path.to_owned())
    }

    /// A file that the build made.
    pub fn output(&self, path: &Path) -> Result<PathBuf, Failure> {
        let found = self
            .dir
            .as_ref()
            .map_or(path.to_owned(), |dir| in_build(dir, path));
        if found.is_file() {
            Ok(found)
        } else {
            Err(missing(&found))
        }
    }

    /// The first file of `formats` that is there. Once the build signs its image, only a signed one will do.
    pub fn file(&self, formats: &[Format]) -> Result<(Format, &Path), Failure> {
        let is_plain = |path: &Path| {
            path.file_stem().is_some_and(|stem| stem == "zephyr") || self.dir.is_none()
        };
        let is_finished_later = self
            .files
            .iter()
            .any(|(format, path)| *format != Format::Elf && !is_plain(path));
        let of_format = |wanted: &Format| self.files.iter().find(|(format, _)| format == wanted);
        let usable: Vec<_> = formats
            .iter()
            .filter_map(of_format)
            .filter(|(_, path)| formats.len() == 1 || !is_finished_later || !is_plain(path))
            .collect();
        match (
            usable.iter().find(|(_, path)| path.is_file()),
            usable.first(),
        ) {
            (Some((format, path)), _) => Ok((*format, path)),
            (None, Some((_, path))) => Err(missing(path)),
            (None, None) => {
                let wanted = format!("{:?}", formats[0]).to_uppercase();
                Err(Failure::usage(format!(
                    "this flasher needs a {wanted} file, and the image has none\nhint: build with CONFIG_BUILD_OUTPUT_{wanted}=y, and give the build directory"
                )))
            }
        }
    }

    /// Where a `.bin` goes, as west works it out.
    pub fn load_address(&self) -> Option<u64> {
        let offset = self
            .config
            .number("FLASH_LOAD_OFFSET")
            .filter(|_| self.config.has("HAS_FLASH_LOAD_OFFSET"));
        self.config
            .number("FLASH_BASE_ADDRESS")?
            .checked_add(offset.unwrap_or(0))
    }
}

fn missing(path: &Path) -> Failure {
    Failure::usage(format!(
        "{} is missing\nhint: copy it here with the rest of the build",
        path.display()
    ))
}

/// This build's copy of `file` comes first: the original may still exist, and hold another image.
fn in_build(dir: &Path, file: &Path) -> PathBuf {
    if file.is_relative() {
        return dir.join("zephyr").join(file);
    }
    let sysbuild = dir.parent().filter(|top| top.join("domains.yaml").exists());
    let copies = sysbuild
        .into_iter()
        .chain([dir])
        .filter_map(|root| Some((root, find_under(root, file)?)));
    // Every domain has a zephyr/zephyr.hex, so the longest match wins.
    let best =
        copies.max_by_key(|(root, copy)| copy.components().count() - root.components().count());
    best.map_or(file.to_owned(), |(_, copy)| copy)
}

/// The longest ending of `path` that exists under `root`.
fn find_under(root: &Path, path: &Path) -> Option<PathBuf> {
    let parts: Vec<_> = path
        .iter()
        .filter(|part| *part != "/" && *part != "..")
        .collect();
    (0..parts.len())
        .map(|skipped| root.join(parts[skipped..].iter().collect::<PathBuf>()))
        .find(|found| found.exists())
}
