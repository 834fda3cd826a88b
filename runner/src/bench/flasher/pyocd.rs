//! pyOCD.

use std::path::Path;

use super::options::{Known, Options};
use super::{Plan, Start, Step, Task};
use crate::image::{Domain, Format};
use crate::record::Failure;

const KNOWN: Known = Known {
    runner: "pyocd",
    values: "--target --daparg --pyocd --flash-opt --frequency --board-id",
    switches: "",
};

pub fn plan(task: &Task) -> Result<Plan, Failure> {
    let mut flash = Vec::new();
    for (domain, options, erases) in task.each_domain(&KNOWN)? {
        let (format, file) = domain.file(&[Format::Hex, Format::Bin, Format::Elf])?;
        let address = task
            .bin_address(domain, format)?
            .map(|address| ["-a".to_owned(), format!("{address:#x}")]);
        let step = pyocd(task, domain, &options, "flash")?
            .args(["-e", if erases { "chip" } else { "sector" }])
            .args(address.into_iter().flatten());
        flash.push(
            step.args(["--no-reset", "-O", "resume_on_disconnect=false"])
                .args(options.all("--flash-opt"))
                .path(file),
        );
    }
    let start = pyocd(
        task,
        task.main(),
        &task.options(task.main(), &KNOWN)?,
        "reset",
    )?;
    Ok(Plan {
        flasher: KNOWN.runner.to_owned(),
        flash,
        start: Start::Command(start),
        uses_port: false,
    })
}

fn pyocd(
    task: &Task,
    domain: &Domain,
    options: &Options,
    subcommand: &str,
) -> Result<Step, Failure> {
    let target = options.get("--target").ok_or(Failure::usage("pyocd has no `--target` for this board\nhint: add `--target=NAME` to the map's runner_params"))?;
    // Without -W it waits for ever for a probe. By default it would erase a protected chip to unlock it.
    let mut step = Step::new(task.program(KNOWN.runner, options.get("--pyocd").map(Path::new))?)
        .args([
            subcommand,
            "-W",
            "-t",
            target,
            "-u",
            task.serial(KNOWN.runner)?,
        ])
        .args([
            "-O",
            &format!("auto_unlock={}", task.board.flashing.recover),
        ]);
    if let Some(config) = domain
        .board_dir
        .as_ref()
        .map(|dir| dir.join("support/pyocd.yaml"))
        .filter(|config| config.exists())
    {
        step = step.args(["--config"]).path(&config);
    }
    Ok(step
        .args(options.as_option("--daparg", "-da"))
        .args(options.as_option("--frequency", "-f"))
        .args(options.words("--tool-opt")?))
}
