//! A plan in the terms of CI services: GitHub's matrix, and Buildkite's steps.

use std::path::Path;

use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde_json::json;
use ztest_core::error::Error;
use ztest_plan::Shard;
use ztest_plan::file::{PlanFile, PlannedJob};
use ztest_zephyr::yaml;

const MAX_GITHUB_JOBS: usize = 256;

/// The jobs that have something to do, with their numbers.
fn busy_jobs(plan: &PlanFile) -> impl Iterator<Item = (usize, &PlannedJob)> {
    (1..)
        .zip(&plan.jobs)
        .filter(|(_, job)| !job.parts.is_empty())
}

/// Lines for `$GITHUB_OUTPUT`.
pub fn github_outputs(plan: &PlanFile) -> Result<String, Error> {
    let entry = |(number, job): (usize, &PlannedJob)| {
        let mut entry = json!({"job": number, "shard": format!("{number}/{}", plan.jobs.len())});
        if let Some(bench) = &job.bench {
            entry["bench"] = json!(bench);
        }
        entry
    };
    let entries = Vec::from_iter(busy_jobs(plan).map(entry));
    if entries.len() > MAX_GITHUB_JOBS {
        return Err(Error::usage(format!(
            "the plan has {} jobs, and GitHub takes {MAX_GITHUB_JOBS} in a matrix",
            entries.len()
        )));
    }
    Ok(format!(
        "plan_id={}\njobs={}\nmatrix={}\n",
        plan.id,
        entries.len(),
        json!({"include": entries})
    ))
}

pub struct BuildkiteTemplate {
    text: String,
    placeholder: Regex,
}

impl BuildkiteTemplate {
    pub fn read(path: &Path, is_for_benches: bool) -> Result<Self, Error> {
        let refuse = |why: String| Error::usage(format!("the template {} {why}", path.display()));
        let template = Self {
            text: yaml::text_of(path)?.replace("\r\n", "\n"),
            placeholder: Regex::new(r"(?m)(: +)?\{\{ *([\w-]+) *\}\}( *(?: #.*)?$)?")
                .expect("a valid pattern"),
        };
        let needed = if is_for_benches {
            "bench"
        } else {
            "parallelism"
        };
        let lines = template
            .text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        let found = lines.flat_map(|line| template.placeholder.captures_iter(line));
        let names = Vec::from_iter(found.filter_map(|found| Some(found.get(2)?.as_str())));
        // {{matrix}} is Buildkite's own.
        match names
            .iter()
            .find(|name| ![needed, "plan_id", "matrix"].contains(name))
        {
            Some(name) => Err(refuse(format!(
                "has {{{{{name}}}}}, but only {{{{{needed}}}}} and {{{{plan_id}}}} are filled in"
            ))),
            None if !names.contains(&needed) => Err(refuse(format!("has no {{{{{needed}}}}}"))),
            None => {
                // Check the template now, so that a mistake shows even if no test is selected.
                yaml::parse::<IgnoredAny>(
                    &template.fill(&template.text, &PlanFile::default(), "bench"),
                    path,
                )?;
                Ok(template)
            }
        }
    }

    /// A pipeline to upload. For benches, the template's steps are repeated for each.
    pub fn filled(&self, plan: &PlanFile) -> String {
        let mut benches = busy_jobs(plan)
            .map(|(_, job)| job.bench.as_deref())
            .peekable();
        match benches.peek() {
            None => "steps: []\n".to_owned(),
            Some(None) => self.fill(&self.text, plan, ""),
            Some(Some(_)) => {
                let steps = Regex::new(
                    r"(?m)^(?:steps:.*\n((?:[ #-].*\n?|\n)*)|((?:-[ \n].*\n?)(?:[ #-].*\n?|\n)*))",
                )
                .expect("a valid pattern");
                let found = steps
                    .captures(&self.text)
                    .and_then(|found| found.get(1).or(found.get(2)));
                let steps = found.map_or(0..self.text.len(), |steps| steps.range());
                let each = benches.flatten().map(|bench| {
                    self.fill(self.text[steps.clone()].trim_end(), plan, bench) + "\n"
                });
                let [before, after] = [&self.text[..steps.start], &self.text[steps.end..]]
                    .map(|text| self.fill(text, plan, ""));
                before + &String::from_iter(each) + &after
            }
        }
    }

    fn fill(&self, text: &str, plan: &PlanFile, bench: &str) -> String {
        let fill = |found: &Captures| {
            let [before, after] = [1, 3].map(|at| found.get(at).map(|part| part.as_str()));
            // As a whole value without quotes, a name such as 007 would be read as a number.
            let as_text = |name: &str| match before.and(after) {
                Some(_) => json!(name).to_string(),
                None => name.to_owned(),
            };
            let value = match &found[2] {
                "parallelism" => plan.jobs.len().to_string(),
                "plan_id" => as_text(&plan.id),
                "bench" => as_text(bench),
                _ => return found[0].to_owned(),
            };
            format!("{}{value}{}", before.unwrap_or(""), after.unwrap_or(""))
        };
        self.placeholder.replace_all(text, fill).into_owned()
    }
}

/// Which job this is, by the variables of a parallel job on Buildkite or GitLab.
pub fn shard_of_ci() -> Result<Option<Shard>, Error> {
    let services = [
        ("BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 0),
        ("CI_NODE_INDEX", "CI_NODE_TOTAL", 1),
    ];
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let Some((index, count, first)) = services
        .into_iter()
        .find(|(index, ..)| variable(*index).is_some())
    else {
        return Ok(None);
    };
    let number = |name| variable(name)?.trim().parse::<u32>().ok();
    let shard = || Shard::new(number(index)?.checked_add(1 - first)?, number(count)?).ok();
    shard().map(Some).ok_or(
        Error::usage(format!(
            "{index}, which counts from {first}, and {count} do not name a job"
        ))
        .with_hint("give --shard I/N"),
    )
}
