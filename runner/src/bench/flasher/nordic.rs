//! Nordic's nrfjprog and nrfutil.

use super::options::{Known, Options};
use super::{Plan, Start, Step, Task};
use crate::image::{Domain, Format};
use crate::record::Failure;

const fn known(runner: &'static str) -> Known {
    Known {
        runner,
        values: "--nrf-family --snr --erase-mode --ext-erase-mode --ext-mem-config-file --qspiini",
        switches: "--softreset --pinreset --force --recover",
    }
}

/// What differs between the two tools, for one domain.
struct Core<'a> {
    is_network: bool,
    options: &'a Options,
}

enum Erase {
    None,
    Touched,
    All,
}

fn erase_mode(options: &Options, name: &str, default: Erase) -> Result<Erase, Failure> {
    match options.get(name) {
        None => Ok(default),
        Some("none") => Ok(Erase::None),
        Some("ranges") => Ok(Erase::Touched),
        Some("all") => Ok(Erase::All),
        Some(other) => Err(Failure::usage(format!(
            "`{name}={other}` is not none, ranges or all"
        ))),
    }
}

/// `command` gives the step that acts on a core, from the words that say what to do.
fn plan(
    task: &Task,
    runner: &'static str,
    words: &Words,
    command: impl Fn(Step, &Core) -> Step,
) -> Result<Plan, Failure> {
    let soc = task.main().config.get("SOC").unwrap_or("").to_lowercase();
    if soc.starts_with("nrf54h") || soc.starts_with("nrf92") {
        return Err(Failure::usage(format!(
            "the {soc} needs steps that only west knows\nhint: use `--runner west:{runner}`"
        )));
    }
    let base = Step::new(task.program(runner, None)?);
    let serial = task.serial(runner)?.trim_start_matches('0');
    let on = |core: &Core, step: Step| {
        Ok::<_, Failure>(
            command(step, core)
                .args([words.serial, serial])
                .args(core.options.words("--tool-opt")?),
        )
    };
    let is_network = |domain: &Domain| domain.config.has("SOC_NRF5340_CPUNET");

    let domains = task.each_domain(&known(runner))?;
    let (_, first_options, erases) = &domains[0];
    let mut flash = Vec::new();
    let recovers = task.board.flashing.recover || first_options.has("--recover");
    // Recovering the network core erases both, so it comes first.
    let has_network = soc.starts_with("nrf53")
        && (recovers || domains.iter().any(|(domain, ..)| is_network(domain)));
    for is_network in [true, false]
        .into_iter()
        .filter(|is_network| !is_network || has_network)
    {
        let wipe = if recovers {
            Some(words.recover)
        } else {
            erases.then_some(words.erase)
        };
        flash.extend(
            wipe.map(|wipe| {
                on(
                    &Core {
                        is_network,
                        options: first_options,
                    },
                    base.clone().args(wipe),
                )
            })
            .transpose()?,
        );
    }
    for (domain, options, _) in &domains {
        let (_, file) = domain.file(&[Format::Hex])?;
        let modes = (
            erase_mode(options, "--erase-mode", Erase::Touched)?,
            erase_mode(options, "--ext-erase-mode", Erase::Touched)?,
        );
        let step = (words.program)(
            base.clone(),
            &file.to_string_lossy(),
            modes,
            domain,
            options,
        );
        flash.push(on(
            &Core {
                is_network: is_network(domain),
                options,
            },
            step,
        )?);
    }
    // A pin reset is used only if asked for: enabling it writes UICR, and can lock a board up.
    let options = task.options(task.main(), &known(runner))?;
    let reset = base.args(if options.has("--pinreset") {
        words.pin_reset
    } else {
        words.reset
    });
    let start = Start::Command(on(
        &Core {
            is_network: false,
            options: &options,
        },
        reset,
    )?);
    Ok(Plan {
        flasher: runner.to_owned(),
        flash,
        start,
        uses_port: false,
    })
}

struct Words {
    serial: &'static str,
    recover: &'static [&'static str],
    erase: &'static [&'static str],
    reset: &'static [&'static str],
    pin_reset: &'static [&'static str],
    /// Takes the hex file, and how to erase internal and external flash.
    program: fn(Step, &str, (Erase, Erase), &Domain, &Options) -> Step,
}

pub fn nrfjprog(task: &Task) -> Result<Plan, Failure> {
    const WORDS: Words = Words {
        serial: "--snr",
        recover: &["--recover"],
        erase: &["--eraseall"],
        reset: &["--reset"],
        pin_reset: &["--pinreset"],
        program: |step, hex, (internal, external), domain, options| {
            let internal = match internal {
                Erase::None => None,
                Erase::Touched => Some("--sectorerase"),
                Erase::All => Some("--chiperase"),
            };
            // nrfjprog refuses these for a chip without QSPI.
            let external = options
                .has("--ext-erase-mode")
                .then_some(external)
                .and_then(|mode| match mode {
                    Erase::None => None,
                    Erase::Touched => Some("--qspisectorerase"),
                    Erase::All => Some("--qspichiperase"),
                });
            let step = step
                .args(["--program", hex])
                .args(internal)
                .args(external)
                .args(["--verify"]);
            options.get("--qspiini").iter().fold(step, |step, file| {
                step.args(["--qspiini"])
                    .path(&domain.relocated(file.as_ref()))
            })
        },
    };
    plan(task, "nrfjprog", &WORDS, |step, core| {
        let coprocessor = core.is_network.then_some(["--coprocessor", "CP_NETWORK"]);
        step.args(core.options.as_option("--nrf-family", "-f"))
            .args(coprocessor.into_iter().flatten())
    })
}

pub fn nrfutil(task: &Task) -> Result<Plan, Failure> {
    const WORDS: Words = Words {
        serial: "--serial-number",
        recover: &["device", "recover"],
        erase: &["device", "erase"],
        reset: &["device", "reset"],
        pin_reset: &["device", "reset", "--reset-kind", "RESET_PIN"],
        program: |step, hex, (internal, external), domain, options| {
            let name = |mode| match mode {
                Erase::None => "ERASE_NONE",
                Erase::Touched => "ERASE_RANGES_TOUCHED_BY_FIRMWARE",
                Erase::All => "ERASE_ALL",
            };
            let has_external =
                options.has("--ext-erase-mode") || options.has("--ext-mem-config-file");
            let external = if has_external {
                format!(",ext_mem_erase_mode={}", name(external))
            } else {
                String::new()
            };
            let config = options.get("--ext-mem-config-file");
            let step = config.iter().fold(step.args(["device"]), |step, file| {
                step.args(["--x-ext-mem-config-file"])
                    .path(&domain.relocated(file.as_ref()))
            });
            // Its default is to erase the whole chip.
            step.args([
                "program",
                "--firmware",
                hex,
                "--options",
                &format!(
                    "chip_erase_mode={}{external},verify=VERIFY_READ",
                    name(internal)
                ),
            ])
        },
    };
    plan(task, "nrfutil", &WORDS, |step, core| {
        step.args(
            core.is_network
                .then_some(["--core", "Network"])
                .into_iter()
                .flatten(),
        )
    })
}
