//! STM32CubeProgrammer.

use std::path::Path;

use super::options::{Known, Options};
use super::{Plan, Start, Step, Task};
use crate::image::Format;
use crate::record::Failure;

const KNOWN: Known = Known {
    runner: "stm32cubeprogrammer",
    values: "--port --frequency --reset-mode --conn-modifiers --cli --extload --download-address --download-modifiers --start-address --start-modifiers",
    switches: "--use-elf",
};

pub fn plan(task: &Task) -> Result<Plan, Failure> {
    task.refuse_recover(KNOWN.runner)?;
    let mut flash = Vec::new();
    for (domain, options, erases) in task.each_domain(&KNOWN)? {
        let connected = connect(task, &options)?;
        flash.extend(erases.then(|| connected.clone().args(["--erase", "all"])));
        let stated = options.get("--download-address");
        let (format, file) = domain.file(match (options.has("--use-elf"), stated) {
            (true, _) => &[Format::Elf],
            (false, Some(_)) => &[Format::Bin],
            (false, None) => &[Format::Hex, Format::Bin, Format::Elf],
        })?;
        let address = match stated {
            Some(stated) => Some(stated.to_owned()),
            None => task
                .bin_address(domain, format)?
                .map(|address| format!("{address:#x}")),
        };
        flash.push(
            connected
                .args(["--download"])
                .path(file)
                .args(address)
                .args(options.words("--download-modifiers")?)
                .args(["--verify"]),
        );
    }
    let options = task.options(task.main(), &KNOWN)?;
    let start = |step: Step| {
        Ok::<_, Failure>(
            step.args(["--start"])
                .args(options.get("--start-address"))
                .args(options.words("--start-modifiers")?),
        )
    };
    // Connecting again would reset the chip, and lose an image in RAM or leave a bootloader.
    let must_start_at_once = options.has("--start-address")
        || options.has("--start-modifiers")
        || !is_by_probe(&options);
    let start = match flash.pop_if(|_| must_start_at_once) {
        Some(last) => {
            flash.push(start(last)?);
            Start::ByFlasher
        }
        None => Start::Command(start(connect(task, &options)?)?),
    };
    Ok(Plan {
        flasher: KNOWN.runner.to_owned(),
        flash,
        start,
        uses_port: options
            .get("--port")
            .is_some_and(|port| port.starts_with('/')),
    })
}

fn is_by_probe(options: &Options) -> bool {
    options
        .get("--port")
        .is_none_or(|port| ["swd", "jtag"].contains(&port.to_lowercase().as_str()))
}

fn connect(task: &Task, options: &Options) -> Result<Step, Failure> {
    let port = options.get("--port").unwrap_or("swd");
    let mut connection = vec![format!("port={port}")];
    connection.extend(options.get("--frequency").map(|khz| format!("freq={khz}")));
    connection.extend(match options.get("--reset-mode") {
        None => None,
        Some("sw") => Some("reset=SWrst".to_owned()),
        Some("hw") => Some("reset=HWrst".to_owned()),
        Some("core") => Some("reset=Crst".to_owned()),
        Some(other) => {
            return Err(Failure::usage(format!(
                "`--reset-mode={other}` is not sw, hw or core"
            )));
        }
    });
    connection.extend(options.get("--conn-modifiers").map(str::to_owned));
    if !port.starts_with('/') {
        connection.push(format!("sn={}", task.serial(KNOWN.runner)?));
    }
    let program = task.program(KNOWN.runner, options.get("--cli").map(Path::new))?;
    let dir = program
        .canonicalize()
        .unwrap_or(program.clone())
        .with_file_name("");
    let mut step = Step::new(program)
        .args(["--connect"])
        .args(connection)
        .args(options.words("--tool-opt")?);
    if let Some(loader) = options.get("--extload") {
        step = step
            .args(["-el"])
            .path(&dir.join("ExternalLoader").join(loader));
    }
    Ok(Step {
        env: vec![("LD_LIBRARY_PATH", dir.join("../lib").into())],
        ..step
    })
}
