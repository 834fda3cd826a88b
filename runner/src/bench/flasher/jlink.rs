//! SEGGER's J-Link Commander.

use std::path::Path;

use super::options::{Known, Options};
use super::{Plan, SCRIPT_FILE, Start, Step, Task};
use crate::image::{Domain, Format};
use crate::record::Failure;

const KNOWN: Known = Known {
    runner: "jlink",
    values: "--device --loader --iface --speed --commander --id --pre-script-cmd",
    switches: "--reset-after-load --no-reset-after-load",
};

/// Old versions exit with 0 after these, `ExitOnError` or not.
const FAILURE_PHRASES: &[&str] = &[
    "FAILED: Cannot connect",
    "Cannot connect to target",
    "Failed to open file",
    "ERROR: ",
    "Error while programming flash",
];

pub fn plan(task: &Task) -> Result<Plan, Failure> {
    task.refuse_recover(KNOWN.runner)?;
    let mut flash = Vec::new();
    for (domain, options, erases) in task.each_domain(&KNOWN)? {
        let (format, file) = domain.file(&[Format::Hex, Format::Bin, Format::Elf])?;
        let file = file.to_string_lossy();
        if file.contains(['"', '\n']) {
            return Err(Failure::usage(format!(
                "J-Link cannot open {file:?}\nhint: move the build to a path without quotes or line breaks"
            )));
        }
        let address = task
            .bin_address(domain, format)?
            .map_or(String::new(), |address| format!(" {address:#x}"));
        let byte_order = if domain.config.has("BIG_ENDIAN") {
            "BE"
        } else {
            "LE"
        };
        let erase = if erases { "erase\n" } else { "" };
        // By default the core runs when Commander ends.
        let script = format!(
            "exec SetRestartOnClose = 0\nr\n{byte_order}\n{erase}loadfile \"{file}\"{address}\nh"
        );
        flash.push(commander(task, domain, &options, &script)?);
    }
    // The last two lines power the debug port down.
    let start = commander(
        task,
        task.main(),
        &task.options(task.main(), &KNOWN)?,
        "r\ng\nwriteDP 1 0\nreadDP 1",
    )?;
    Ok(Plan {
        flasher: KNOWN.runner.to_owned(),
        flash,
        start: Start::Command(start),
        uses_port: false,
    })
}

fn commander(
    task: &Task,
    domain: &Domain,
    options: &Options,
    script: &str,
) -> Result<Step, Failure> {
    let device = options.get("--device").ok_or(Failure::usage("jlink has no `--device` for this board\nhint: add `--device=NAME` to the map's runner_params"))?;
    let device = options
        .get("--loader")
        .map_or(device.to_owned(), |loader| format!("{device}?{loader}"));
    let serial = task.serial(KNOWN.runner)?;
    let probe = if serial.contains(['.', ':']) {
        ["-IP", serial]
    } else {
        ["-USB", serial.trim_start_matches('0')]
    };
    let relocated =
        options
            .words("--tool-opt")?
            .into_iter()
            .map(|word| match word.starts_with('/') {
                true => domain
                    .relocated(word.as_ref())
                    .to_string_lossy()
                    .into_owned(),
                false => word,
            });
    let step = Step::new(task.program(KNOWN.runner, options.get("--commander").map(Path::new))?)
        .args(probe)
        .args([
            "-nogui",
            "1",
            "-if",
            options.get("--iface").unwrap_or("swd"),
            "-speed",
            options.get("--speed").unwrap_or("auto"),
        ])
        .args(["-device", &device, "-CommanderScript", SCRIPT_FILE])
        .args(relocated);
    let first: String = options
        .all("--pre-script-cmd")
        .map(|command| format!("{command}\n"))
        .collect();
    Ok(Step {
        script: Some(format!("ExitOnError 1\n{first}{script}\nq\n")),
        failure_phrases: FAILURE_PHRASES,
        ..step
    })
}
