//! SEGGER's J-Link Commander.

use ztest_core::error::Error;
use ztest_zephyr::image::Format;

use super::options::Known;
use super::task::Part;
use super::{Plan, SCRIPT_FILE, Start, Step, Task};

pub const KNOWN: Known = Known {
    runner: "jlink",
    program: "--commander",
    values: "--device --loader --iface --speed --pre-script-cmd",
    switches: "--no-reset|--no-reset-after-load",
};

/// Old versions print these and still exit with 0, even under `ExitOnError`.
const FAILURE_PHRASES: &[&str] = &[
    "...FAILED",
    "Cannot connect to ",
    "Failed to open file",
    "ERROR: ",
    "Error while programming flash",
];

/// The last two lines power the debug port down.
const GO: &str = "g\nwriteDP 1 0\nreadDP 1";
/// Without this, Commander lets the core run when it exits.
const STAY_HALTED: &str = "h\nexec SetRestartOnClose = 0";

pub fn plan(task: &Task) -> Result<Plan, Error> {
    task.refuse_recover(KNOWN.runner)?;
    let (main, parts) = (task.main_part(&KNOWN)?, task.parts(&KNOWN)?);
    let mut flash = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let goes_at_once = index + 1 == parts.len() && !main.options.wants_reset();
        let ending = if goes_at_once { GO } else { STAY_HALTED };
        let script = format!("{}\n{ending}", load_script(task, part)?);
        flash.push(commander(task, part, &script)?);
    }
    let start = Start::Command(commander(task, &main, &format!("r\n{GO}"))?);
    Ok(Plan::new(KNOWN.runner, flash, main.start(start)))
}

fn load_script(task: &Task, part: &Part) -> Result<String, Error> {
    let file = task.file(part.domain, &[Format::Hex, Format::Bin, Format::Elf])?;
    let path = file.path.to_string_lossy();
    // A script has no way to escape these.
    if path.contains(|c: char| c == '"' || c.is_control()) {
        return Err(Error::usage(format!("J-Link cannot open {path:?}"))
            .with_hint("move the build to a path without quotes or line breaks"));
    }
    let address = (file.hex_address()).map_or(String::new(), |address| format!(" {address}"));
    let is_big_endian = part.domain.config.has("BIG_ENDIAN");
    let byte_order = if is_big_endian { "BE" } else { "LE" };
    let erase = if part.erases { "erase\n" } else { "" };
    Ok(format!(
        "r\n{byte_order}\n{erase}loadfile \"{path}\"{address}"
    ))
}

fn commander(task: &Task, part: &Part, script: &str) -> Result<Step, Error> {
    let options = &part.options;
    let device = options.required("--device")?;
    let device = options
        .get("--loader")
        .map_or(device.to_owned(), |loader| format!("{device}?{loader}"));
    let serial = task.serial(KNOWN.runner)?;
    let probe = if serial.contains(['.', ':']) {
        ["-IP", serial]
    } else {
        ["-USB", serial.trim_start_matches('0')]
    };
    let step = (task.tool(options)?.args(probe))
        .args(["-nogui", "1"])
        .args(["-if", options.get("--iface").unwrap_or("swd")])
        .args(["-speed", options.get("--speed").unwrap_or("auto")])
        .args(["-device", &device, "-CommanderScript", SCRIPT_FILE])
        .args(part.tool_words()?);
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
