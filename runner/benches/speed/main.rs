//! Times the runner beside its floor, turn and turn about, and prints the ratios.
//!
//!     cargo bench --workspace --bench speed [-- PART...]

mod consoles;
mod images;
mod memory;
mod twister;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

const RUNNER: &str = env!("CARGO_BIN_EXE_ztest-runner");

/// It starts in `scratch`, and `run` and `replay` write their XML there.
fn runner<P: AsRef<OsStr>>(
    subcommand: &str,
    paths: impl IntoIterator<Item = P>,
    scratch: &Path,
) -> Command {
    let mut command = Command::new(RUNNER);
    command.current_dir(scratch).arg(subcommand).args(paths);
    command.args(
        ["run", "replay"]
            .contains(&subcommand)
            .then_some("--xml=test.xml"),
    );
    command
}

fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

fn main() {
    let parts = [
        ("one", images::one as fn(&Path)),
        ("many", images::many),
        ("cases", images::many_cases),
        ("consoles", consoles::all),
        ("memory", memory::all),
        ("twister", twister::all),
    ];
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|arg| !arg.starts_with('-')));
    for (name, part) in parts {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            println!("\n{name}\n");
            part(tempfile::tempdir().unwrap().path());
        }
    }
}
