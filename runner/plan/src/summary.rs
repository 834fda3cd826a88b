//! The planning summary: what was asked for, and what was done.

use std::time::Duration;

use ztest_core::text::{counted, printable};

use super::file::{Part, PlanFile, PlannedJob};

/// Formats an estimate, rounded so that it does not look exact.
pub fn about(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds < 0.0995 => format!("{:.0}ms", seconds * 1e3),
        seconds if seconds < 9.95 => format!("{seconds:.1}s"),
        seconds => {
            humantime::format_duration(Duration::from_secs(seconds.round() as u64)).to_string()
        }
    }
}

fn case_count<'a>(parts: impl Iterator<Item = &'a Part>) -> usize {
    parts
        .filter_map(|part| Some(part.cases.as_ref()?.len()))
        .sum()
}

impl PlannedJob {
    fn describe(&self) -> String {
        let tests = counted(self.parts.len(), "test");
        let work = match case_count(self.parts.iter()) {
            _ if self.parts.is_empty() => "nothing to do".to_owned(),
            0 => format!("{tests}, about {}", about(self.estimate)),
            cases => format!(
                "{tests} ({}), about {}",
                counted(cases, "case"),
                about(self.estimate)
            ),
        };
        self.bench
            .iter()
            .fold(work, |work, bench| format!("{bench}: {work}"))
    }
}

impl PlanFile {
    /// The summary gets a line for each index in `jobs`.
    pub fn summary(&self, jobs: impl IntoIterator<Item = usize>) -> String {
        let chosen = self.tests.iter().filter(|test| test.is_chosen).count();
        let measured = self.tests.iter().filter(|test| test.has_history).count();
        let cases = match self.tests.iter().map(|test| test.case_count).sum() {
            0 => String::new(),
            all => format!(
                " ({} of {})",
                case_count(self.parts()),
                counted(all, "case")
            ),
        };
        let mut lines = Vec::new();
        let mut add = |label: &str, text: String| {
            lines.extend((!text.is_empty()).then(|| format!("{label:>8} {text}\n")));
        };
        add("Plan", self.id.clone());
        add("Asked", self.asked.clone());
        add(
            "Chosen",
            format!("{chosen} of {}{cases}", counted(self.tests.len(), "test")),
        );
        add(
            "Estimate",
            format!(
                "{}, against {} for all; history for {measured} of {}",
                about(self.estimate_of_chosen()),
                about(self.estimate_of_all()),
                counted(self.tests.len(), "test"),
            ),
        );
        if let Some(longest) = self
            .jobs
            .iter()
            .map(|job| job.estimate)
            .max()
            .filter(|_| chosen > 0 && self.jobs.len() > 1)
        {
            let jobs = counted(self.jobs.len(), "job");
            add(
                "Split",
                format!(
                    "{jobs}, the longest about {}{}",
                    about(longest),
                    self.split_images()
                ),
            );
        }
        for at in jobs {
            add(&format!("Job {}", at + 1), self.jobs[at].describe());
        }
        for note in &self.notes {
            add("Note", note.clone());
        }
        for warning in &self.warnings {
            add("Warning", warning.clone());
        }
        printable(lines.concat().as_bytes()).into_owned()
    }

    fn split_images(&self) -> String {
        let mut parts = vec![0; self.tests.len()];
        self.parts().for_each(|part| parts[part.test] += 1);
        match parts.into_iter().filter(|count| *count > 1).count() {
            0 => String::new(),
            count => format!("; {} split by case", counted(count, "image")),
        }
    }
}
