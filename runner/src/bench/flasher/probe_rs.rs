//! The built-in flasher.

use super::options::{Known, Options};
use super::{Plan, Start, Step, Task};
use crate::bench::probe::{Boot, ImageFile, Request};
use crate::image::Format;
use crate::record::Failure;

const KNOWN: Known = Known {
    runner: "probe-rs",
    values: "--chip --protocol --speed --probe-rs",
    switches: "--connect-under-reset --verify",
};

pub fn plan(task: &Task) -> Result<Plan, Failure> {
    let mut boot = boot(task, &task.options(task.main(), &KNOWN)?)?;
    for (domain, options, erases) in task.each_domain(&KNOWN)? {
        if let Some(option) = options.get("--tool-opt") {
            return Err(Failure::usage(format!(
                "the built-in probe-rs cannot take `--tool-opt={option}`\nhint: use `--runner west:probe-rs`"
            )));
        }
        // A .bin comes last, since it alone does not say where it belongs.
        let (format, path) = domain.file(&[Format::Hex, Format::Elf, Format::Bin])?;
        boot.images.push(ImageFile {
            path: path.to_owned(),
            format,
            address: task.bin_address(domain, format)?,
        });
        boot.erase |= erases;
    }
    (boot.recover, boot.always) = (task.board.flashing.recover, task.board.flashing.always);
    Ok(Plan {
        flasher: KNOWN.runner.to_owned(),
        flash: Vec::new(),
        start: Start::Gate(step(boot)?),
        uses_port: false,
    })
}

/// Resets the board and reads RTT, after another tool has flashed it.
pub fn start_only(task: &Task) -> Result<Step, Failure> {
    step(boot(
        task,
        &Options::parse(
            &KNOWN,
            task.main()
                .args
                .get(KNOWN.runner)
                .map_or(&[], Vec::as_slice),
        )?,
    )?)
}

fn step(boot: Boot) -> Result<Step, Failure> {
    Ok(Step {
        is_gated: true,
        ..Request::Boot(Box::new(boot)).step()?
    })
}

fn boot(task: &Task, options: &Options) -> Result<Boot, Failure> {
    let speed = |text: &str| {
        text.parse()
            .map_err(|_| Failure::usage(format!("`--speed={text}` is not a number of kHz")))
    };
    Ok(Boot {
        probe: task
            .board
            .probe
            .clone()
            .map_or_else(|| task.serial(KNOWN.runner).map(str::to_owned), Ok)?,
        chip_names: chip_names(task, options),
        jtag: options.get("--protocol") == Some("jtag"),
        speed_khz: options.get("--speed").map(speed).transpose()?,
        under_reset: options.has("--connect-under-reset"),
        rtt_block: task.rtt_block,
        ..Boot::default()
    })
}

/// A chip that was named is the only candidate. Otherwise the other runners' names for it are tried.
fn chip_names(task: &Task, options: &Options) -> Vec<String> {
    if let Some(named) = task
        .board
        .flashing
        .chip
        .as_deref()
        .or(task.settings.default_chip.as_deref())
        .or(options.get("--chip"))
    {
        return vec![named.to_owned()];
    }
    let value = |runner: &str, option: &str| {
        let arguments = [
            task.main().args.get(runner).cloned().unwrap_or_default(),
            task.extra_arguments(runner),
        ]
        .concat();
        let mut words = arguments
            .iter()
            .flat_map(|argument| argument.splitn(2, '='))
            .skip_while(|word| *word != option);
        words.nth(1).map(str::to_owned)
    };
    let soc = task
        .main()
        .config
        .get("SOC")
        .filter(|soc| !soc.is_empty())
        .map(str::to_owned);
    [value("jlink", "--device"), value("pyocd", "--target"), soc]
        .into_iter()
        .flatten()
        .collect()
}
