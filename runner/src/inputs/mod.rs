//! From the paths on the command line to images, each with its scenario's settings.

mod alt_config;
mod build_log;
pub mod bundle;
mod choice;
mod scenarios;
mod twister;
mod west_build;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub use self::choice::Choice;
use self::scenarios::Finder;
use crate::image::Image;
use crate::record::{Failure, FailureKind};

#[derive(Default)]
pub struct Inputs {
    pub images: Vec<Image>,
    /// Settings that are not certain.
    pub notes: Vec<String>,
    /// Where bundles are unpacked; the images need them.
    pub unpacked: Vec<TempDir>,
}

pub fn load(
    paths: &[PathBuf],
    choice: &Choice,
    source_root: Option<&Path>,
) -> Result<Inputs, Failure> {
    if let Some(root) = source_root.filter(|root| !root.is_dir()) {
        return Err(Failure::usage(format!(
            "--source-root {} is not a directory",
            root.display()
        )));
    }
    let (mut inputs, mut finder) = (Inputs::default(), Finder::new(source_root));
    for path in paths.iter().collect::<indexmap::IndexSet<_>>() {
        if let Some(list) = twister::list_in(path) {
            inputs
                .images
                .extend(twister::load(&list, choice, &mut finder)?);
        } else if bundle::is_bundle(path) {
            let (dir, images) = bundle::unpack(path, choice)?;
            inputs.unpacked.push(dir);
            inputs.images.extend(images);
        } else {
            let mut image = Image::load(path)?;
            let note = if twister::adopt(&mut image, &mut finder)? {
                None
            } else {
                finder.apply_to(&mut image, choice.scenarios)?
            };
            if choice.includes(image.board(), &image.scenario) {
                inputs.notes.extend(note);
                inputs.images.push(image);
            }
        }
    }
    if let Some(value) = choice.unmatched() {
        return Err(Failure::new(
            FailureKind::NoTests,
            format!(
                "no image has the scenario or platform `{value}`\nhint: `ztest-runner list` shows what there is"
            ),
        ));
    }
    if inputs.images.is_empty() {
        let is_chosen = !choice.scenarios.is_empty() || !choice.platforms.is_empty();
        let text = if is_chosen {
            "no image has that --scenario and --platform\nhint: `ztest-runner list` shows what there is"
        } else {
            "there is no image to run"
        };
        return Err(Failure::new(FailureKind::NoTests, text));
    }
    name_apart(&mut inputs.images);
    Ok(inputs)
}

/// Images that would share a board and a name are named by their paths.
fn name_apart(images: &mut [Image]) {
    let identity = |image: &Image| (image.board().to_owned(), image.scenario.clone());
    let mut uses: HashMap<_, Vec<&mut Image>> = HashMap::new();
    for image in images {
        uses.entry(identity(image)).or_default().push(image);
    }
    for (number, image) in uses
        .into_values()
        .filter(|alike| alike.len() > 1)
        .flat_map(|alike| alike.into_iter().enumerate())
    {
        image.scenario = match image.selectors.is_empty() {
            true => image.path.display().to_string(),
            false => format!("{}#{}", image.scenario, number + 1),
        };
    }
}
