//! Writes a bundle.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;
use ztest_core::error::Error;
use ztest_core::id::TestId;

use super::{Entry, FORMAT_VERSION, MANIFEST, Manifest};
use crate::image::{Domain, Format, Image, absolute};
use crate::qemu::Launch;

enum Content {
    Copy(PathBuf),
    Text(String),
}

pub fn write(images: &[(TestId, Image)], to: impl Write + io::Seek) -> Result<(), Error> {
    let mut contents = BTreeMap::new();
    let mut entries = Vec::new();
    for (index, (id, image)) in images.iter().enumerate() {
        let mut path = PathBuf::from(format!("{}", index + 1));
        if image.build_status.is_none() {
            contents.extend(
                files_of(image)?
                    .into_iter()
                    .map(|(name, content)| (path.join(name), content)),
            );
            path.extend(image.file.file_name().filter(|_| image.build_dir.is_none()));
        }
        entries.push(Entry {
            board: image.board().to_owned(),
            scenario: id.label().into_owned(),
            path,
            settings: image.settings.clone(),
            foregone: image.build_status.clone(),
        });
    }
    let manifest = serde_json::to_string_pretty(&Manifest {
        format_version: FORMAT_VERSION,
        images: entries,
    })
    .map_err(Error::usage)?;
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
            Error::usage(format!(
                "cannot add {} to the bundle: {error}",
                name.display()
            ))
        })?;
    }
    zip.finish()
        .map(drop)
        .map_err(|error| Error::usage(format!("cannot write the bundle: {error}")))
}

/// By their names inside the image's directory.
fn files_of(image: &Image) -> Result<BTreeMap<PathBuf, Content>, Error> {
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
    if let Some(run_id) = &image.run_id {
        files.insert("run_id.txt".into(), Content::Text(run_id.clone()));
    }
    let inside = build_dir.strip_prefix(&top).unwrap_or(Path::new(""));
    files.extend(
        launch.map(|launch| (inside.join("build.ninja"), Content::Text(launch.as_ninja()))),
    );
    Ok(files)
}
