//! From arguments and Bazel's variables to an exit code.

mod args;
mod bazel;
mod bench;
mod bundle;
mod choosing;
mod following;
mod hardware_args;
mod list;
mod manual;
mod plan;
mod replay;
mod report;
mod results;
mod run;
mod selection;
mod typed;

use std::process::ExitCode;

use clap::Parser;

use self::args::{Cli, Command};
use self::bazel::Bazel;
use self::results::{Reporting, report_on};
use crate::os::Standard;
use crate::record::Failure;
use crate::report::terminal::Terminal;

pub fn main() -> ExitCode {
    if let Some(filter) = std::env::var("ZTEST_RUNNER_LOG")
        .ok()
        .and_then(|text| text.parse::<tracing_subscriber::filter::Targets>().ok())
    {
        use tracing_subscriber::prelude::*;
        tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(|| Standard::Error))
            .with(filter)
            .init();
    }
    // One thread is enough: the children do the work, and the judge outruns any of them.
    match tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build_local(Default::default())
    {
        Ok(runtime) => {
            let code = runtime.block_on(dispatch());
            // Dropping it would wait for the lookup of a host name that we have given up on.
            runtime.shutdown_background();
            code.into()
        }
        Err(error) => {
            eprintln!("error: cannot start: {error}");
            ExitCode::from(3)
        }
    }
}

async fn dispatch() -> u8 {
    let bazel = Bazel::from_environment();
    let terminal = Terminal::new(false);
    let report = |failure: Failure| {
        terminal.error(&failure);
        failure.kind.exit_code()
    };
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) if error.use_stderr() && bazel.xml.is_some() => {
            let failure = Failure::usage(error.to_string().trim_start_matches("error: "));
            return report_on(&Reporting::default(), &[], &bazel, async |_| Err(failure)).await;
        }
        Err(error) => error.exit(),
    };
    match command {
        Command::Run(args) => run::run(&args, &bazel).await.unwrap_or_else(report),
        Command::Plan(args) => plan::plan(&args, &terminal)
            .await
            .map_or_else(report, |()| 0),
        Command::Report(args) => report::report(&args, &terminal).unwrap_or_else(report),
        Command::Replay(args) => {
            let inputs: Vec<_> = std::iter::once(args.log.clone())
                .chain(args.elf.clone())
                .collect();
            report_on(&args.reporting, &inputs, &bazel, async |context| {
                replay::replay(&args, context).await
            })
            .await
        }
        Command::List(selection) => list::list(&selection, &terminal)
            .await
            .map_or_else(report, |()| 0),
        Command::Bundle(args) => bundle::bundle(&args, &terminal).map_or_else(report, |()| 0),
        Command::Bench(command) => bench::run(command, &terminal).await.unwrap_or_else(report),
        Command::Completions { shell } => {
            manual::completions(shell, &terminal);
            0
        }
        Command::Man { dir } => manual::write_pages(&dir).map_or_else(report, |()| 0),
        Command::ProbeWorker { request } => crate::bench::probe::worker::serve(&request),
    }
}
