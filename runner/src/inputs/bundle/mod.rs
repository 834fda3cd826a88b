//! A bundle: one zip file with all that a bench needs to run some images.
//!
//! It holds `bundle.json` and, for each image, a pruned copy of its build directory. Paths of the
//! build machine stay as they are inside; they are resolved as for any build that has moved.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::Choice;
use crate::image::{Domain, Format, Image, Settings};
use crate::record::{Failure, Status};
use crate::target::qemu::Launch;

const FORMAT_VERSION: u32 = 1;
const MANIFEST: &str = "bundle.json";
const MAX_UNPACKED_BYTES: u64 = 16 << 30;
/// What an empty file or directory takes on a disk.
const BLOCK: u64 = 4096;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    images: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    board: String,
    scenario: String,
    /// A build directory or a file, inside the bundle.
    path: PathBuf,
    settings: Settings,
    /// The result of a scenario that was not built.
    foregone: Option<Status>,
}

enum Content {
    Copy(PathBuf),
    Text(String),
}

pub fn is_bundle(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut magic))
            .is_ok()
        && magic == *b"PK\x03\x04"
}

pub fn write(images: &[Image], to: impl Write + io::Seek) -> Result<(), Failure> {
    let mut contents = BTreeMap::new();
    let mut entries = Vec::new();
    for (index, image) in images.iter().enumerate() {
        let mut path = PathBuf::from(format!("{}", index + 1));
        if image.foregone.is_none() {
            contents.extend(
                files_of(image)?
                    .into_iter()
                    .map(|(name, content)| (path.join(name), content)),
            );
            path.extend(image.file.file_name().filter(|_| image.build_dir.is_none()));
        }
        entries.push(Entry {
            board: image.board().to_owned(),
            scenario: image.scenario.clone(),
            path,
            settings: image.settings.clone(),
            foregone: image.foregone.clone(),
        });
    }
    let manifest = serde_json::to_string_pretty(&Manifest {
        format_version: FORMAT_VERSION,
        images: entries,
    })
    .map_err(Failure::usage)?;
    contents.insert(MANIFEST.into(), Content::Text(manifest));

    let mut zip = ZipWriter::new(to);
    for (name, content) in &contents {
        let mut add = || {
            let options = SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
            match content {
                Content::Text(text) => zip
                    .start_file_from_path(name, options)
                    .map_err(io::Error::from)
                    .and_then(|()| zip.write_all(text.as_bytes())),
                Content::Copy(path) => {
                    let mut file = File::open(path)?;
                    zip.start_file_from_path(
                        name,
                        options.unix_permissions(file.metadata()?.permissions().mode()),
                    )?;
                    io::copy(&mut file, &mut zip).map(drop)
                }
            }
        };
        add().map_err(|error| {
            Failure::usage(format!(
                "cannot add {} to the bundle: {error}",
                name.display()
            ))
        })?;
    }
    zip.finish()
        .map(drop)
        .map_err(|error| Failure::usage(format!("cannot write the bundle: {error}")))
}

/// By their names inside the image's directory.
fn files_of(image: &Image) -> Result<BTreeMap<PathBuf, Content>, Failure> {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or(path.to_owned());
    let (top, mut files) = (image.top_dir(), BTreeMap::new());
    let mut add = |path: &Path, name_if_outside: PathBuf| {
        let name = path
            .strip_prefix(&top)
            .ok()
            .filter(|_| image.build_dir.is_some())
            .map_or(name_if_outside, Path::to_owned);
        files.extend(
            path.is_file()
                .then(|| (name, Content::Copy(path.to_owned()))),
        );
    };
    let last_name = |path: &Path| PathBuf::from(path.file_name().unwrap_or_default());
    let Some(build_dir) = image.build_dir.as_deref().map(absolute) else {
        add(&image.file, last_name(&image.file));
        return Ok(files);
    };
    for path in [
        absolute(&image.file),
        build_dir.join("zephyr/.config"),
        top.join("run_id.txt"),
        top.join("domains.yaml"),
    ] {
        add(&path, last_name(&path));
    }

    let launch = Launch::read(image).transpose()?;
    for path in launch.iter().flat_map(Launch::files_in_build) {
        add(&path, last_name(&path));
    }
    for domain in if image.is_for_board() {
        Domain::all_of(image)?
    } else {
        Vec::new()
    } {
        let dir = domain.dir.clone().unwrap_or(build_dir.clone());
        let inside = dir.strip_prefix(&top).unwrap_or(Path::new(""));
        let words = domain
            .args
            .values()
            .flatten()
            .flat_map(|argument| argument.split(['=', ' ', '\'', '"']));
        let named = words
            .filter(|word| word.starts_with('/'))
            .map(|word| domain.relocated(word.as_ref()));
        let own = [dir.join("zephyr/.config"), dir.join("zephyr/runners.yaml")];
        for path in [Format::Hex, Format::Bin, Format::Elf]
            .iter()
            .filter_map(|format| domain.named(*format).ok())
            .map(Path::to_owned)
            .chain(own)
            .chain(named)
        {
            add(&path, inside.join(last_name(&path)));
        }
        if let Some(support) = domain.support_file("") {
            let board = last_name(support.parent().unwrap_or(&support));
            for file in fs::read_dir(support).into_iter().flatten().flatten() {
                add(
                    &file.path(),
                    inside.join(&board).join("support").join(file.file_name()),
                );
            }
        }
    }
    let inside = build_dir.strip_prefix(&top).unwrap_or(Path::new(""));
    files.extend(
        launch.map(|launch| (inside.join("build.ninja"), Content::Text(launch.as_ninja()))),
    );
    Ok(files)
}

pub fn unpack(path: &Path, choice: &Choice) -> Result<(TempDir, Vec<Image>), Failure> {
    let damaged = |error: io::Error| {
        Failure::usage(format!(
            "cannot unpack the bundle {}: {error}",
            path.display()
        ))
    };
    let mut zip = File::open(path)
        .and_then(|file| Ok(ZipArchive::new(io::BufReader::new(file))?))
        .map_err(damaged)?;
    let dir = tempfile::tempdir().map_err(damaged)?;
    if zip.index_for_name(MANIFEST).is_none() {
        return Err(damaged(io::Error::other(
            "it has no bundle.json, so `ztest-runner bundle` did not make it",
        )));
    }
    check_size(&mut zip).map_err(damaged)?;
    extract(&mut zip, dir.path(), |name| name == MANIFEST).map_err(damaged)?;
    let manifest: Manifest =
        crate::json::read_versioned(&dir.path().join(MANIFEST), FORMAT_VERSION)?;
    let entries: Vec<_> = manifest
        .images
        .into_iter()
        .filter(|entry| choice.includes(&entry.board, &entry.scenario))
        .collect();
    if entries.iter().any(|entry| {
        !entry
            .path
            .components()
            .all(|part| matches!(part, std::path::Component::Normal(_)))
    }) {
        return Err(damaged(io::Error::other(
            "it names an image outside itself",
        )));
    }
    let wanted: std::collections::HashSet<_> = entries
        .iter()
        .filter_map(|entry| entry.path.iter().next())
        .collect();
    extract(&mut zip, dir.path(), |name| {
        name.iter()
            .next()
            .is_some_and(|first| wanted.contains(first))
    })
    .map_err(damaged)?;

    let load = |entry: Entry| {
        let mut image = match entry.foregone {
            Some(status) => Image::unbuilt(&entry.board, &entry.scenario, status),
            None => Image::load(&dir.path().join(&entry.path))?,
        };
        image.scenario = entry.scenario;
        image.set_settings(entry.settings);
        image.place_in(path, &entry.board);
        Ok(image)
    };
    let images = entries
        .into_iter()
        .map(load)
        .collect::<Result<_, Failure>>()?;
    Ok((dir, images))
}

/// The archive's own sum is missing for one that was written as a stream.
fn check_size(zip: &mut ZipArchive<impl Read + io::Seek>) -> io::Result<()> {
    let mut room = MAX_UNPACKED_BYTES;
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index)?;
        let depth = entry.name_raw().split(|&byte| byte == b'/').count() as u64;
        let size = entry.size().saturating_add(depth * BLOCK);
        room = room.checked_sub(size).ok_or(io::Error::other(
            "it would take more than 16 GiB, the limit for a bundle",
        ))?;
    }
    Ok(())
}

/// Makes plain files only, so no link can lead a later entry out of `dir`.
fn extract(
    zip: &mut ZipArchive<impl Read + io::Seek>,
    dir: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> io::Result<()> {
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        let name = entry
            .enclosed_name()
            .ok_or(io::Error::other("an entry's name leads outside it"))?;
        if !entry.is_dir() && is_wanted(&name) {
            let (path, size) = (dir.join(name), entry.size());
            fs::create_dir_all(path.parent().unwrap_or(dir))?;
            let mode = entry.unix_mode().unwrap_or(0) & 0o111 | 0o644;
            // One byte more, so that the reader reaches the end and checks the CRC.
            io::copy(
                &mut entry.by_ref().take(size + 1),
                &mut File::options()
                    .write(true)
                    .create_new(true)
                    .mode(mode)
                    .open(path)?,
            )?;
        }
    }
    Ok(())
}
