//! STM32CubeProgrammer.

use ztest_core::error::Error;
use ztest_zephyr::image::Format;

use super::options::Known;
use super::task::Part;
use super::{Plan, Start, Step, Task};

pub const KNOWN: Known = Known {
    runner: "stm32cubeprogrammer",
    program: "--cli",
    values: "--port --frequency --reset-mode|--reset-type --conn-modifiers --extload --download-address --download-modifiers --start-address --start-modifiers",
    switches: "--use-elf --no-reset",
};

pub fn plan(task: &Task) -> Result<Plan, Error> {
    task.refuse_recover(KNOWN.runner)?;
    let mut flash = Vec::new();
    for part in task.parts(&KNOWN)? {
        let connected = connect(task, &part)?;
        flash.extend(
            part.erases
                .then(|| connected.clone().args(["--erase", "all"])),
        );
        flash.push(download(task, &part, connected)?);
    }
    let main = task.main_part(&KNOWN)?;
    let options = &main.options;
    let modifiers = options.words("--start-modifiers")?;
    let start =
        |step: Step| (step.args(["--start"]).args(options.get("--start-address"))).args(&modifiers);
    // Connecting again would reset the chip, which loses an image in RAM or exits
    // the ROM bootloader.
    let must_start_at_once =
        options.has("--start-address") || !modifiers.is_empty() || !is_by_probe(&main);
    let start = match flash.pop_if(|_| must_start_at_once && options.wants_reset()) {
        Some(last) => {
            flash.push(start(last));
            Start::ByFlasher
        }
        None => main.start(Start::Command(start(connect(task, &main)?))),
    };
    Ok(Plan {
        uses_port: port(&main).starts_with('/'),
        ..Plan::new(KNOWN.runner, flash, start)
    })
}

fn port<'a>(part: &'a Part) -> &'a str {
    part.options.get("--port").unwrap_or("swd")
}

/// The other ports lead to the chip's own bootloader.
fn is_by_probe(part: &Part) -> bool {
    ["swd", "jtag"].contains(&port(part).to_lowercase().as_str())
}

fn download(task: &Task, part: &Part, connected: Step) -> Result<Step, Error> {
    let (domain, options) = (part.domain, &part.options);
    let modifiers = options.words("--download-modifiers")?;
    let built_address =
        (options.get("--download-address")).filter(|_| task.stated_address(domain).is_none());
    // Over USB, a modifier names the partition in place of an address.
    let names_partition = port(part).starts_with("usb") && !modifiers.is_empty();
    let (path, address) = if options.has("--use-elf") {
        (domain.named(Format::Elf)?, None)
    } else if built_address.is_some() || names_partition {
        (domain.named(Format::Bin)?, built_address.map(str::to_owned))
    } else {
        let file = task.file(domain, &[Format::Hex, Format::Bin, Format::Elf])?;
        (file.path, file.hex_address())
    };
    Ok((connected.args(["--download"]).path(path).args(address))
        .args(modifiers)
        .args(is_by_probe(part).then_some("--verify")))
}

fn connect(task: &Task, part: &Part) -> Result<Step, Error> {
    let options = &part.options;
    let reset_modes = [
        ("sw", "reset=SWrst"),
        ("hw", "reset=HWrst"),
        ("core", "reset=Crst"),
    ];
    let tool = task.tool(options)?;
    let program = tool.program.canonicalize().unwrap_or(tool.program.clone());
    let dir = program.with_file_name("");

    let mut words = options.words("--conn-modifiers")?;
    words.extend(part.tool_words()?);
    let mut step = (tool.args(["--connect", &format!("port={}", port(part))]))
        .args(options.get("--frequency").map(|khz| format!("freq={khz}")))
        .args(options.choice("--reset-mode", &reset_modes)?);
    // Drop a probe that the build selects, and use the locked board's.
    // Only the user may override that.
    if is_by_probe(part) && !task.user_says(&["sn="]) {
        words.retain(|word| !word.starts_with("sn="));
        step = step.args([format!("sn={}", task.serial(KNOWN.runner)?)]);
    }
    step = step.args(words);
    if let Some(loader) = options.get("--extload") {
        let loader = dir.join("ExternalLoader").join(part.relocated(loader));
        step = step.args(["-el"]).path(&loader);
    }
    Ok(Step {
        env: vec![("LD_LIBRARY_PATH", dir.join("../lib").into())],
        ..step
    })
}
