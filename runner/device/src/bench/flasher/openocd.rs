//! OpenOCD, which flashes and then holds the core until the console is ready.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use ztest_core::error::Error;
use ztest_zephyr::image::Format;

use super::options::{Known, Options};
use super::task::Part;
use super::{Plan, Start, Step, Task, gate};

pub const KNOWN: Known = Known {
    runner: "openocd",
    program: "--openocd",
    values: "--config --cmd-pre-init --cmd-pre-init-flash --cmd-reset-halt --cmd-pre-load --cmd-erase --cmd-load --cmd-verify --cmd-post-verify --openocd-search --file-type --flash-address",
    switches: "--use-elf --use-hex --use-bin --verify --no-init",
};

/// Parallel instances would compete for these ports.
pub const PORTS_OFF: [&str; 3] = [
    "gdb_port disabled",
    "tcl_port disabled",
    "telnet_port disabled",
];

/// Commands by which a hardware map selects its board's adapter itself.
pub const SELECTIONS: &[&str] = &["adapter serial", "_serial ", "usb location"];

/// `reset run` would let a halted core run for a moment before the reset, and `resume` alone
/// would leave a second core halted.
const RESUME_ALL: &str =
    "foreach core [target names] {if {[$core curstate] eq {halted}} {targets $core; resume}}";

pub fn plan(task: &Task) -> Result<Plan, Error> {
    task.refuse_recover(KNOWN.runner)?;
    let (mut flash, mut start) = (Vec::new(), Start::ByFlasher);
    let parts = task.parts(&KNOWN)?;
    for (index, part) in parts.iter().enumerate() {
        let (step, resume) = load(task, part)?;
        if index + 1 < parts.len() || task.starts_by_probe() {
            flash.push(commands(step, ["shutdown"]));
        } else {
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
    Ok(Plan::new(KNOWN.runner, flash, start))
}

fn commands<S: AsRef<str>>(step: Step, commands: impl IntoIterator<Item = S>) -> Step {
    commands
        .into_iter()
        .fold(step, |step, command| step.args(["-c", command.as_ref()]))
}

/// Escapes `text` as one literal Tcl word.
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

fn stated_format(options: &Options) -> Result<Option<Format>, Error> {
    let formats = [
        ("hex", Format::Hex),
        ("bin", Format::Bin),
        ("elf", Format::Elf),
    ];
    match options.last_of(&["--use-hex", "--use-bin", "--use-elf", "--file-type"]) {
        Some("--use-hex") => Ok(Some(Format::Hex)),
        Some("--use-bin") => Ok(Some(Format::Bin)),
        Some("--use-elf") => Ok(Some(Format::Elf)),
        _ => options.choice("--file-type", &formats),
    }
}

/// The file, and a `.bin` file's address, as the arguments of a Tcl command.
fn file_words(task: &Task, part: &Part, format: Option<Format>) -> Result<String, Error> {
    let is_overridden = task.stated_address(part.domain).is_some();
    let (path, address) = match (format, part.options.get("--flash-address")) {
        (Some(Format::Bin), Some(address)) if !is_overridden => {
            (part.domain.named(Format::Bin)?, Some(tcl(address)))
        }
        (Some(Format::Elf), _) => (part.domain.named(Format::Elf)?, None),
        _ => {
            let any = [Format::Hex, Format::Elf, Format::Bin];
            let formats = format.as_ref().map_or(&any[..], std::slice::from_ref);
            let file = task.file(part.domain, formats)?;
            (file.path, file.hex_address())
        }
    };
    let words: Vec<_> = std::iter::once(tcl(&path.to_string_lossy()))
        .chain(address)
        .collect();
    Ok(words.join(" "))
}

/// Returns a step that loads the image and leaves the core halted, and the command that starts it.
fn load(task: &Task, part: &Part) -> Result<(Step, String), Error> {
    let options = &part.options;
    let or = |name: &str, default| options.get(name).unwrap_or(default);
    let halt = or("--cmd-reset-halt", "reset init");
    let mut step = commands(
        connect(task, part)?,
        options.all("--cmd-pre-load").chain([halt]),
    );
    if part.erases {
        let first_bank = (!options.has("--cmd-erase")).then_some("flash erase_sector 0 0 last");
        step = commands(step, options.all("--cmd-erase").chain(first_bank));
    }
    let format = stated_format(options)?;
    let file = file_words(task, part, format)?;

    // As in west, asking for the ELF file means loading it into RAM, where a reset would lose it.
    if format == Some(Format::Elf) {
        let is_alone = task.domains.len() == 1 && !task.starts_by_probe();
        let elf = task
            .image
            .elf
            .as_ref()
            .filter(|_| is_alone)
            .ok_or_else(|| {
                KNOWN.refuse(
                    "--file-type=elf",
                    "needs a single ELF image, and a console other than RTT",
                )
            })?;
        step = commands(step, [format!("load_image {file}")]);
        if options.has("--verify") {
            step = commands(step, [format!("verify_image {file}")]);
            step = commands(step, options.all("--cmd-post-verify"));
        }
        return Ok((step, format!("resume {:#x}", elf.entry)));
    }
    let write = or("--cmd-load", "flash write_image erase");
    step = commands(step, [format!("{write} {file}")]);
    if options.has("--verify") {
        let verify = format!("{} {file}", or("--cmd-verify", "verify_image"));
        step = commands(step, [halt, &verify]);
    }
    let finish = options.all("--cmd-post-verify").chain(["reset halt"]);
    Ok((commands(step, finish), RESUME_ALL.to_owned()))
}

fn configs(part: &Part, has_commands: bool) -> Result<Vec<PathBuf>, Error> {
    let given = part.options.all("--config");
    let mut configs: Vec<_> = given.map(|config| part.relocated(config).into()).collect();
    let is_boards_own = configs.is_empty();
    if is_boards_own {
        // If commands set the board up, a missing openocd.cfg is no error.
        let default = part.domain.support_file("openocd.cfg");
        configs.extend(default.filter(|config| config.exists() || !has_commands));
    }
    // A relative `--config` is for OpenOCD to find among its own scripts.
    let is_missing =
        |config: &&PathBuf| (is_boards_own || config.is_absolute()) && !config.exists();
    let give = "give `--config=FILE` with --runner-arg or in the map's runner_params";
    match configs.iter().find(is_missing) {
        Some(missing) => Err(Error::usage(format!(
            "OpenOCD's configuration {} is missing",
            missing.display()
        ))
        .with_hint(format!(
            "copy the board's directory into the build directory, set ZEPHYR_BASE, or {give}"
        ))),
        None if configs.is_empty() && !has_commands => {
            Err(Error::usage("openocd has no configuration for this board").with_hint(give))
        }
        None => Ok(configs),
    }
}

fn connect(task: &Task, part: &Part) -> Result<Step, Error> {
    let options = &part.options;
    let mut step = task.tool(options)?;
    let before_init = match options.has("--cmd-pre-init-flash") {
        true => "--cmd-pre-init-flash",
        false => "--cmd-pre-init",
    };
    let configs = configs(part, options.has(before_init))?;
    // The commands may call procedures of a file that a moved build has left behind.
    if let Some(support) = part.domain.support_file("")
        && configs.is_empty()
        && !support.parent().is_some_and(Path::exists)
    {
        step.failure_hint = Some(format!(
            "the board's {}openocd.cfg may be needed and is not here; copy the board's directory into the build directory, or set ZEPHYR_BASE",
            support.display()
        ));
    }
    let stated_dirs = options.all("--openocd-search");
    let searched = (part.domain.support_file("").into_iter())
        .chain(
            configs
                .iter()
                .filter_map(|config| config.parent().map(Path::to_owned)),
        )
        .chain(part.domain.openocd_search.clone())
        .chain(stated_dirs.map(|dir| part.relocated(dir).into()));
    for dir in searched.filter(|dir| dir.is_dir()).collect::<IndexSet<_>>() {
        step = step.args(["-s"]).path(dir.components().as_path());
    }
    step = commands(step, PORTS_OFF);

    // Few board files use Zephyr's variable, so we select the adapter ourselves. We do so before
    // them, since they may call `init`, and again after them, since they may select another.
    let select = (!task.user_says(SELECTIONS)).then_some("adapter serial $_ZEPHYR_BOARD_SERIAL");
    if let Some(select) = select {
        let serial = tcl(task.serial(KNOWN.runner)?);
        step = commands(
            step,
            [&format!("set _ZEPHYR_BOARD_SERIAL {serial}"), select],
        );
    }
    for config in &configs {
        step = step.args(["-f"]).path(config);
    }
    step = commands(step.args(part.tool_words()?), options.all(before_init));
    step = commands(step, select.map(|select| format!("catch {{{select}}}")));
    Ok(commands(
        step,
        (!options.has("--no-init")).then_some("init"),
    ))
}
