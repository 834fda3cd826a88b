//! From the paths on the command line to images, each with its scenario's settings.

mod alt_config;
pub mod build_log;
pub mod bundle;
mod choice;
mod identity;
mod scenarios;
mod twister;
pub mod twister_json;
mod west_build;

use std::path::{Path, PathBuf};

use tempfile::TempDir;
use ztest_core::error::{Error, ErrorKind};
use ztest_core::id::TestId;

pub use self::choice::Choice;
use self::scenarios::Finder;
pub use self::twister::is_build_dir;
use crate::image::Image;

#[derive(Default)]
pub struct Inputs {
    pub images: Vec<(TestId, Image)>,
    /// Settings that are not certain.
    pub notes: Vec<String>,
    /// Where bundles are unpacked; the images need them.
    pub unpacked: Vec<TempDir>,
}

pub fn load(
    paths: &[PathBuf],
    choice: &Choice,
    source_root: Option<&Path>,
) -> Result<Inputs, Error> {
    if let Some(root) = source_root.filter(|root| !root.is_dir()) {
        return Err(Error::usage(format!(
            "--source-root {} is not a directory",
            root.display()
        )));
    }
    let (mut inputs, mut finder) = (Inputs::default(), Finder::new(source_root));
    let mut images = Vec::new();
    for path in paths.iter().collect::<indexmap::IndexSet<_>>() {
        if let Some(list) = twister::list_in(path) {
            images.extend(twister::load(&list, choice, &mut finder)?);
        } else if bundle::is_bundle(path) {
            let (dir, unpacked) = bundle::unpack(path, choice)?;
            inputs.unpacked.push(dir);
            images.extend(unpacked);
        } else {
            let mut image = Image::load(path)?;
            let note = if twister::adopt(&mut image, &mut finder)? {
                None
            } else {
                finder.apply_to(&mut image, choice.scenarios)?
            };
            if choice.includes(image.board(), &image.scenario) {
                inputs.notes.extend(note);
                images.push(image);
            }
        }
    }
    inputs.images = identity::identify(images);
    inputs.images.retain(|(id, _)| choice.includes_instance(id));
    let not_found = |text: &str| {
        Error::new(ErrorKind::NoTests, text).with_hint("`ztest-runner list` shows what there is")
    };
    if let Some(value) = choice.unmatched() {
        return Err(not_found(&format!(
            "no image has the scenario or platform `{value}`"
        )));
    }
    if inputs.images.is_empty() {
        return Err(
            match choice.scenarios.is_empty() && choice.platforms.is_empty() {
                true => Error::new(ErrorKind::NoTests, "there is no image to run"),
                false => not_found("no image has that --scenario and --platform"),
            },
        );
    }
    Ok(inputs)
}
