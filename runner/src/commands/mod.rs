//! One function for each command. Each returns its exit code.

mod bazel;
mod bazel_job;
mod bench;
mod build;
mod bundle;
mod list;
mod manual;
mod plan;
mod replay;
mod report;
mod results;
mod run;

use std::process::ExitCode;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use ztest_build::python::ask_for_script;
use ztest_core::error::Error;
use ztest_device::os::Standard;

use self::bazel::Bazel;
use self::results::report_on;
use crate::cli::{self, Command, Refused, TypedOptions};
use crate::terminal::Terminal;

pub fn main() -> ExitCode {
    if let Ok(Ok(filter)) = std::env::var("ZTEST_RUNNER_LOG").map(|text| text.parse::<Targets>()) {
        tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(|| Standard::Error))
            .with(filter)
            .init();
    }
    // One thread is enough: the children do the work, and the judge is faster than any of them.
    match tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build_local(Default::default())
    {
        Ok(runtime) => {
            let code = runtime.block_on(parse_and_run());
            // Dropping the runtime would wait for the lookup of a host name that we have given up on.
            runtime.shutdown_background();
            code.into()
        }
        Err(error) => {
            eprintln!("error: cannot start: {error}");
            ExitCode::from(3)
        }
    }
}

async fn parse_and_run() -> u8 {
    let (bazel, terminal) = (Bazel::from_environment(), Terminal::new(false));
    let outcome = match cli::parse() {
        Ok((command, typed)) => dispatch(command, &typed, &bazel, &terminal).await,
        Err(error) => Ok(refuse(error, &bazel).await),
    };
    outcome.unwrap_or_else(|error| {
        let code = error.kind.exit_code();
        terminal.error(error);
        code
    })
}

async fn dispatch(
    command: Command,
    typed: &TypedOptions,
    bazel: &Bazel,
    terminal: &Terminal,
) -> Result<u8, Error> {
    match command {
        Command::Run(args) => return run::run(&args, typed, bazel).await,
        Command::Build(args) => return build::build(&args).await,
        Command::BuildScript { words } => return ask_for_script(words).map_err(Error::bench),
        Command::BazelAction { action, cache } => {
            return build::bazel_action(&action, &cache, terminal);
        }
        Command::BazelDigest { question } => build::bazel_digest(&question, terminal)?,
        Command::Replay(args) => return Ok(replay::replay(&args, bazel).await),
        Command::Report(args) => return report::report(&args, terminal),
        Command::Bench(command) => return bench::run(command, terminal).await,
        Command::ProbeWorker { request } => {
            return Ok(ztest_device::bench::probe::worker::serve(&request));
        }
        Command::Plan(args) => plan::plan(&args, typed, terminal).await?,
        Command::List(args) => list::list(&args, typed, terminal).await?,
        Command::Bundle(args) => bundle::bundle(&args, terminal)?,
        Command::Completions { shell } => manual::completions(shell, terminal),
        Command::Man { dir } => manual::write_pages(&dir)?,
    }
    Ok(0)
}

/// Reports a wrong command line in the result files that it or Bazel names.
async fn refuse(error: clap::Error, bazel: &Bazel) -> u8 {
    let Refused {
        mut reporting,
        rerun_failed,
        inputs,
    } = Refused::of(std::env::args_os());
    results::spare_record(&mut reporting, rerun_failed.as_deref());
    let files = [&reporting.xml, &reporting.html, &reporting.out, &bazel.xml];
    if !error.use_stderr() || files.iter().all(|file| file.is_none()) {
        error.exit();
    }
    let error = Error::usage(error.to_string().trim_start_matches("error: "));
    report_on(&reporting, &inputs, bazel, async |_| Err(error)).await
}
