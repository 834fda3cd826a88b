//! pyOCD.

use ztest_core::error::Error;
use ztest_zephyr::image::Format;

use super::options::Known;
use super::task::Part;
use super::{Plan, Start, Step, Task};

pub const KNOWN: Known = Known {
    runner: "pyocd",
    program: "--pyocd",
    values: "--target --daparg --flash-opt --frequency",
    switches: "--no-reset",
};

/// The length to which USB pads a J-Link's serial number with zeros.
const JLINK_DIGITS: usize = 12;

pub fn plan(task: &Task) -> Result<Plan, Error> {
    let mut parts = task.parts(&KNOWN)?;
    parts[0].erases |= parts.iter().any(asks_for_chip_erase);
    let mut flash = Vec::new();
    for part in &parts {
        let file = task.file(part.domain, &[Format::Hex, Format::Bin, Format::Elf])?;
        let address = file.hex_address();
        let step = pyocd(task, part, "flash")?
            .args(flash_options(part))
            .args(["-e", if part.erases { "chip" } else { "sector" }])
            .args(address.iter().flat_map(|address| ["-a", address]))
            .args(["--no-reset", "-O", "resume_on_disconnect=false"]);
        flash.push(step.path(file.path));
    }
    // The flash options may also say how to connect and reset, and the reset step needs those too.
    let main = task.main_part(&KNOWN)?;
    let is_for_session = |option: &String| {
        let has_value = |name: &&str| {
            option
                .strip_prefix(name)
                .is_some_and(|rest| !rest.is_empty())
        };
        ["-O", "-M", "--pack=", "--connect="].iter().any(has_value)
    };
    let reset = pyocd(task, &main, "reset")?.args(flash_options(&main).filter(is_for_session));
    Ok(Plan::new(
        KNOWN.runner,
        flash,
        main.start(Start::Command(reset)),
    ))
}

fn flash_options(part: &Part) -> impl Iterator<Item = String> {
    let options = part.options.all("--flash-opt");
    options.map(|option| part.relocated(option))
}

/// Detects `--flash-opt=-e=chip`.
/// If it were passed on, flashing each domain would erase the one before.
fn asks_for_chip_erase(part: &Part) -> bool {
    let packed = flash_options(part)
        .collect::<String>()
        .replace(['=', ' '], "");
    packed.contains("-echip") || packed.contains("--erasechip")
}

fn pyocd(task: &Task, part: &Part, subcommand: &str) -> Result<Step, Error> {
    let options = &part.options;
    let serial = task.serial(KNOWN.runner)?;
    let is_jlink = serial.len() == JLINK_DIGITS && serial.bytes().all(|c| c.is_ascii_digit());
    let serial = if is_jlink {
        serial.trim_start_matches('0')
    } else {
        serial
    };
    // Without -W it waits for ever for a probe. By default it would erase a protected chip to unlock it.
    let mut step = (task.tool(options)?)
        .args([
            subcommand,
            "-W",
            "-t",
            options.required("--target")?,
            "-u",
            serial,
        ])
        .args([
            "-O",
            &format!("auto_unlock={}", task.board.flashing.recover),
        ]);
    if let Some(config) = part
        .domain
        .support_file("pyocd.yaml")
        .filter(|file| file.exists())
    {
        step = step.args(["--config"]).path(&config);
    }
    // West does not split `--tool-opt` into words for pyOCD, so neither do we.
    Ok(step
        .args(options.as_option("--daparg", "-da"))
        .args(options.as_option("--frequency", "-f"))
        .args(
            options
                .all("--tool-opt")
                .map(|option| part.relocated(option)),
        ))
}
