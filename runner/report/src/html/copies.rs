//! `--copy-files`: the whole files, in a directory beside the page.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::model::Report;
use crate::source::Source;

/// Only a directory with this file is ours to replace.
const MARK: &str = "ztest-runner-report.txt";

pub fn holds_copies(dir: &Path) -> bool {
    dir.join(MARK).is_file()
}

/// Each file's path, relative to the page.
pub type Copies<'a> = HashMap<&'a Source, String>;

pub fn directory_for(page: &Path) -> PathBuf {
    let stem = page.file_stem().unwrap_or_default().to_string_lossy();
    page.with_file_name(format!("{stem}_files"))
}

pub fn copy_files<'a>(report: &'a Report, dir: &Path) -> io::Result<Copies<'a>> {
    if let Ok(real) = dir.canonicalize() {
        let is_inside =
            |input: &PathBuf| input.canonicalize().is_ok_and(|it| it.starts_with(&real));
        if !holds_copies(dir) || report.inputs().any(is_inside) {
            return Err(io::Error::other(
                "it is there already, and holds more than an earlier report's copies",
            ));
        }
        fs::remove_dir_all(dir)?;
    }
    fs::create_dir_all(dir)?;
    let mark = "`ztest-runner report --copy-files` wrote this directory, and will replace it.\n";
    fs::write(dir.join(MARK), mark)?;
    let dir_name = dir.file_name().unwrap_or_default().to_string_lossy();
    let mut copies = Copies::new();
    for file in report.attachments() {
        let Some(source) = file
            .source
            .as_ref()
            .ok()
            .filter(|it| !copies.contains_key(it))
        else {
            continue;
        };
        let name = file.name.rsplit('/').next().unwrap_or("");
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
        let name = format!(
            "{}-{}",
            copies.len() + 1,
            &name[name.len().saturating_sub(200)..]
        );
        source.copy(0, source.size, &mut File::create(dir.join(&name))?)?;
        copies.insert(source, format!("{dir_name}/{name}"));
    }
    Ok(copies)
}
