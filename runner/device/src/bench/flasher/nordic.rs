//! Nordic's nrfjprog and nrfutil.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use ztest_core::error::Error;
use ztest_zephyr::file::IMAGE;
use ztest_zephyr::image::{Format, existing};

use super::options::Known;
use super::task::Part;
use super::{Plan, Start, Step, Task};

pub const NRFJPROG: Known = Known {
    runner: "nrfjprog",
    program: "",
    values: "--nrf-family --erase-mode --ext-erase-mode --qspiini",
    // --force only silences a check of west's own.
    switches: "--softreset --pinreset --no-reset --recover --force",
};
pub const NRFUTIL: Known = Known {
    runner: "nrfutil",
    values: "--nrf-family --erase-mode --ext-erase-mode --ext-mem-config-file",
    ..NRFJPROG
};

#[derive(Clone, Copy)]
pub enum Program {
    Nrfjprog,
    Nrfutil,
}

#[derive(Clone, Copy, PartialEq)]
enum Erase {
    None,
    Touched,
    All,
}

const ERASE_MODES: [(&str, Erase); 3] = [
    ("none", Erase::None),
    ("ranges", Erase::Touched),
    ("all", Erase::All),
];

/// The memories that an image may have data for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Memory {
    Application,
    Network,
    Nrf52Uicr,
    External,
}

enum Action<'a> {
    Recover,
    Write {
        hex: &'a Path,
        internal: Erase,
        has_uicr: bool,
        /// None for an image with nothing in external flash.
        external: Option<Erase>,
        external_config: Option<PathBuf>,
    },
    EnablePinReset,
    PinReset,
    SoftReset,
}

pub fn plan(task: &Task, program: Program) -> Result<Plan, Error> {
    let known = match program {
        Program::Nrfjprog => &NRFJPROG,
        Program::Nrfutil => &NRFUTIL,
    };
    task.refuse_address(known.runner)?;
    let (main, parts) = (task.main_part(known)?, task.parts(known)?);
    let chip = (main.options.get("--nrf-family")).or(main.domain.config.get("SOC"));
    let chip = chip.unwrap_or("").to_lowercase();
    let needs_west = |what: String| {
        let hint = format!("use `--runner west:{}`", known.runner);
        Error::usage(format!("{what} needs steps that only west knows")).with_hint(hint)
    };
    if chip.starts_with("nrf54h") || chip.starts_with("nrf92") {
        return Err(needs_west(format!("the {chip}")));
    }
    let step = |part: &Part, core: Memory, action: Action| {
        let serial = task.serial(known.runner)?.trim_start_matches('0');
        let (tool, is_network) = (task.tool(&part.options)?, core == Memory::Network);
        let step = match program {
            Program::Nrfjprog => nrfjprog(tool, part, action, is_network).args(["--snr"]),
            Program::Nrfutil => nrfutil(tool, action, is_network).args(["--serial-number"]),
        };
        Ok::<_, Error>(step.args([serial]).args(part.tool_words()?))
    };

    let mut flash = Vec::new();
    let recovers =
        task.board.flashing.recover || parts.iter().any(|part| part.options.has("--recover"));
    // Wiping the chip also wipes the keys that its bootloader checks images with.
    let key_file = (main.domain.dir.as_ref()).map(|dir| dir.with_file_name("keyfile.json"));
    if (recovers || parts[0].erases) && key_file.is_some_and(|file| file.exists()) {
        return Err(needs_west(
            "writing keyfile.json to an erased chip".to_owned(),
        ));
    }
    if recovers {
        // Recovering the network core erases both, so it comes first.
        if chip.starts_with("nrf53") {
            flash.push(step(&main, Memory::Network, Action::Recover)?);
        }
        flash.push(step(&main, Memory::Application, Action::Recover)?);
    }
    let asks_for_all = |name: &str| {
        parts
            .iter()
            .any(|part| part.options.get(name) == Some("all"))
    };
    let erases_internal = parts[0].erases || asks_for_all("--erase-mode");
    let mut written = HashSet::new();
    for part in &parts {
        let (_, hex) = part.domain.file(&[Format::Hex])?;
        let memories = memories_of(hex, &chip)?;
        let core = match memories.contains(&Memory::Network) {
            true if memories.len() > 1 => {
                return Err(needs_west(format!(
                    "{}, being for both cores,",
                    hex.display()
                )));
            }
            true => Memory::Network,
            false => Memory::Application,
        };
        // Each memory is wiped with the first image that goes into it, and never again.
        let mut mode = |memory: Memory, name: &str, wipes: bool| {
            Ok::<_, Error>(match part.options.choice(name, &ERASE_MODES)? {
                _ if written.insert(memory) && wipes => Erase::All,
                Some(Erase::None) => Erase::None,
                _ => Erase::Touched,
            })
        };
        let has_external = memories.contains(&Memory::External);
        // Nordic's builds always name this file, but a moved build may lack it.
        // Require it only if it is used.
        let config = ["--qspiini", "--ext-mem-config-file"]
            .iter()
            .find_map(|name| part.options.get(name));
        let config = config.filter(|_| has_external);
        let write = Action::Write {
            external_config: config
                .map(|file| existing(part.relocated(file)))
                .transpose()?,
            hex,
            internal: mode(core, "--erase-mode", erases_internal)?,
            has_uicr: memories.contains(&Memory::Nrf52Uicr),
            external: has_external
                .then(|| {
                    mode(
                        Memory::External,
                        "--ext-erase-mode",
                        asks_for_all("--ext-erase-mode"),
                    )
                })
                .transpose()?,
        };
        flash.push(step(part, core, write)?);
    }

    // The defaults are west's.
    // An nRF52 needs its reset pin enabled in UICR, which can lock a board up.
    let by_pin = match main.options.last_of(&["--softreset", "--pinreset"]) {
        Some(asked) => asked == "--pinreset",
        None => chip.starts_with("nrf") && !chip.starts_with("nrf52"),
    };
    if by_pin && chip.starts_with("nrf52") {
        flash.push(step(&main, Memory::Application, Action::EnablePinReset)?);
    }
    let reset = if by_pin {
        Action::PinReset
    } else {
        Action::SoftReset
    };
    let start = Start::Command(step(&main, Memory::Application, reset)?);
    Ok(Plan::new(known.runner, flash, main.start(start)))
}

/// Finds the memories that a hex file writes to. The upper 16 bits of each address tell which.
fn memories_of(hex: &Path, chip: &str) -> Result<BTreeSet<Memory>, Error> {
    let text = IMAGE.open(hex, io::read_to_string)?;
    let (mut upper, mut memories) = (0, BTreeSet::new());
    for record in text.lines() {
        match (record.get(7..9), record.get(9..13)) {
            (Some("04"), Some(digits)) => upper = u16::from_str_radix(digits, 16).unwrap_or(0),
            (Some("00"), _) => drop(memories.insert(match (chip.get(..5), upper) {
                (Some("nrf52"), 0x1000) => Memory::Nrf52Uicr,
                (Some("nrf52"), 0x1200..=0x19ff) | (Some("nrf53"), 0x1000..=0x1fff) => {
                    Memory::External
                }
                (Some("nrf53"), 0x0100..=0x01ff) => Memory::Network,
                _ => Memory::Application,
            })),
            _ => {}
        }
    }
    Ok(memories)
}

fn nrfjprog(tool: Step, part: &Part, action: Action, is_network: bool) -> Step {
    let step = match action {
        Action::Recover => tool.args(["--recover"]),
        Action::EnablePinReset => tool.args(["--pinresetenable"]),
        Action::PinReset => tool.args(["--pinreset"]),
        Action::SoftReset => tool.args(["--reset"]),
        Action::Write {
            hex,
            internal,
            has_uicr,
            external,
            external_config,
        } => {
            let internal = match internal {
                Erase::None => None,
                Erase::Touched if has_uicr => Some("--sectoranduicrerase"),
                Erase::Touched => Some("--sectorerase"),
                Erase::All => Some("--chiperase"),
            };
            let external = external.and_then(|mode| match mode {
                Erase::None => None,
                Erase::Touched => Some("--qspisectorerase"),
                Erase::All => Some("--qspichiperase"),
            });
            let step = (tool.args(["--program"]).path(hex))
                .args(internal.into_iter().chain(external).chain(["--verify"]));
            (external_config.iter()).fold(step, |step, file| step.args(["--qspiini"]).path(file))
        }
    };
    step.args(part.options.as_option("--nrf-family", "-f"))
        .args(
            ["--coprocessor", "CP_NETWORK"]
                .iter()
                .filter(|_| is_network),
        )
}

/// nrfutil needs no `--nrf-family`, since it reads that from the chip.
fn nrfutil(tool: Step, action: Action, is_network: bool) -> Step {
    let tool = tool.args(["device"]);
    let name = |mode| match mode {
        Erase::None => "ERASE_NONE",
        Erase::Touched => "ERASE_RANGES_TOUCHED_BY_FIRMWARE",
        Erase::All => "ERASE_ALL",
    };
    let step = match action {
        Action::Recover => tool.args(["recover"]),
        Action::EnablePinReset => tool.args(["pinreset-enable"]),
        Action::PinReset => tool.args(["reset", "--reset-kind", "RESET_PIN"]),
        Action::SoftReset => tool.args(["reset", "--reset-kind", "RESET_SYSTEM"]),
        Action::Write {
            hex,
            internal,
            external,
            external_config,
            ..
        } => {
            let external = external.map_or(String::new(), |mode| {
                format!(",ext_mem_erase_mode={}", name(mode))
            });
            // Always give the erase mode, since nrfutil erases the whole chip by default.
            let options = format!(
                "chip_erase_mode={}{external},verify=VERIFY_READ",
                name(internal)
            );
            (external_config.iter())
                .fold(tool, |step, file| {
                    step.args(["--x-ext-mem-config-file"]).path(file)
                })
                .args(["program", "--firmware"])
                .path(hex)
                .args(["--options", &options])
        }
    };
    step.args(["--core", "Network"].iter().filter(|_| is_network))
}
