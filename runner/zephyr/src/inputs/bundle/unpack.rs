//! Unpacks the chosen images of a bundle into a temporary directory.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path};

use tempfile::TempDir;
use zip::ZipArchive;
use ztest_core::error::Error;

use super::{Entry, FORMAT_VERSION, MANIFEST, Manifest};
use crate::file::BLOCK;
use crate::image::Image;
use crate::inputs::Choice;

const MAX_UNPACKED_BYTES: u64 = 16 << 30;

pub fn unpack(path: &Path, choice: &Choice) -> Result<(TempDir, Vec<Image>), Error> {
    let damaged = |error: io::Error| {
        Error::usage(format!(
            "cannot unpack the bundle {}: {error}",
            path.display()
        ))
    };
    let mut zip = File::open(path)
        .and_then(|file| Ok(ZipArchive::new(io::BufReader::new(file))?))
        .map_err(damaged)?;
    let dir = crate::temp::private_dir().map_err(damaged)?;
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
            .all(|part| matches!(part, Component::Normal(_)))
    }) {
        return Err(damaged(io::Error::other(
            "it names an image outside itself",
        )));
    }
    let wanted: HashSet<_> = entries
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
        .collect::<Result<_, Error>>()?;
    Ok((dir, images))
}

/// The archive's own sum is missing for one that was written as a stream.
fn check_size(zip: &mut ZipArchive<impl Read + io::Seek>) -> io::Result<()> {
    let mut room = MAX_UNPACKED_BYTES;
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index)?;
        let depth = entry.name_raw().split(|&byte| byte == b'/').count();
        let size = entry.size().saturating_add((depth * BLOCK) as u64);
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
