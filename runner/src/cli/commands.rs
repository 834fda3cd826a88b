//! `run`, `list` and `replay`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};

use std::time::Duration;

use tokio::time::Instant;

use clap::CommandFactory;
use clap::parser::ValueSource;

use super::args::{Cli, ReplayArgs, RunArgs, Selection};
use super::bazel::Bazel;
use crate::bench::Bench;
use crate::image::Image;
use crate::judge::{Ending, Exit, Expectations};
use crate::plan::{self, Filter, Plan, Shard};
use crate::record::{Failure, FailureKind, ImageResult};
use crate::report::rerun::{Rerun, Via};
use crate::report::terminal::Terminal;
use crate::run::{self, Context, Options};
use crate::target::saved::SavedConsole;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// `program_arguments` is None when nothing may be started.
async fn make_plan(
    selection: &Selection,
    bazel: &Bazel,
    shard: Option<Shard>,
    program_arguments: Option<&[OsString]>,
    has_named_board: bool,
) -> Result<Plan, Failure> {
    let text = (!selection.filter.is_empty())
        .then(|| selection.filter.join(","))
        .or(bazel.filter.clone());
    let filter: Option<Filter> = text
        .map(|text| text.parse())
        .transpose()
        .map_err(Failure::usage)?;
    let mut images = Image::load_all(&selection.paths)?;
    if let ([image], Some(label)) = (images.as_mut_slice(), &bazel.label) {
        image.scenario.clone_from(label);
    }
    let mut candidates = Vec::new();
    for image in images {
        candidates.push(
            run::candidate(
                image,
                program_arguments.filter(|_| filter.is_some()),
                has_named_board,
            )
            .await,
        );
    }
    Ok(plan::plan(
        candidates,
        filter.as_ref(),
        selection.shard.or(shard).unwrap_or(Shard::WHOLE),
    ))
}

pub async fn run(
    args: &RunArgs,
    bazel: &Bazel,
    mut context: Context,
) -> Result<Vec<ImageResult>, Failure> {
    refuse_own_selection(&args.program_arguments)?;
    context.bench = Bench::new(args.hardware.settings());
    bazel.check_lock_dir(context.bench.settings.lock_dir.as_deref())?;
    let time_allowed = Bazel::time_allowed()?;
    let via = match bazel.label.clone() {
        Some(label) => Via::Bazel {
            label,
            platform: bazel.platform.clone(),
        },
        None => Via::CommandLine {
            program: std::env::args_os()
                .next()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
        },
    };
    context.options = Options {
        judging: Expectations {
            quiet_period: args.hardware.quiet_period,
            ..args.judging.expectations()
        },
        timeout: args.timeout.or(time_allowed).unwrap_or(DEFAULT_TIMEOUT),
        case_timeout: args.case_timeout,
        hard_deadline: time_allowed.map(|allowed| Instant::now() + allowed),
        // Counting the cores reads the cgroup files, which one image can do without.
        jobs: args
            .jobs
            .or_else(|| {
                (args.selection.paths.len() > 1)
                    .then(std::thread::available_parallelism)?
                    .ok()
            })
            .map_or(1, usize::from),
        fail_fast: args.fail_fast || bazel.fail_fast,
        seed: Bazel::seed()?,
        program_arguments: args.program_arguments.clone(),
        rerun: Some(Rerun {
            via,
            options: shaping_options(bazel.label.is_some()),
        }),
        ..context.options
    };

    let plan = make_plan(
        &args.selection,
        bazel,
        Bazel::shard()?,
        Some(&args.program_arguments),
        context.bench.settings.names_a_board(),
    )
    .await?;
    match plan.nothing_matches {
        // One --test_filter goes to every target, and most will have no match.
        Some(failure) if bazel.filter.is_some() && args.selection.filter.is_empty() => {
            context.terminal.note(&failure.message)
        }
        Some(failure) => return Err(failure),
        None if plan.jobs.is_empty() => context.terminal.note("this shard holds no case"),
        None => {}
    }
    for pattern in &plan.unmatched {
        context
            .terminal
            .note(&format!("`{pattern}` matches no case"));
    }
    Ok(run::run_jobs(plan.jobs, context).await)
}

/// The options that a rerun has to repeat, as they were typed.
fn shaping_options(is_under_bazel: bool) -> Vec<String> {
    // These only choose cases or say where results go.
    let mut dropped = vec![
        "filter",
        "shard",
        "jobs",
        "fail_fast",
        "xml",
        "out",
        "verbose",
    ];
    if is_under_bazel {
        // The rule passes these itself.
        dropped.extend([
            "default_runner",
            "default_runner_arg",
            "default_chip",
            "tool_dir",
        ]);
    }
    let command = Cli::command();
    let (Some(definition), Ok(matches)) = (
        command.find_subcommand("run"),
        command.clone().try_get_matches(),
    ) else {
        return Vec::new();
    };
    let Some((_, given)) = matches.subcommand() else {
        return Vec::new();
    };
    let mut options = Vec::new();
    for option in definition.get_arguments() {
        let id = option.get_id().as_str();
        let Some(name) = option.get_long().filter(|_| {
            !dropped.contains(&id) && given.value_source(id) == Some(ValueSource::CommandLine)
        }) else {
            continue;
        };
        match option.get_action().takes_values() {
            true => options.extend(
                given
                    .get_raw(id)
                    .into_iter()
                    .flatten()
                    .map(|value| format!("--{name}={}", value.display())),
            ),
            false => options.push(format!("--{name}")),
        }
    }
    options
}

/// The judge has to know which cases were asked for.
fn refuse_own_selection(arguments: &[OsString]) -> Result<(), Failure> {
    let options = arguments.iter().filter_map(|argument| {
        Some(
            argument
                .to_str()?
                .strip_prefix('-')?
                .trim_start_matches('-'),
        )
    });
    match options
        .take_while(|option| *option != "testargs")
        .find(|option| option.starts_with("test=") || *option == "list")
    {
        Some(option) => Err(Failure::usage(format!(
            "`-{option}` cannot be passed to the program\nhint: use --filter, or `ztest-runner list`"
        ))),
        None => Ok(()),
    }
}

pub async fn list(selection: &Selection, terminal: &Terminal) -> Result<(), Failure> {
    let plan = make_plan(selection, &Bazel::default(), None, None, false).await?;
    plan.nothing_matches.map_or(Ok(()), Err)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let mut unknown = Vec::new();
    for job in &plan.jobs {
        let image = &job.image;
        let place = if selection.paths.len() > 1 {
            format!("{}\t", image.path.display())
        } else {
            String::new()
        };
        // A reader that has had enough, such as `head`, is no error.
        let _ = match &job.selected {
            Ok(Some(cases)) => cases
                .iter()
                .try_for_each(|(suite, case)| writeln!(out, "{place}{suite}.{case}")),
            Ok(None) if image.config.lacks_ztest() => writeln!(out, "{place}{}", image.scenario),
            Ok(None) | Err(_) => {
                let why = format!(
                    "{} lists no case: it has none, or is a script, is stripped or uses the old ztest API",
                    image.path.display()
                );
                unknown.push(
                    job.selected
                        .clone()
                        .err()
                        .unwrap_or(Failure::new(FailureKind::NoTests, why)),
                );
                Ok(())
            }
        };
    }
    drop(out);
    let last = unknown.pop();
    unknown.iter().for_each(|failure| terminal.error(failure));
    last.map_or(Ok(()), Err)
}

pub async fn replay(args: &ReplayArgs, mut context: Context) -> Result<Vec<ImageResult>, Failure> {
    let path = args.log.display().to_string();
    let (name, log): (_, Box<dyn Read + Send>) = if path == "-" {
        ("stdin".into(), Box::new(io::stdin()))
    } else {
        let file = File::open(&args.log).map_err(|error| {
            Failure::usage(format!(
                "cannot read {path}: {error}\nhint: give a saved console, or - for standard input"
            ))
        })?;
        (
            args.log.file_name().unwrap_or_default().to_string_lossy(),
            Box::new(file),
        )
    };
    let image = args.elf.as_deref().map(Image::load).transpose()?;
    let ending = args.exit_code.map_or(Ending::Stopped, |status| {
        Ending::Exited(Exit::from_shell(status.into()))
    });
    context.options.judging = args.judging.expectations();
    let board = image.as_ref().map_or("", Image::board).to_owned();
    let log = SavedConsole::new(&path, log, ending);
    let result = ImageResult {
        board,
        scenario: name.into_owned(),
        path,
        ..ImageResult::default()
    };
    Ok(vec![
        run::replay(log, result, image.as_ref(), &context).await,
    ])
}
