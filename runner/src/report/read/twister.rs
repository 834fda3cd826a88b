//! The XML in a twister-out, which gives the same results in three files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::junit;
use crate::record::{CaseResult, Failure, ImageResult, WHOLE_RUN};

pub const SCENARIOS: &str = "twister.xml";
const CASES: &str = "twister_suite_report.xml";

pub fn files_in(dir: &Path) -> [PathBuf; 2] {
    [SCENARIOS, CASES].map(|name| dir.join(name))
}

/// Also gives the file that the cases came from.
pub fn read(dir: &Path) -> Result<(Vec<ImageResult>, PathBuf), Failure> {
    let [of_scenarios, of_cases] = files_in(dir);
    let scenarios = junit::read(&of_scenarios)?;
    if !of_cases.exists() {
        return Ok((scenarios, of_scenarios));
    }
    let key = |image: &ImageResult| (image.board.clone(), image.scenario.clone());
    let detailed = junit::read(&of_cases)?.into_iter();
    let mut detailed = HashMap::<_, _>::from_iter(detailed.map(|image| (key(&image), image)));
    let with_cases = |scenario: ImageResult| {
        let Some(mut image) = detailed.remove(&key(&scenario)) else {
            return scenario;
        };
        // A scenario can fail though all of its cases passed.
        if image.failures().next().is_none() {
            let failed = scenario.cases.into_iter();
            let failed = failed.filter(|entry| entry.failure().is_some());
            image.cases.extend(failed.map(|entry| CaseResult {
                name: WHOLE_RUN.to_owned(),
                ..entry
            }));
        }
        ImageResult {
            duration: scenario.duration,
            ..image
        }
    };
    let mut images = Vec::from_iter(scenarios.into_iter().map(with_cases));
    images.extend(detailed.into_values());
    Ok((images, of_cases))
}
