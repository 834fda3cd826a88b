//! `bench`'s command line.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::BenchArgs;

#[derive(Subcommand)]
pub enum BenchCommand {
    /// Show who has which board, and how often each has failed
    List(BenchArgs),
    /// Print a hardware map of what is plugged in
    Scan {
        /// Write it to this new file
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Check permissions, tools and ports, and say how to fix each
    Check(BenchArgs),
    /// Keep boards for as long as a command runs, such as a debugger or twister
    Hold(HoldArgs),
    /// Take a board out of use
    Disable {
        id: String,
        /// Why; shown to everyone who wants the board
        #[arg(long)]
        reason: String,
        #[command(flatten)]
        place: BenchArgs,
    },
    /// Put a board back in use
    Enable {
        id: String,
        #[command(flatten)]
        place: BenchArgs,
    },
}

#[derive(Args)]
pub struct HoldArgs {
    /// The boards to hold [default: the first that is free]
    #[arg(value_name = "ID", conflicts_with_all = ["platform", "count"])]
    pub ids: Vec<String>,
    /// Hold boards of this platform
    #[arg(long, value_name = "NAME")]
    pub platform: Option<String>,
    /// How many boards to hold
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    pub count: u16,
    #[command(flatten)]
    pub place: BenchArgs,
    /// The command. {map} becomes a map of the held boards for twister; {probe} and {serial} name the first
    #[arg(last = true, required = true, value_name = "COMMAND")]
    pub command: Vec<String>,
}
