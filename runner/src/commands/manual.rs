//! `completions` and `man`, both made from the command line's definition.

use std::fs;
use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;
use ztest_core::error::Error;

use crate::cli::Cli;
use crate::terminal::Terminal;

pub fn completions(shell: Shell, terminal: &Terminal) {
    let (mut command, mut script) = (Cli::command(), Vec::new());
    let name = command.get_name().to_owned();
    clap_complete::generate(shell, &mut command, name, &mut script);
    // clap_complete 4.6 spells the hyphen in our name in two ways, and bash then completes no option.
    let script = String::from_utf8_lossy(&script).replace("ztest__subcmd__runner", "ztest__runner");
    terminal.print(&script);
}

pub fn write_pages(dir: &Path) -> Result<(), Error> {
    fs::create_dir_all(dir)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), dir))
        .map_err(|error| Error::usage(format!("cannot write into {}: {error}", dir.display())))
}
