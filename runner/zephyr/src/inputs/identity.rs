//! Gives each image its test's identity.

use std::collections::HashMap;
use std::path::PathBuf;

use ztest_core::id::TestId;

use crate::image::{Image, Origin};

/// Images that would share an identity are named by their paths, or numbered if they have no path
/// of their own.
pub fn identify(images: Vec<Image>) -> Vec<(TestId, Image)> {
    let identified = |image: Image| (TestId::new(image.board(), &image.scenario), image);
    let mut tests: Vec<_> = images.into_iter().map(identified).collect();
    let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
    for test in &mut tests {
        let name = test.0.clone().with_instance(None);
        by_name.entry(name).or_default().push(test);
    }
    for mut alike in by_name.into_values() {
        number_within_each_path(&mut alike);
        // A bundle's images have their numbers already.
        let mut instances: Vec<_> = alike.iter().map(|(id, _)| id.instance()).collect();
        instances.sort();
        instances.dedup();
        if instances.len() == alike.len() {
            continue;
        }
        for (number, (id, image)) in (1..).zip(&mut alike) {
            *id = match image.origin {
                Origin::Path => TestId::new(image.board(), &image.path.display().to_string()),
                Origin::Container => id.clone().with_instance(Some(number)),
            };
        }
    }
    tests
}

/// A rerun command names one path, so it needs the number that the image has in that path alone.
fn number_within_each_path(alike: &mut [&mut (TestId, Image)]) {
    let paths: Vec<_> = alike.iter().map(|(_, image)| image.path.clone()).collect();
    for (position, (id, image)) in alike.iter_mut().map(|test| &mut **test).enumerate() {
        let count_in = |paths: &[PathBuf]| paths.iter().filter(|path| **path == image.path).count();
        let number = (count_in(&paths) > 1).then(|| count_in(&paths[..=position]) as u32);
        image.instance_in_path = id.instance().or(number);
    }
}
