//! The built-in flasher.

use ztest_core::error::{Error, ErrorKind};
use ztest_zephyr::image::{Domain, Format};

use super::options::{Known, Options};
use super::{Plan, Start, Step, Task};
use crate::bench::probe::{Boot, ImageFile, Request, chip};
use crate::debug::Abi;

pub const KNOWN: Known = Known {
    runner: "probe-rs",
    // `--probe-rs` and `--verify` have no effect: no program is run, and writes are
    // always verified.
    program: "--probe-rs",
    values: "--chip --protocol --speed",
    switches: "--connect-under-reset --verify",
};

pub fn plan(task: &Task) -> Result<Plan, Error> {
    let flashing = &task.board.flashing;
    plan_of(Boot {
        recover: flashing.recover,
        always: flashing.always,
        ..with_images(task)?
    })
}

/// Plans a restart without erasing. An image in flash is only compared, and one in RAM is reloaded.
pub fn plan_without_wiping(task: &Task) -> Result<Plan, Error> {
    plan_of(Boot {
        erase: false,
        ..with_images(task)?
    })
}

fn with_images(task: &Task) -> Result<Boot, Error> {
    let mut boot = boot(task, task.main_part(&KNOWN)?.options)?;
    for part in task.parts(&KNOWN)? {
        boot.images.push(image_file(task, part.domain)?);
        boot.erase |= part.erases;
    }
    Ok(boot)
}

fn image_file(task: &Task, domain: &Domain) -> Result<ImageFile, Error> {
    // A .bin comes last, since it alone does not say where it belongs.
    let file = task.file(domain, &[Format::Hex, Format::Elf, Format::Bin])?;
    Ok(ImageFile {
        path: file.path.to_owned(),
        format: file.format,
        address: file.address,
    })
}

fn plan_of(boot: Boot) -> Result<Plan, Error> {
    Ok(Plan::new(
        KNOWN.runner,
        Vec::new(),
        Start::Gate(step(boot)?),
    ))
}

/// Fails, with the reason, if probe-rs does not know the board's chip.
pub fn check_chip(task: &Task) -> Result<(), Error> {
    chip::resolve(&chip_names(task, &any_options(task)?)).map(drop)
}

/// Whether the board has a probe that probe-rs may be able to open, and a chip that it knows.
pub fn can_reach(task: &Task) -> bool {
    let boot = any_options(task).and_then(|options| boot(task, options));
    boot.is_ok_and(|boot| chip::resolve(&boot.chip_names).is_ok())
}

/// False only if the build or the command line names a chip, and probe-rs has no single such chip.
pub fn may_know_chip(task: &Task) -> bool {
    let names = any_options(task).map(|options| chip_names(task, &options));
    names.is_ok_and(|names| names.is_empty() || chip::resolve(&names).is_ok())
}

/// Includes the user's arguments if they are valid for probe-rs.
/// They may be meant for another flasher.
fn any_options(task: &Task) -> Result<Options, Error> {
    let with_users = task.main_part(&KNOWN).map(|part| part.options);
    with_users.or_else(|_| default_options(task))
}

fn default_options(task: &Task) -> Result<Options, Error> {
    let defaults = task.default_arguments(task.main(), KNOWN.runner);
    Options::parse(&KNOWN, &defaults, &[])
}

/// Resets the board and stays attached during the test, after another tool has flashed it.
pub fn start_only(task: &Task) -> Result<Step, Error> {
    step(beside_another_tool(task)?)
}

/// Like `start_only`, but optional: it leaves the board alone unless the image reads back from it.
pub fn start_if_on_board(task: &Task) -> Option<Step> {
    let boot = beside_another_tool(task).ok()?;
    if boot.flashed_images.is_empty() {
        return None;
    }
    let boot = Boot {
        must_read_back: true,
        // Connecting under reset would disturb a board that has to be left alone.
        under_reset: false,
        ..boot
    };
    step(boot).ok()
}

/// Ignores the user's arguments, because they are meant for the tool that does the flashing.
fn beside_another_tool(task: &Task) -> Result<Boot, Error> {
    Ok(Boot {
        flashed_images: image_file(task, task.main()).into_iter().collect(),
        ..boot(task, default_options(task)?)?
    })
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

fn step(boot: Boot) -> Result<Step, Error> {
    // Report an unknown chip now, before any board is touched.
    chip::resolve(&boot.chip_names)?;
    Ok(Step {
        is_gated: true,
        ..Request::Boot(Box::new(boot)).step()?
    })
}

fn boot(task: &Task, mut options: Options) -> Result<Boot, Error> {
    // probe-rs's own options have the same names as those of west's runner for it.
    options.add(&options.words("--tool-opt")?)?;
    let speed = |text: &str| {
        let refuse = |_| KNOWN.refuse(&format!("--speed={text}"), "is not a number of kHz");
        text.parse().map_err(refuse)
    };
    let probe = task.board.probe.as_deref();
    if let Some(remote) = probe.filter(|probe| probe.starts_with("remote:")) {
        return Err(Error::new(
            ErrorKind::Unsupported,
            format!("only pyOCD can reach the probe {remote}"),
        )
        .with_hint("choosing cases and reading RTT need a probe that probe-rs can open"));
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

/// Returns the chip that was named. Failing that, returns the names that other flashers use for it.
fn chip_names(task: &Task, options: &Options) -> Vec<String> {
    let named = (task.board.flashing.chip.as_deref())
        .or(options.users("--chip"))
        .or(task.settings.default_chip.as_deref())
        .or(options.get("--chip"));
    if let Some(named) = named {
        return vec![named.to_owned()];
    }
    let value = |domain: &Domain, runner: &str, option: &str| {
        let mut arguments = task.default_arguments(domain, runner);
        arguments.extend_from_slice(&task.board.flashing.runner_params);
        let words: Vec<_> = arguments
            .iter()
            .flat_map(|word| word.splitn(2, '='))
            .collect();
        let last = words.windows(2).rfind(|pair| pair[0] == option);
        last.map(|pair| pair[1].to_owned())
    };
    // J-Link's name for the nRF5340's application core would give a probe-rs chip
    // with no network core.
    let is_for_network_core = |domain: &Domain| {
        let device = value(domain, "jlink", "--device");
        device.is_some_and(|device| device.eq_ignore_ascii_case("nrf5340_xxaa_net"))
    };
    if !is_for_network_core(task.main()) && task.domains.iter().any(is_for_network_core) {
        return vec!["nRF5340_xxAA".to_owned()];
    }
    let soc = task.main().config.get("SOC").filter(|soc| !soc.is_empty());
    let names = [
        value(task.main(), "jlink", "--device"),
        value(task.main(), "pyocd", "--target"),
        soc.map(str::to_owned),
    ];
    names.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use ztest_zephyr::image::Image;

    use super::*;
    use crate::bench::Settings;
    use crate::bench::board::Board;

    #[test]
    fn an_nrf5340_has_its_network_core_only_if_an_image_goes_there() {
        let domain = |device: &str, is_main| {
            let mut domain = Domain::default();
            domain.is_main = is_main;
            domain.args = [("jlink".to_owned(), vec![format!("--device={device}")])].into();
            domain
        };
        let chip = |domains: &[Domain]| {
            let task = Task {
                image: &Image::default(),
                domains,
                board: &Board::default(),
                settings: &Settings::default(),
                rtt_block: None,
                selector: None,
            };
            let names = chip_names(&task, &default_options(&task).unwrap());
            chip::resolve(&names).unwrap().name
        };
        let both = [
            domain("nrf5340_xxaa_app", true),
            domain("nrf5340_xxaa_net", false),
        ];
        assert_eq!(chip(&both[..1]), "nRF5340_xxAA_APPONLY");
        assert_eq!(chip(&both), "nRF5340_xxAA");
    }
}
