//! The built-in flasher.

use probe_rs::config::Registry;

use super::options::{Known, Options};
use super::{Plan, Start, Step, Task};
use crate::bench::fault;
use crate::bench::probe::{Boot, ImageFile, Request, chip};
use crate::debug::Abi;
use crate::image::Format;
use crate::record::{Failure, FailureKind};

const KNOWN: Known = Known {
    runner: "probe-rs",
    // Neither matters: no program is run, and what is written is always verified.
    program: "--probe-rs",
    values: "--chip --protocol --speed",
    switches: "--connect-under-reset --verify",
};

pub fn plan(task: &Task) -> Result<Plan, Failure> {
    let flashing = &task.board.flashing;
    plan_of(Boot {
        recover: flashing.recover,
        always: flashing.always,
        ..with_images(task)?
    })
}

/// An image in flash is only compared; one in RAM has to be loaded again.
pub fn plan_without_wiping(task: &Task) -> Result<Plan, Failure> {
    plan_of(Boot {
        erase: false,
        ..with_images(task)?
    })
}

fn with_images(task: &Task) -> Result<Boot, Failure> {
    let mut boot = boot(task, task.main_part(&KNOWN)?.options)?;
    for part in task.parts(&KNOWN)? {
        // A .bin comes last, since it alone does not say where it belongs.
        let file = task.file(part.domain, &[Format::Hex, Format::Elf, Format::Bin])?;
        boot.images.push(ImageFile {
            path: file.path.to_owned(),
            format: file.format,
            address: file.address,
        });
        boot.erase |= part.erases;
    }
    Ok(boot)
}

fn plan_of(boot: Boot) -> Result<Plan, Failure> {
    Ok(Plan::new(
        KNOWN.runner,
        Vec::new(),
        Start::Gate(step(boot)?),
    ))
}

/// Takes the place of a runner whose program is missing, if the chip is certain.
pub fn step_in_for(task: &Task, runner: &str) -> Result<Plan, Failure> {
    let names = chip_names(task, &task.main_part(&KNOWN)?.options);
    match (
        task.program(runner),
        chip::resolve(&Registry::from_builtin_families(), &names),
    ) {
        (Err(missing), Err(uncertain)) => Err(fault(format!(
            "{}; probe-rs cannot step in, since {}\n{}",
            missing.message, uncertain.message, uncertain.detail
        ))
        .with_detail(missing.detail)),
        _ => plan(task),
    }
}

/// Resets the board and stays for the test, after another tool has flashed it.
pub fn start_only(task: &Task) -> Result<Step, Failure> {
    step(beside_another_tool(task)?)
}

/// The user's arguments are that tool's.
fn beside_another_tool(task: &Task) -> Result<Boot, Failure> {
    let defaults = task.default_arguments(task.main(), KNOWN.runner);
    boot(task, Options::parse(&KNOWN, &defaults, &[])?)
}

pub fn stack_step(task: &Task) -> Option<Step> {
    let abi = Abi::of(task.image.elf.as_ref()?.architecture)?;
    let reach = task
        .main_part(&KNOWN)
        .and_then(|part| boot(task, part.options))
        .or_else(|_| beside_another_tool(task));
    let reach = Boot {
        under_reset: false,
        ..reach.ok()?
    };
    Request::Stack(Box::new(reach), abi, task.image.file.clone())
        .step()
        .ok()
}

fn step(boot: Boot) -> Result<Step, Failure> {
    Ok(Step {
        is_gated: true,
        ..Request::Boot(Box::new(boot)).step()?
    })
}

fn boot(task: &Task, mut options: Options) -> Result<Boot, Failure> {
    // The tool's options have the same names as the runner's.
    options.add(&options.words("--tool-opt")?)?;
    let speed = |text: &str| {
        let refuse = |_| KNOWN.refuse(&format!("--speed={text}"), "is not a number of kHz");
        text.parse().map_err(refuse)
    };
    let probe = task.board.probe.as_deref();
    if let Some(remote) = probe.filter(|probe| probe.starts_with("remote:")) {
        return Err(Failure::new(
            FailureKind::Unsupported,
            format!(
                "only pyOCD can reach the probe {remote}\nhint: choosing cases and reading RTT need a probe that probe-rs can open"
            ),
        ));
    }
    Ok(Boot {
        probe: probe
            .map_or_else(|| task.serial(KNOWN.runner), Ok)?
            .to_owned(),
        chip_names: chip_names(task, &options),
        jtag: options.choice("--protocol", &[("swd", false), ("jtag", true)])? == Some(true),
        speed_khz: options.get("--speed").map(speed).transpose()?,
        under_reset: options.has("--connect-under-reset"),
        rtt_block: task.rtt_block,
        selector: task.selector.cloned(),
        ..Boot::default()
    })
}

/// A chip that was named is the only candidate. Otherwise the other runners' names for it are tried.
fn chip_names(task: &Task, options: &Options) -> Vec<String> {
    let named = (task.board.flashing.chip.as_deref())
        .or(options.users("--chip"))
        .or(task.settings.default_chip.as_deref())
        .or(options.get("--chip"));
    if let Some(named) = named {
        return vec![named.to_owned()];
    }
    let value = |runner: &str, option: &str| {
        let mut arguments = task.default_arguments(task.main(), runner);
        arguments.extend_from_slice(&task.board.flashing.runner_params);
        let words: Vec<_> = arguments
            .iter()
            .flat_map(|word| word.splitn(2, '='))
            .collect();
        let last = words.windows(2).rfind(|pair| pair[0] == option);
        last.map(|pair| pair[1].to_owned())
    };
    let soc = task.main().config.get("SOC").filter(|soc| !soc.is_empty());
    let names = [
        value("jlink", "--device"),
        value("pyocd", "--target"),
        soc.map(str::to_owned),
    ];
    names.into_iter().flatten().collect()
}
