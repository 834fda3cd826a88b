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

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use ztest_core::error::{Error, ErrorKind};
use ztest_core::id::TestId;
use ztest_core::record::{Failure, Status};

use self::alt_config::AltConfig;
pub use self::choice::Choice;
use self::scenarios::Finder;
pub use self::scenarios::SCENARIO_FILES;
pub use self::twister::is_build_dir;
use crate::image::Image;

/// In a build of ours, the file that lists each path that the build has looked at.
pub const INPUT_LIST: &str = "inputs.txt";

/// The paths whose builds have just failed. An image that is still there is an earlier build's.
pub type FailedBuilds = HashMap<PathBuf, Failure>;

#[derive(Default)]
pub struct Inputs {
    pub images: Vec<(TestId, Image)>,
    /// Settings that are not certain.
    pub notes: Vec<String>,
    /// Where bundles are unpacked; the images need them.
    pub unpacked: Vec<TempDir>,
}

/// Whether `dir` is a build directory or a twister-out.
pub fn is_built(dir: &Path) -> bool {
    twister::list_in(dir).is_some() || is_build_dir(dir)
}

/// An image that we have built in `dir`, for a scenario of `application`.
pub fn from_source(dir: &Path, scenario: &str, application: &Path) -> Result<Image, Error> {
    let mut image = Image::load(dir)?;
    scenario.clone_into(&mut image.scenario);
    let settings =
        Finder::new(None).settings_of(&image, application, &AltConfig::default(), dir)?;
    image.set_settings(settings);
    Ok(image)
}

/// Stands for a build directory that has no image yet, under the name that its image will have.
fn never_built(dir: &Path) -> Image {
    let mut image = Image::default();
    let whole = dir.canonicalize().unwrap_or_default();
    image.scenario = whole.file_name().unwrap_or_default().display().to_string();
    dir.clone_into(&mut image.path);
    let _ = image.config.add_build(dir);
    image
}

pub fn load(
    paths: &[PathBuf],
    choice: &Choice,
    source_root: Option<&Path>,
    failed: &FailedBuilds,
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
            let status = failed.get(path).cloned().map(Status::Failed);
            let mut image = match Image::load(path) {
                Err(_) if status.is_some() => never_built(path),
                loaded => loaded?,
            };
            image.build_status = status;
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
