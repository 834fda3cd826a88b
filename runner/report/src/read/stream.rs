//! The results that a Bazel event stream names.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ztest_core::id::Subject;
use ztest_core::record::{CaseResult, Failure, FailureKind, Status};
use ztest_core::text::printable;
use ztest_zephyr::inputs::build_log::errors_in;

use super::bazel_result::{self, BazelTestInfo, entry_for};
use super::events::{self, Aborted, OutputFile, ResultEvent};
use super::invocation::{Fate, Invocation, TargetEvents, without_command};
use super::testlogs::{Layout, is_tree, relative_stem, tree_of};
use crate::model::{Attachment, Attempt, BazelStatus, Report};
use crate::outcome::{Outcome, no_result};

const MAX_BUILD_OUTPUTS: usize = 1000;
const MAX_ATTEMPT_TIME: Duration = Duration::from_secs(1 << 30);
const SHOWN_BUILD_LOG_BYTES: u64 = 1 << 20;
const UNREPORTED: &str = "the event stream ends before this result";

/// `trees` may hold the results' files, where those are no longer where the stream says.
/// Returns the trees that are this stream's.
pub fn add(report: &mut Report, path: &Path, trees: &[PathBuf]) -> io::Result<HashSet<PathBuf>> {
    let mut invocation = Invocation::default();
    let damage = events::read(path, |event| invocation.take(event))?;
    let reader = Reader::new(&invocation, path, trees);
    let mut has_failed = false;
    let mut add = |label: &str, attempts: Vec<Attempt>, outputs| {
        let fails = |it: &Attempt| !it.passed_on_retry && it.outcome() < Outcome::NoResult;
        has_failed |= attempts.iter().any(fails);
        if !attempts.is_empty() {
            report.add_invocation(label, attempts, outputs);
        }
    };
    for ((label, _), target) in &invocation.targets {
        let outputs = invocation.build_outputs(target).into_iter();
        let outputs = outputs.take(MAX_BUILD_OUTPUTS).map(build_output);
        add(label, reader.attempts(label, target), outputs.collect());
    }
    for (label, aborted) in &invocation.unanalysed {
        add(
            label,
            Vec::from_iter(reader.aborted(label, aborted)),
            Vec::new(),
        );
    }
    let damage = damage.map(|damage| {
        let message = format!("the event stream {} {damage}", path.display());
        Failure::new(FailureKind::Incomplete, message)
    });
    let unexplained = reader.unexplained_exit(has_failed);
    report.errors.extend(damage.into_iter().chain(unexplained));
    Ok(reader.own_trees.into_inner())
}

fn local_path(file: &OutputFile) -> Option<PathBuf> {
    let path = percent_encoding::percent_decode_str(file.uri.strip_prefix("file://")?);
    Some(PathBuf::from(&*path.decode_utf8_lossy()))
}

fn attachment(name: String, file: &OutputFile) -> Attachment {
    match local_path(file) {
        Some(path) => Attachment::of(&name, &path),
        None => Attachment {
            name,
            source: Err("it is on a remote server".to_owned()),
        },
    }
}

fn build_output(file: &OutputFile) -> Attachment {
    let parts = file.path_prefix.iter().chain([&file.name]);
    attachment(Vec::from_iter(parts.cloned()).join("/"), file)
}

struct Reader<'a> {
    invocation: &'a Invocation,
    /// A copy keeps what a later command overwrites, so it is tried before the stream's own path.
    copies: Vec<PathBuf>,
    /// A link may by now lead to another configuration, so it is tried last.
    links: Vec<PathBuf>,
    /// The testlogs trees of this stream: the one beside it, the workspace's link, and any that held
    /// one of its results.
    own_trees: RefCell<HashSet<PathBuf>>,
}

impl<'a> Reader<'a> {
    fn new(invocation: &'a Invocation, stream: &Path, trees: &[PathBuf]) -> Self {
        let beside = stream.with_file_name("bazel-testlogs");
        let trees = [&beside].into_iter().chain(trees).filter(|it| it.is_dir());
        // Of several jobs' trees, only the nearest are this stream's.
        let nearness =
            |tree: &&PathBuf| tree.iter().zip(stream).take_while(|(a, b)| a == b).count();
        let named = trees.clone().filter(|tree| is_tree(tree));
        let nearest = named.map(|tree| nearness(&tree)).max().unwrap_or(0);
        let trees = trees.filter(|tree| nearness(tree) >= nearest).cloned();
        let (mut links, copies): (Vec<_>, _) = trees.partition(|it| it.is_symlink());
        let link = Path::new(&invocation.workspace).join("bazel-testlogs");
        let own_trees = [beside]
            .into_iter()
            .chain(link.is_symlink().then(|| link.clone()));
        links.push(link);
        Self {
            invocation,
            copies,
            links,
            own_trees: RefCell::new(own_trees.collect()),
        }
    }

    fn info(&self, status: BazelStatus) -> BazelTestInfo<'_> {
        BazelTestInfo {
            status,
            is_cached: Some(false),
            platform: self.invocation.platform.as_deref(),
            ..BazelTestInfo::default()
        }
    }

    fn attempts(&self, label: &str, target: &TargetEvents) -> Vec<Attempt> {
        if target.results.is_empty() {
            return Vec::from_iter(self.without_results(label, target));
        }
        let positions = || target.results.keys();
        let layout = Layout {
            shards: positions().map(|at| at.shard).max().unwrap_or(1),
            runs: positions().map(|at| at.run).max().unwrap_or(1),
        };
        let following = positions().skip(1).map(Some).chain([None]);
        let read = target
            .results
            .iter()
            .zip(following)
            .map(|((at, fate), next)| {
                let is_last = next.is_none_or(|next| (next.shard, next.run) != (at.shard, at.run));
                let attempt = match fate {
                    Fate::Announced => self
                        .info(BazelStatus::Absent)
                        .only(label, no_result(UNREPORTED)),
                    Fate::Aborted => self.without_files(label, BazelStatus::NoStatus),
                    Fate::Reported(result) => {
                        self.reported(label, result, &relative_stem(label, layout, *at, is_last))
                    }
                };
                Attempt {
                    position: *at,
                    ..attempt
                }
            });
        let mut attempts = Vec::from_iter(read);
        bazel_result::mark_passed_on_retry(&mut attempts, target.summary == BazelStatus::Flaky);
        // The summary has the last word, as when a sharded test does not support sharding.
        let fails = |it: &Attempt| !it.passed_on_retry && it.outcome().is_failure();
        if !attempts.iter().any(fails)
            && let Some(entry) = entry_for(target.summary).filter(|it| it.failure().is_some())
            && let Some(last) = attempts.last_mut()
        {
            last.result.cases.push(entry);
            last.passed_on_retry = false;
        }
        attempts
    }

    fn without_files(&self, label: &str, status: BazelStatus) -> Attempt {
        let entry = entry_for(status).unwrap_or_else(|| no_result(UNREPORTED));
        self.info(status).only(label, entry)
    }

    fn reported(&self, label: &str, result: &ResultEvent, relative_stem: &Path) -> Attempt {
        let mut outputs = result.test_action_output.iter();
        let log = outputs.find(|file| file.name == "test.log");
        let own = log.and_then(local_path).map(|log| log.with_extension(""));
        let is_remote = log.is_some() && own.is_none();
        let in_tree = |tree: &PathBuf| tree.join(relative_stem);
        let stems = self.copies.iter().map(in_tree).chain(own);
        let mut stems = stems.chain(self.links.iter().map(in_tree));
        let has_files = |stem: &PathBuf| {
            let has = |ending| stem.with_extension(ending).exists();
            has("log") || has("xml")
        };
        // If the stream names no file for this result, any file in its place is from another command.
        let stem = stems.find(has_files);
        let stem = stem.filter(|_| !result.test_action_output.is_empty());
        let tree = stem.as_ref().and_then(|stem| tree_of(stem, relative_stem));
        self.own_trees.borrow_mut().extend(tree.map(Path::to_owned));
        let duration = humantime::parse_duration(&result.test_attempt_duration).ok();
        let info = BazelTestInfo {
            is_cached: Some(result.cached_locally || result.execution_info.cached_remotely),
            strategy: &result.execution_info.strategy,
            started: humantime::parse_rfc3339(&result.test_attempt_start).ok(),
            duration: duration.filter(|duration| *duration < MAX_ATTEMPT_TIME),
            is_remote,
            ..self.info(match result.status {
                BazelStatus::Absent => BazelStatus::NoStatus,
                status => status,
            })
        };
        bazel_result::read(label, stem.as_deref(), &info)
    }

    fn without_results(&self, label: &str, target: &TargetEvents) -> Option<Attempt> {
        let is_test = self.invocation.tests.contains(label);
        match (&target.completed, &target.aborted) {
            (Some(completed), _) if !completed.success => {
                Some(self.unbuilt(label, &completed.failure_detail.message, target))
            }
            (None, Some(aborted)) => self.aborted(label, aborted),
            _ if !is_test => None,
            (None, None) => Some(self.without_files(label, BazelStatus::Absent)),
            (Some(_), _) => Some(match entry_for(target.summary) {
                Some(entry) => self.info(target.summary).only(label, entry),
                None => {
                    let entry = CaseResult::not_run("", Subject::Run, "Bazel only built it");
                    self.info(BazelStatus::NoStatus).only(label, entry)
                }
            }),
        }
    }

    fn aborted(&self, label: &str, aborted: &Aborted) -> Option<Attempt> {
        let (status, entry) = match &*aborted.reason {
            "ANALYSIS_FAILURE" | "LOADING_FAILURE" => {
                let output = self.in_workspace(&aborted.description);
                // A traceback comes before the message of `fail()`.
                let (_, said) = output.rsplit_once("Error in fail:").unwrap_or_default();
                let cause = said.trim().lines().next().or(output.lines().last());
                let cause = cause.unwrap_or("Bazel could not analyse it");
                let failure = Failure::new(FailureKind::Build, cause);
                let entry = CaseResult::of_run(failure);
                (BazelStatus::FailedToBuild, CaseResult { output, ..entry })
            }
            _ if !self.invocation.tests.contains(label) => return None,
            "SKIPPED" => {
                let reason = "Bazel skipped it, as it does a test for another platform".to_owned();
                let status = Status::Skipped { reason };
                (
                    BazelStatus::Skipped,
                    CaseResult::new("", Subject::Run, status),
                )
            }
            _ => return Some(self.without_files(label, BazelStatus::NoStatus)),
        };
        Some(self.info(status).only(label, entry))
    }

    fn unbuilt(&self, label: &str, message: &str, target: &TargetEvents) -> Attempt {
        let logs = self.invocation.build_logs(target);
        let files = Vec::from_iter(logs.map(|log| attachment("build.log".to_owned(), log)));
        let mut sources = files.iter().flat_map(|file| &file.source);
        let log = sources.find_map(|source| source.head(SHOWN_BUILD_LOG_BYTES).ok());
        let log = log.unwrap_or_default();
        let log = printable(&log);
        let bazel_message = match without_command(message) {
            said if said.is_empty() => "it failed to build".to_owned(),
            said => self.in_workspace(&said),
        };
        let failure = match errors_in(&log) {
            Some(errors) => Failure::new(FailureKind::Build, errors).with_detail(bazel_message),
            None => Failure::new(FailureKind::Build, bazel_message),
        };
        let entry = CaseResult::of_run(failure);
        Attempt {
            console: (!files.is_empty()).then_some(0),
            files,
            ..self.info(BazelStatus::FailedToBuild).only(label, entry)
        }
    }

    fn in_workspace(&self, text: &str) -> String {
        match self.invocation.workspace.as_str() {
            "" => text.to_owned(),
            workspace => text.replace(&format!("{workspace}/"), ""),
        }
    }

    /// Bazel's exit code, if it is an error that no target accounts for.
    fn unexplained_exit(&self, has_failed: bool) -> Option<Failure> {
        let exit = self.invocation.exit.as_ref()?;
        let kind = match exit.code {
            0 => return None,
            1 | 3 if has_failed => return None,
            1 => FailureKind::Build,
            2 => FailureKind::Usage,
            4 => FailureKind::NoTests,
            _ => FailureKind::Incomplete,
        };
        let cause = self.invocation.first_error.as_deref().unwrap_or("");
        let (code, name, cause) = (exit.code, &exit.name, self.in_workspace(cause));
        let message = format!("Bazel ended with exit code {code} ({name})\n{cause}");
        Some(Failure::new(kind, message))
    }
}
