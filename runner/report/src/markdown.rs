//! A summary for a CI job's page. Everything that a test or a user wrote is in a code span.

use std::collections::BTreeMap;

use ztest_core::record::{CaseResult, Record};
use ztest_core::text::{counted, printable, shortened};

use super::history::{cases_of, failure_groups};
use super::model::{Report, Target};
use super::outcome::Outcome;

/// These keep a summary far below GitHub's limit of 1 MiB.
const MAX_ITEMS: usize = 30;
const MAX_PLACES: usize = 5;
const MAX_SPAN_BYTES: usize = 500;

/// `merged` is the report as one record.
pub fn summary(report: &Report, merged: &Record) -> String {
    let worst = report.targets().map(Target::outcome).min();
    let verdict = match (merged.exit_code(), worst) {
        (0, None) => "➖ No tests to run",
        (0, Some(Outcome::Flaky)) => "⚠️ Tests passed, but some are flaky",
        (0, Some(Outcome::NotRun)) => "⚠️ Tests passed, but not all ran",
        (0, _) => "✅ Tests passed",
        _ => "❌ Tests failed",
    };
    let cases = merged.tests.iter().flat_map(|test| &test.cases);
    let cases = cases.filter(|case| case.is_case()).map(Outcome::of);
    let mut text = format!(
        "## {verdict}\n\n- {}\n- {}\n",
        counts("target", report.targets().map(Target::outcome)),
        counts("case", cases)
    );
    let problems = report.errors.iter().map(|problem| {
        let details = problem.detail.lines().map(code);
        code(&problem.message) + &list(details, "\n  - ", MAX_PLACES)
    });
    let sections = [
        ("Problems", Vec::from_iter(problems)),
        ("Failures", failures(report)),
        ("Flaky cases", flaky_cases(report)),
        ("Plan", plan(report)),
        ("Notes", report.notes.iter().map(|at| code(at)).collect()),
    ];
    for (title, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
        let items = list(items.into_iter(), "\n- ", MAX_ITEMS);
        text += &format!("\n### {title}\n{items}\n");
    }
    text
}

fn code(text: &str) -> String {
    let text = printable(shortened(text, MAX_SPAN_BYTES).as_bytes()).replace('\n', " ");
    let longest_fence = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_fence + 1);
    let pad = if longest_fence > 0 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn list(mut items: impl Iterator<Item = String>, bullet: &str, limit: usize) -> String {
    let shown = String::from_iter(items.by_ref().take(limit).map(|at| bullet.to_owned() + &at));
    match items.count() {
        0 => shown,
        more => format!("{shown}{bullet}and {more} more"),
    }
}

fn counts(noun: &str, outcomes: impl Iterator<Item = Outcome>) -> String {
    let mut counts = BTreeMap::new();
    outcomes.for_each(|outcome| *counts.entry(outcome).or_insert(0) += 1);
    let parts = counts
        .iter()
        .map(|(outcome, count)| format!("{count} {}", outcome.words()));
    let total = counted(counts.values().sum(), noun);
    match counts.is_empty() {
        true => total,
        false => format!("**{total}**: {}", Vec::from_iter(parts).join(", ")),
    }
}

fn place(target: &Target, case: &CaseResult) -> String {
    match case.suite.is_empty() && !case.is_case() {
        true => code(&target.id.to_string()),
        false => format!(
            "{} in {}",
            code(&case.full_name()),
            code(&target.id.to_string())
        ),
    }
}

fn failures(report: &Report) -> Vec<String> {
    let groups = failure_groups(report).into_iter();
    let groups = groups.filter(|group| group.outcome.is_failure());
    Vec::from_iter(groups.map(|group| {
        let places = group.places.values().map(|at| {
            let times = (at.count > 1).then(|| format!(", {} times", at.count));
            let flaky = if at.outcome.is_failure() {
                ""
            } else {
                " (flaky)"
            };
            place(at.target, at.case) + &times.unwrap_or_default() + flaky
        });
        let rerun = group.places.values().find_map(|at| at.case.rerun.as_ref());
        let rerun = rerun.map(|command| format!("\n  - rerun: {}", code(command)));
        format!(
            "**{}**: {}{}{}",
            group.outcome.words(),
            code(&group.failure.message),
            list(places, "\n  - ", MAX_PLACES),
            rerun.unwrap_or_default()
        )
    }))
}

fn flaky_cases(report: &Report) -> Vec<String> {
    let mut items = Vec::new();
    for target in report.targets() {
        for history in cases_of(target).iter().filter(|case| case.is_flaky()) {
            let (failures, tries) = (history.failures, history.failures + history.passes);
            let place = place(target, history.worst.case);
            items.push(format!("{place}: failed {failures} of {tries} times"));
        }
    }
    items
}

fn plan(report: &Report) -> Vec<String> {
    let Some(planned) = &report.planned else {
        return Vec::new();
    };
    let plan = &planned.plan;
    let chosen = plan.tests.iter().filter(|test| test.is_chosen).count();
    let lacking = planned.jobs.iter().filter(|job| job.missing > 0);
    vec![format!(
        "{chosen} of {} chosen, in {}; results are missing from {}",
        counted(plan.tests.len(), "test"),
        counted(plan.jobs.len(), "job"),
        lacking.count()
    )]
}
