//! Bazel's build events, as `--build_event_json_file` writes them.
//!
//! Only what is declared here is kept, so the caller's environment, host and user name are not.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;
use ztest_zephyr::file::EVENT_STREAM;

use crate::model::BazelStatus;

const MAX_LINE_BYTES: u64 = 64 << 20;

/// Bazel leaves out every field that has its default value.
macro_rules! messages {
    ($(struct $name:ident { $($field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $(pub $field: $type,)* }
    )*};
}

messages! {
    struct Event {
        id: Id,
        children: Vec<Id>,
        last_message: bool,
        aborted: Option<Aborted>,
        started: Option<Started>,
        options_parsed: Option<Options>,
        expanded: Option<Expanded>,
        progress: Option<Progress>,
        configured: Option<Configured>,
        named_set_of_files: Option<FileSet>,
        action: Option<Action>,
        completed: Option<Completed>,
        test_result: Option<ResultEvent>,
        test_summary: Option<TestSummary>,
        finished: Option<Finished>,
    }
    struct Id {
        target_configured: Option<TargetId>,
        configured_label: Option<TargetId>,
        target_completed: Option<TargetId>,
        action_completed: Option<TargetId>,
        test_result: Option<TargetId>,
        test_summary: Option<TargetId>,
        named_set: Option<Name>,
    }
    struct TargetId {
        label: String,
        configuration: Name,
        aspect: String,
        primary_output: String,
        shard: u32,
        run: u32,
        attempt: u32,
    }
    struct Name {
        id: String,
    }
    struct Aborted {
        reason: String,
        description: String,
    }
    struct Started {
        workspace_directory: String,
    }
    struct Options {
        cmd_line: Vec<String>,
    }
    struct Expanded {
        test_suite_expansions: Vec<SuiteExpansion>,
    }
    struct SuiteExpansion {
        suite_label: String,
        test_labels: Vec<String>,
    }
    struct Progress {
        stderr: String,
    }
    struct Configured {
        test_size: String,
    }
    struct FileSet {
        files: Vec<OutputFile>,
        file_sets: Vec<Name>,
    }
    struct OutputFile {
        name: String,
        uri: String,
        path_prefix: Vec<String>,
    }
    struct Action {
        stderr: Option<OutputFile>,
    }
    struct Completed {
        success: bool,
        output_group: Vec<FileSet>,
        failure_detail: FailureDetail,
    }
    struct FailureDetail {
        message: String,
    }
    struct ResultEvent {
        status: BazelStatus,
        cached_locally: bool,
        execution_info: ExecutionInfo,
        test_attempt_start: String,
        test_attempt_duration: String,
        test_action_output: Vec<OutputFile>,
    }
    struct ExecutionInfo {
        strategy: String,
        cached_remotely: bool,
    }
    struct TestSummary {
        overall_status: BazelStatus,
    }
    struct Finished {
        exit_code: ExitCode,
    }
    struct ExitCode {
        name: String,
        code: i32,
    }
}

/// Calls `take` with each event. Returns what is wrong with the stream, if it is cut or damaged.
pub fn read(path: &Path, mut take: impl FnMut(Event)) -> io::Result<Option<String>> {
    EVENT_STREAM.check(&fs::metadata(path)?)?;
    let mut file = BufReader::new(encoding_rs_io::DecodeReaderBytes::new(File::open(path)?));
    let (mut line, mut damage, mut has_ended) = (Vec::new(), None, false);
    for number in 1u64.. {
        line.clear();
        match (&mut file)
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)? as u64
        {
            0 => break,
            MAX_LINE_BYTES => return Ok(Some(format!("has a line of over 64 MiB, line {number}"))),
            _ if line.trim_ascii().is_empty() => continue,
            _ => {}
        }
        let problem = match serde_json::from_slice::<Event>(&line) {
            Ok(event) if has_ended && event.started.is_some() => {
                return Ok(Some(format!(
                    "has a second Bazel command from line {number} on; give each its own file"
                )));
            }
            Ok(event) => {
                has_ended |= event.last_message;
                take(event);
                continue;
            }
            Err(_) if !line.ends_with(b"\n") => format!("is cut short in line {number}"),
            // The parser's message is left out, since it could quote the caller's environment.
            Err(_) => format!("is damaged: line {number} is not one whole event"),
        };
        damage.get_or_insert(problem);
    }
    let cut = || "is cut short: Bazel's last event is missing".to_owned();
    Ok(damage.or((!has_ended).then(cut)))
}
