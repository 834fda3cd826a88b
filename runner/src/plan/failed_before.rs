//! `--rerun-failed`: what an earlier run's record says did not pass.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::catalog::{Catalog, parent_name};
use crate::image::Image;
use crate::record::{
    CaseResult, FORMAT_VERSION, Failure, ImageResult, Record, RecordedShard, Status,
};
use crate::report::files::RECORD;

pub struct FailedBefore {
    /// By board and scenario. None where something other than single cases went wrong.
    images: HashMap<(String, String), Option<Catalog>>,
    /// Of all its images, so that they get the same names again.
    pub paths: Vec<PathBuf>,
    /// What to record for an image that is not run again, so that the next rerun still knows it.
    pub owed: Vec<ImageResult>,
    /// A rerun stands for the shard whose failures it runs.
    pub shard: Option<RecordedShard>,
}

fn still_owed(image: &ImageResult) -> Option<ImageResult> {
    let cases: Vec<_> = image
        .cases
        .iter()
        .filter(|case| matches!(case.status, Status::Failed(_) | Status::NotRun { .. }))
        .map(|case| {
            CaseResult::not_run(
                &case.suite,
                &case.name,
                "it did not pass before, and was not run again",
            )
        })
        .collect();
    (!cases.is_empty() && !image.path.is_empty()).then(|| ImageResult {
        board: image.board.clone(),
        scenario: image.scenario.clone(),
        path: image.path.clone(),
        cases,
        ..ImageResult::default()
    })
}

impl FailedBefore {
    /// `path` is a record, or the directory that holds one.
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let file = if path.is_dir() {
            path.join(RECORD)
        } else {
            path.to_owned()
        };
        let record: Record = crate::json::read_versioned(&file, FORMAT_VERSION)?;
        let owed = Vec::from_iter(record.images.iter().filter_map(still_owed));
        if let Some(failure) = record
            .images
            .iter()
            .filter(|image| image.path.is_empty())
            .flat_map(|image| image.failures())
            .find(|_| record.signal.is_none() && owed.is_empty())
        {
            return Err(Failure::usage(format!(
                "{} is the record of a run that went wrong as a whole: {}",
                file.display(),
                failure.message
            )));
        }
        let mut images = HashMap::new();
        for image in &owed {
            let again = &image.cases;
            let are_cases = again
                .iter()
                .all(|case| case.is_case() && !case.suite.is_empty());
            let cases = are_cases.then(|| {
                again
                    .iter()
                    .map(|case| (&*case.suite, parent_name(&case.name)))
                    .collect()
            });
            images.insert((image.board.clone(), image.scenario.clone()), cases);
        }
        let paths: IndexSet<_> = record
            .images
            .iter()
            .filter(|image| !image.path.is_empty())
            .map(|image| PathBuf::from(&image.path))
            .collect();
        Ok(Self {
            images,
            owed,
            shard: record.shard.clone(),
            paths: paths.into_iter().collect(),
        })
    }

    /// The outer None: the image passed. The inner: all of it has to run.
    pub fn of(&self, image: &Image) -> Option<Option<&Catalog>> {
        self.images
            .get(&(image.board().to_owned(), image.scenario.clone()))
            .map(Option::as_ref)
    }

    pub fn is_empty(&self) -> bool {
        self.images.is_empty()
    }
}
