//! What the events of one Bazel command say about each target.

use std::collections::{BTreeMap, HashMap, HashSet};

use ztest_core::text::printable;

use super::events::{
    Aborted, Completed, Event, ExitCode, FileSet, OutputFile, ResultEvent, TargetId,
};
use crate::model::{BazelStatus, Position};

#[derive(Default)]
pub struct Invocation {
    /// By label and configuration.
    pub targets: BTreeMap<(String, String), TargetEvents>,
    pub tests: HashSet<String>,
    /// The targets that could not be loaded or analysed, and why.
    pub unanalysed: BTreeMap<String, Aborted>,
    pub workspace: String,
    pub platform: Option<String>,
    pub exit: Option<ExitCode>,
    pub first_error: Option<String>,
    causes: HashMap<String, String>,
    file_sets: HashMap<String, FileSet>,
    /// By the action's first output.
    action_logs: HashMap<String, OutputFile>,
}

#[derive(Default)]
pub struct TargetEvents {
    pub completed: Option<Completed>,
    pub aborted: Option<Aborted>,
    pub results: BTreeMap<Position, Fate>,
    pub summary: BazelStatus,
    failed_actions: Vec<String>,
}

pub enum Fate {
    /// Bazel announced the result, but has not reported it.
    Announced,
    Aborted,
    Reported(ResultEvent),
}

fn position(id: &TargetId) -> Position {
    Position {
        shard: id.shard.max(1),
        run: id.run.max(1),
        attempt: id.attempt.max(1),
    }
}

/// Bazel's message without the command that follows it, which may list the environment.
pub fn without_command(message: &str) -> String {
    let line = message.lines().next().unwrap_or("");
    let origin = line.find(" (from ");
    let end = origin.and_then(|start| Some(start + line[start..].find(')')? + 1));
    line[..end.unwrap_or(line.len())].to_owned()
}

impl Invocation {
    fn target(&mut self, id: &TargetId) -> &mut TargetEvents {
        let key = (id.label.clone(), id.configuration.id.clone());
        self.targets.entry(key).or_default()
    }

    pub fn take(&mut self, event: Event) {
        for child in &event.children {
            if let Some(id) = &child.test_result {
                let results = &mut self.target(id).results;
                results.entry(position(id)).or_insert(Fate::Announced);
            } else if let Some(id) = child.target_completed.as_ref().filter(is_no_aspect) {
                self.target(id);
            }
        }
        if let Some(id) = &event.id.test_result {
            let fate = event.test_result.map_or(Fate::Aborted, Fate::Reported);
            self.target(id).results.insert(position(id), fate);
        } else if let Some((id, summary)) = event.id.test_summary.zip(event.test_summary) {
            self.target(&id).summary = summary.overall_status;
        } else if let Some(id) = event.id.target_completed.as_ref().filter(is_no_aspect) {
            let actions = event.children.into_iter();
            let actions = actions.filter_map(|child| Some(child.action_completed?.primary_output));
            let target = self.target(id);
            (target.completed, target.aborted) = (event.completed, event.aborted);
            target.failed_actions.extend(actions);
        } else if let Some(id) = event.id.target_configured.as_ref().filter(is_no_aspect) {
            if event.configured.is_some_and(|it| !it.test_size.is_empty()) {
                self.tests.insert(id.label.clone());
            }
            if let Some(mut aborted) = event.aborted {
                let causes = event.children.iter().flat_map(|it| &it.configured_label);
                let mut causes = causes.filter_map(|cause| self.causes.get(&cause.label));
                aborted.description = causes.next().cloned().unwrap_or(aborted.description);
                self.unanalysed.insert(id.label.clone(), aborted);
            }
        } else if let Some((id, aborted)) = event.id.configured_label.zip(event.aborted) {
            self.causes.insert(id.label, aborted.description);
        } else if let Some((id, action)) = event.id.action_completed.zip(event.action) {
            let log = action.stderr.map(|log| (id.primary_output, log));
            self.action_logs.extend(log);
        } else if let Some((id, files)) = event.id.named_set.zip(event.named_set_of_files) {
            self.file_sets.insert(id.id, files);
        } else if let Some(progress) = event.progress.filter(|_| self.first_error.is_none()) {
            let said = printable(progress.stderr.as_bytes());
            let error = said.lines().find_map(|line| line.strip_prefix("ERROR: "));
            self.first_error = error.map(without_command);
        } else if let Some(options) = event.options_parsed {
            let mut options = options.cmd_line.iter().rev();
            let platform = options.find_map(|option| option.strip_prefix("--platforms="));
            self.platform = platform.map(str::to_owned);
        } else if let Some(started) = event.started {
            self.workspace = started.workspace_directory;
        } else if let Some(finished) = event.finished {
            self.exit = Some(finished.exit_code);
        }
    }

    /// The logs of the actions whose failure kept the target from building.
    pub fn build_logs(&self, target: &TargetEvents) -> impl Iterator<Item = &OutputFile> {
        let actions = target.failed_actions.iter();
        actions.filter_map(|action| self.action_logs.get(action))
    }

    pub fn build_outputs<'a>(&'a self, target: &'a TargetEvents) -> Vec<&'a OutputFile> {
        let groups = target.completed.iter().flat_map(|it| &it.output_group);
        let (mut sets, mut seen, mut files) = (Vec::from_iter(groups), HashSet::new(), Vec::new());
        while let Some(set) = sets.pop() {
            files.extend(&set.files);
            let inner = set.file_sets.iter().filter(|name| seen.insert(&name.id));
            sets.extend(inner.filter_map(|name| self.file_sets.get(&name.id)));
        }
        files
    }
}

fn is_no_aspect(id: &&TargetId) -> bool {
    id.aspect.is_empty()
}
