//! Turns the placeholders in Zephyr's source paths into paths that an editor can open.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use ztest_core::record::{CaseResult, Status};

use super::{Image, cmake_variable, find_under};
use crate::file::IMAGE;
use crate::image::dwarf::with_debug_info;

const APPLICATION: &str = "CMAKE_SOURCE_DIR";

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(CMAKE_SOURCE_DIR|ZEPHYR_BASE|WEST_TOPDIR)/([^:\n]+):").expect("a valid pattern")
});

pub struct Sources<'a> {
    image: Option<&'a Image>,
    source_root: Option<&'a Path>,
    compiled_files: OnceCell<BTreeSet<PathBuf>>,
    resolved: HashMap<String, String>,
}

impl<'a> Sources<'a> {
    pub fn new(image: Option<&'a Image>, source_root: Option<&'a Path>) -> Self {
        Self {
            image,
            source_root,
            compiled_files: OnceCell::new(),
            resolved: HashMap::new(),
        }
    }

    /// Leaves the output of passed cases alone, so that a green run never opens the debug information.
    pub fn resolve_in(&mut self, cases: &mut [CaseResult]) {
        for case in cases {
            match &mut case.status {
                Status::Failed(failure) => {
                    for text in [&mut failure.message, &mut failure.detail, &mut case.output] {
                        self.rewrite(text);
                    }
                }
                Status::Skipped { reason } => self.rewrite(reason),
                _ => {}
            }
        }
    }

    fn rewrite(&mut self, text: &mut String) {
        if !text.contains('/') {
            return;
        }
        let replace = |found: &Captures| {
            if !self.resolved.contains_key(&found[0]) {
                let path = self.resolve(&found[1], Path::new(&found[2]));
                self.resolved
                    .insert(found[0].to_owned(), format!("{}:", path.display()));
            }
            self.resolved[&found[0]].clone()
        };
        *text = PLACEHOLDER.replace_all(text, replace).into_owned();
    }

    fn resolve(&self, placeholder: &str, relative: &Path) -> PathBuf {
        let existing = |root: PathBuf| Some(root.join(relative)).filter(|path| path.is_file());
        let found = self
            .source_root
            .and_then(|root| {
                find_under(
                    root,
                    &self
                        .root_in_cmake_cache(placeholder)
                        .unwrap_or_default()
                        .join(relative),
                )
                .filter(|found| found.ends_with(relative))
            })
            .or_else(|| existing(self.root_in_cmake_cache(placeholder)?))
            .or_else(|| self.find_in_debug_info(placeholder, relative))
            .or_else(|| existing(env::var_os(placeholder)?.into()));
        let here = env::current_dir().unwrap_or_default();
        match found {
            Some(path) => path.strip_prefix(here).unwrap_or(&path).to_owned(),
            None if placeholder == "ZEPHYR_BASE" => Path::new("zephyr").join(relative),
            None => relative.to_owned(),
        }
    }

    fn root_in_cmake_cache(&self, placeholder: &str) -> Option<PathBuf> {
        let variable = if placeholder == APPLICATION {
            "APPLICATION_SOURCE_DIR"
        } else {
            placeholder
        };
        cmake_variable(self.image?.build_dir.as_ref()?, variable).ok()?
    }

    fn find_in_debug_info(&self, placeholder: &str, relative: &Path) -> Option<PathBuf> {
        let files = self.compiled_files.get_or_init(|| {
            self.image
                .and_then(|image| compiled_files(&image.file))
                .unwrap_or_default()
        });
        // The simulator has a src/main.c too, so use the files around each match to
        // pick the right one.
        let landmarks: &[&str] = if placeholder == APPLICATION {
            &["prj.conf", "CMakeLists.txt"]
        } else {
            &["Kconfig.zephyr", ".west"]
        };
        let likeness = |file: &&PathBuf| {
            let root = file
                .ancestors()
                .nth(relative.components().count())
                .unwrap_or(file);
            landmarks
                .iter()
                .filter(|landmark| root.join(landmark).exists())
                .count()
        };
        let best = files
            .iter()
            .filter(|file| file.ends_with(relative) && file.is_file())
            .max_by_key(likeness)?;
        (placeholder != APPLICATION || likeness(&best) > 0).then(|| best.clone())
    }
}

fn compiled_files(elf: &Path) -> Option<BTreeSet<PathBuf>> {
    let bytes = IMAGE.map(elf).ok()?;
    with_debug_info(&object::File::parse(&*bytes).ok()?, |debug_info| {
        let rows = debug_info.find_location_range(0, u64::MAX).ok()?;
        let files: BTreeSet<&str> = rows.filter_map(|(_, _, location)| location.file).collect();
        Some(files.into_iter().map(PathBuf::from).collect())
    })?
}
