//! OpenOCD, which flashes and then holds the core until the console is ready.

use std::path::Path;

use super::options::{Known, Options};
use super::{Plan, Start, Step, Task, gate};
use crate::image::{Domain, Format};
use crate::record::Failure;

const KNOWN: Known = Known {
    runner: "openocd",
    values: "--config --serial --cmd-pre-init --cmd-pre-init-flash --cmd-reset-halt --cmd-pre-load --cmd-erase --cmd-load --cmd-verify --cmd-post-verify --openocd --openocd-search --target-handle --file-type",
    switches: "--use-elf --use-hex --verify --no-halt --no-init --no-targets --no-load --rtt-server",
};

pub fn plan(task: &Task) -> Result<Plan, Failure> {
    task.refuse_recover(KNOWN.runner)?;
    let (mut flash, mut start) = (Vec::new(), Start::ByFlasher);
    let domains = task.each_domain(&KNOWN)?;
    for (index, (domain, options, erases)) in domains.iter().enumerate() {
        let (step, resume) = load(task, domain, options, *erases)?;
        if index + 1 < domains.len() || task.rtt_block.is_some() {
            flash.push(commands(step, ["shutdown"]));
        } else {
            // `reset run` would let a halted core run for a moment before the reset.
            let hand_over = [
                &format!("echo {}", gate::HELD),
                "stdin gets",
                &resume,
                &format!("echo {}", gate::RELEASED),
                "shutdown",
            ];
            start = Start::Gate(Step {
                is_gated: true,
                ..commands(step, hand_over)
            });
        }
    }
    Ok(Plan {
        flasher: KNOWN.runner.to_owned(),
        flash,
        start,
        uses_port: false,
    })
}

fn commands<S: AsRef<str>>(step: Step, commands: impl IntoIterator<Item = S>) -> Step {
    commands
        .into_iter()
        .fold(step, |step, command| step.args(["-c", command.as_ref()]))
}

/// One Tcl word that stands for exactly `text`.
pub fn tcl(text: &str) -> String {
    let escape = |c: char| match c {
        '\n' => r"\n".to_owned(),
        _ if c.is_ascii() && !c.is_ascii_alphanumeric() && !"/._-:+".contains(c) => {
            format!(r"\{c}")
        }
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Everything up to a halted core with the image in it, and the command that starts that image.
fn load(
    task: &Task,
    domain: &Domain,
    options: &Options,
    erases: bool,
) -> Result<(Step, String), Failure> {
    let halt = options.get("--cmd-reset-halt").unwrap_or("reset init");
    let mut step = commands(
        connect(task, domain, options)?,
        options.all("--cmd-pre-load").chain([halt]),
    );
    if erases {
        let given: Vec<_> = options.all("--cmd-erase").collect();
        step = commands(
            step,
            if given.is_empty() {
                vec!["flash erase_sector 0 0 last"]
            } else {
                given
            },
        );
    }
    let into_ram = match options.get("--file-type") {
        None | Some("hex") => options.has("--use-elf"),
        Some("elf") => true,
        Some(other) => {
            return Err(Failure::usage(format!(
                "OpenOCD's `--file-type={other}` is not supported\nhint: use `--runner west:openocd`"
            )));
        }
    };
    let (format, file) = domain.file(if into_ram {
        &[Format::Elf]
    } else {
        &[Format::Hex, Format::Elf, Format::Bin]
    })?;
    let file = tcl(&file.to_string_lossy())
        + &task
            .bin_address(domain, format)?
            .map_or(String::new(), |address| format!(" {address:#x}"));
    if into_ram {
        let entry = task.image.elf.as_ref().map_or(0, |elf| elf.entry);
        let loaded = commands(
            step,
            [format!("load_image {file}"), format!("verify_image {file}")],
        );
        return Ok((
            commands(loaded, options.all("--cmd-post-verify")),
            format!("resume {entry:#x}"),
        ));
    }
    let write = format!(
        "{} {file}",
        options
            .get("--cmd-load")
            .unwrap_or("flash write_image erase")
    );
    let verify = format!(
        "{} {file}",
        options.get("--cmd-verify").unwrap_or("verify_image")
    );
    let verified = commands(step, [&write, halt, &verify]);
    Ok((
        commands(
            verified,
            options.all("--cmd-post-verify").chain(["reset halt"]),
        ),
        "resume".to_owned(),
    ))
}

fn connect(task: &Task, domain: &Domain, options: &Options) -> Result<Step, Failure> {
    let mut step = Step::new(task.program(KNOWN.runner, options.get("--openocd").map(Path::new))?);
    let support = domain.board_dir.as_ref().map(|dir| dir.join("support"));
    let mut configs: Vec<_> = options
        .all("--config")
        .map(|config| domain.relocated(config.as_ref()))
        .collect();
    if configs.is_empty() {
        configs.extend(
            support
                .iter()
                .map(|dir| dir.join("openocd.cfg"))
                .filter(|config| config.exists() || !options.has("--cmd-pre-init")),
        );
    }
    // A relative name is for OpenOCD to find among its own scripts.
    if let Some(missing) = configs
        .iter()
        .find(|config| config.is_absolute() && !config.exists())
    {
        let hint = "hint: copy the board's directory into the build directory, set ZEPHYR_BASE, or give `--config=FILE` in the map's runner_params";
        return Err(Failure::usage(format!(
            "OpenOCD's configuration {} is missing\n{hint}",
            missing.display()
        )));
    }
    let config_dirs = configs
        .iter()
        .filter_map(|config| config.parent())
        .map(Path::to_owned);
    let searched = config_dirs
        .chain(support)
        .chain(domain.openocd_search.clone())
        .chain(options.all("--openocd-search").map(Into::into));
    for dir in searched
        .filter(|dir| dir.is_dir())
        .collect::<indexmap::IndexSet<_>>()
    {
        step = step.args(["-s"]).path(&dir);
    }

    // Instances would compete for these ports. Few board files heed Zephyr's serial variable.
    let serial = tcl(task.serial(KNOWN.runner)?);
    step = commands(
        step,
        [
            "gdb_port disabled",
            "tcl_port disabled",
            "telnet_port disabled",
        ],
    );
    step = commands(
        step,
        [
            format!("set _ZEPHYR_BOARD_SERIAL {serial}"),
            format!("adapter serial {serial}"),
        ],
    );
    step = configs
        .iter()
        .fold(step, |step, config| step.args(["-f"]).path(config))
        .args(options.words("--tool-opt")?);
    let before_init = options
        .all("--cmd-pre-init")
        .chain(options.all("--cmd-pre-init-flash"));
    Ok(commands(
        step,
        before_init.chain((!options.has("--no-init")).then_some("init")),
    ))
}
