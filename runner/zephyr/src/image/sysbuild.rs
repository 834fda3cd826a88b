//! A sysbuild's `domains.yaml`.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::yaml::{self, YamlError};

#[derive(Deserialize)]
struct DomainsYaml {
    default: String,
    #[serde(default)]
    build_dir: PathBuf,
    domains: Vec<DomainEntry>,
    flash_order: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct DomainEntry {
    name: String,
    build_dir: PathBuf,
}

/// The directories of a sysbuild's images.
#[derive(Debug)]
pub struct Sysbuild {
    pub main: PathBuf,
    pub flash_order: Vec<PathBuf>,
    pub top: PathBuf,
    /// The path of `top` at the time of the build.
    pub origin: PathBuf,
}

impl Sysbuild {
    pub fn read(top: &Path) -> Result<Option<Self>, YamlError> {
        let path = top.join("domains.yaml");
        if !path.exists() {
            return Ok(None);
        }
        let file: DomainsYaml = yaml::read(&path)?;
        let dir = |name: &String| {
            let entry = file.domains.iter().find(|domain| domain.name == *name);
            let inside = entry.and_then(|entry| entry.build_dir.strip_prefix(&file.build_dir).ok());
            top.join(
                inside
                    .filter(|dir| dir.is_relative())
                    .unwrap_or(name.as_ref()),
            )
        };
        let flash_order = match &file.flash_order {
            Some(names) => names.iter().map(dir).collect(),
            None => file
                .domains
                .iter()
                .map(|domain| dir(&domain.name))
                .collect(),
        };
        Ok(Some(Self {
            main: dir(&file.default),
            flash_order,
            top: top.to_owned(),
            origin: file.build_dir,
        }))
    }
}
