//! Espressif's esptool, which shares the console's port.
//!
//! Version 5 prefers hyphens in its commands and options, but only underscores suit every version.

use std::path::Path;

use ztest_core::error::Error;
use ztest_zephyr::image::{Format, existing};

use super::options::Known;
use super::task::Part;
use super::{Plan, Start, Step, Task};

pub const KNOWN: Known = Known {
    runner: "esp32",
    program: "--esp-tool",
    // --esp-idf-path only leads west to its copy of esptool; --esp-monitor-baud is for `west espressif monitor`.
    values: "--esp-idf-path --esp-monitor-baud --esp-boot-address --esp-partition-table-address --esp-app-address --esp-device --esp-baud-rate --esp-flash-size --esp-flash-freq --esp-flash-mode --esp-flash-bootloader --esp-flash-partition_table --reset-type",
    switches: "--esp-no-stub --esp-encrypt --esp-no-progress --no-reset",
};

pub fn plan(task: &Task) -> Result<Plan, Error> {
    task.refuse_recover(KNOWN.runner)?;
    let (main, parts) = (task.main_part(&KNOWN)?, task.parts(&KNOWN)?);
    let port = port(task, &main)?;
    let device = |path: &str| Path::new(path).canonicalize().unwrap_or(path.into());
    let uses_port = task.serial_port().map(device) == Some(device(port));
    let esptool = |part: &Part, after: &str| {
        let baud = part.options.get("--esp-baud-rate").unwrap_or("921600");
        let step = task.tool(&part.options)?;
        let step = step.args(["--port", port, "--baud", baud, "--after", after]);
        Ok::<_, Error>(step.args(part.tool_words()?))
    };
    let no_stub = |part: &Part| part.options.has("--esp-no-stub").then_some("--no-stub");

    let mut flash = Vec::new();
    for part in &parts {
        let staying = esptool(part, "no_reset")?;
        // A chip's ROM cannot erase all of flash, so erasing always uses esptool's stub loader.
        flash.extend(part.erases.then(|| staying.clone().args(["erase_flash"])));
        flash.push(write(task, part, staying.args(no_stub(part)))?);
    }
    let reset_types = [
        ("hard-reset", "hard_reset"),
        ("watchdog-reset", "watchdog_reset"),
    ];
    let reset_type = main.options.choice("--reset-type", &reset_types)?;
    // esptool resets only after a command, so give it `read_mac`, which changes nothing.
    let reset = esptool(&main, reset_type.unwrap_or("hard_reset"))?;
    let reset = reset.args(no_stub(&main)).args(["read_mac"]);
    let start = match reset_type {
        _ if !uses_port => Start::Command(reset),
        Some("watchdog_reset") => {
            flash.extend(main.options.wants_reset().then_some(reset));
            Start::ByFlasher
        }
        _ => Start::Rts,
    };
    Ok(Plan {
        uses_port,
        ..Plan::new(KNOWN.runner, flash, main.start(start))
    })
}

/// Ignores a port that the build names, since it may not belong to the board that we locked.
fn port<'a>(task: &'a Task, part: &'a Part) -> Result<&'a str, Error> {
    let id = task.board.probe_serial().filter(|id| id.starts_with('/'));
    let of_board = (part.options.users("--esp-device"))
        .or(task.serial_port())
        .or(id);
    of_board.ok_or(
        Error::usage("esptool needs the board's serial port")
            .with_hint("give --serial, or `--esp-device=PORT` in the map's runner_params"),
    )
}

fn write(task: &Task, part: &Part, esptool: Step) -> Result<Step, Error> {
    let (domain, options) = (part.domain, &part.options);
    let or = |name: &str, default| options.get(name).unwrap_or(default);
    let mut step = (esptool.args(["write_flash", "-u"]))
        .args(["--flash_mode", or("--esp-flash-mode", "dio")])
        .args(["--flash_freq", or("--esp-flash-freq", "40m")])
        .args(["--flash_size", or("--esp-flash-size", "detect")])
        .args(options.has("--esp-encrypt").then_some("--encrypt"))
        .args(options.has("--esp-no-progress").then_some("--no-progress"));
    let (_, image) = domain.file(&[Format::Bin])?;
    let others = [
        ("--esp-flash-bootloader", or("--esp-boot-address", "0x1000")),
        (
            "--esp-flash-partition_table",
            or("--esp-partition-table-address", "0x8000"),
        ),
    ];
    for (name, address) in others {
        let Some(file) = options.get(name) else {
            continue;
        };
        // Take the user's path as it is, since it may name the bootloader of another build.
        let file = match options.users(name) {
            Some(_) => existing(file)?,
            None => existing(domain.made_here(file.as_ref()))?,
        };
        step = step.args([address]).path(&file);
        // An MCUboot build names its own image as the bootloader.
        if file == image {
            return Ok(step);
        }
    }
    let stated = task
        .stated_address(domain)
        .map(|address| format!("{address:#x}"));
    let address = stated
        .as_deref()
        .unwrap_or(or("--esp-app-address", "0x10000"));
    Ok(step.args([address]).path(image))
}
