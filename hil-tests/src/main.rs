//! `virtual-bench`: starts virtual boards and prints their hardware map.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

use clap::Parser;
use hil_tests::{Error, Flasher, Result, VirtualBoard};
use nix::sys::signal::{SigSet, Signal};

/// Starts virtual nRF51822 boards, prints their hardware map and serves until Ctrl-C
#[derive(Parser)]
#[command(name = "virtual-bench")]
struct Options {
    /// How many boards to start
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    boards: u8,
    /// The flasher that the map names
    #[arg(long, value_enum, default_value_t = Flasher::ProbeRs)]
    runner: Flasher,
    /// Where the boards' files and map.yaml go [default: a temporary directory]
    #[arg(long)]
    dir: Option<PathBuf>,
}

fn main() -> ExitCode {
    match serve(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", error.with_causes());
            ExitCode::FAILURE
        }
    }
}

fn serve(options: Options) -> Result<()> {
    // Blocked before any thread starts, so that only `wait` below receives them.
    let stop_signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    stop_signals
        .thread_block()
        .map_err(Error::host("block signals"))?;

    let temporary;
    let dir = match &options.dir {
        Some(dir) => dir,
        None => {
            temporary = tempfile::TempDir::with_prefix("virtual-bench-")
                .map_err(Error::host("create a temporary directory"))?;
            temporary.path()
        }
    };
    let boards = (1..=options.boards)
        .map(|number| VirtualBoard::start(dir, &format!("virtual-{number}")))
        .collect::<Result<Vec<_>>>()?;

    let map: String = boards
        .iter()
        .map(|board| board.map_entry(options.runner))
        .collect();
    let map_file = dir.join("map.yaml");
    fs::write(&map_file, &map).map_err(Error::creating(&map_file))?;
    io::stdout()
        .write_all(map.as_bytes())
        .map_err(Error::host("print the map"))?;
    eprintln!(
        "Serving until Ctrl-C; try: ztest-runner run BUILD_DIR --hardware-map {}",
        map_file.display()
    );

    stop_signals
        .wait()
        .map_err(Error::host("wait for a signal"))?;
    let _ = fs::remove_file(map_file);
    Ok(())
}
