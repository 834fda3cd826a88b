//! Flashers that start the image at a moment of their own: west, and the user's command.

use std::path::Path;
use std::time::Duration;

use memchr::memmem;
use tokio::sync::OnceCell;

use super::tool::Tool;
use super::{Plan, Start, Step, Task, find_program};
use crate::bench::board::Port;
use crate::bench::fault;
use crate::image::Format;
use crate::record::Failure;

const HELP_TIMEOUT: Duration = Duration::from_secs(30);

pub fn custom(task: &Task) -> Result<Plan, Failure> {
    let flashing = &task.board.flashing;
    let text = flashing.command.as_deref().unwrap_or("");
    if flashing.erase || flashing.recover || !flashing.runner_params.is_empty() {
        return Err(Failure::usage(
            "erase, recover and runner arguments cannot be passed to a flash command\nhint: write them into the command",
        ));
    }
    let words = shlex::split(text).unwrap_or_default();
    let (program, arguments) = words.split_first().ok_or(Failure::usage(format!(
        "the flash command `{text}` is empty or has an unclosed quote"
    )))?;
    let found = find_program(program.as_ref(), &task.settings.tool_dirs);
    let mut step = Step::new(found.ok_or(fault(format!(
        "the flash command {program} was not found, or may not be executed"
    )))?);

    let filled = arguments
        .iter()
        .map(|argument| fill(task, argument))
        .collect::<Result<Vec<_>, _>>()?;
    if filled == arguments {
        // As twister calls its --flash-command.
        step = step.args(["--build-dir"]).path(&task.image.top_dir()).args(
            task.board
                .probe_serial()
                .into_iter()
                .flat_map(|serial| ["--board-id", serial]),
        );
    }
    Ok(Plan {
        flasher: step.name(),
        flash: vec![step.args(filled)],
        start: Start::ByFlasher,
        uses_port: text.contains("{serial}"),
    })
}

/// Replaces the placeholders in one argument, in one pass, so that a path's own braces stay.
fn fill(task: &Task, argument: &str) -> Result<String, Failure> {
    let file = |format| {
        Ok(task
            .main()
            .file(&[format])?
            .1
            .to_string_lossy()
            .into_owned())
    };
    let mut parts = argument.split('{');
    let mut filled = parts.next().unwrap_or("").to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or(("", part));
        let value: Result<_, Failure> = match name {
            "hex" => file(Format::Hex),
            "bin" => file(Format::Bin),
            "elf" => file(Format::Elf),
            "build_dir" => Ok(task.image.top_dir().to_string_lossy().into_owned()),
            "probe" => task.serial("the flash command").map(str::to_owned),
            "serial" => task
                .board
                .port
                .as_ref()
                .map(Port::to_string)
                .ok_or(Failure::usage(
                    "the flash command has {serial}, and the board has no port",
                )),
            _ => {
                filled = filled + "{" + part;
                continue;
            }
        };
        filled = filled + &value? + rest;
    }
    Ok(filled)
}

pub async fn west(task: &Task<'_>, runner: Option<&str>) -> Result<Plan, Failure> {
    let (board, flashing) = (task.board, &task.board.flashing);
    let name = runner.unwrap_or("");
    let cache = task
        .image
        .build_dir
        .as_ref()
        .unwrap_or(&task.image.file)
        .join("CMakeCache.txt");
    let program = task.program("west", None)?;
    if !cache.exists() {
        return Err(Failure::usage(format!(
            "west flashes this board, and needs {}\nhint: give the whole build directory, or another --runner",
            cache.display()
        )));
    }
    let subcommand = flashing.west_subcommand.as_deref().unwrap_or("flash");
    let mut step = Step::new(&program)
        .args([subcommand, no_rebuild_option(&program).await?, "-d"])
        .path(&task.image.top_dir());
    step = step
        .args(runner.into_iter().flat_map(|runner| ["-r", runner]))
        .args(&flashing.west_params)
        .args(["--"]);

    let port = board
        .port
        .as_ref()
        .filter(|port| matches!(port, Port::Serial(_)))
        .map(Port::to_string);
    let uses_port = ["esp32", "bossac"].contains(&name);
    let selection = match (name, board.probe_serial(), port) {
        ("esp32", _, Some(port)) => vec![format!("--esp-device={port}")],
        ("bossac", _, Some(port)) => vec![format!("--bossac-port={port}")],
        // These have no way to name one board of several.
        ("uf2" | "dfu-util" | "esp32" | "bossac", ..) | (_, None, _) => Vec::new(),
        (_, Some(serial), _)
            if flashing
                .runner_params
                .iter()
                .any(|param| param.contains(serial)) =>
        {
            Vec::new()
        }
        ("openocd", Some(serial), _) => vec![format!(
            "--cmd-pre-init=adapter serial {}",
            super::openocd::tcl(serial)
        )],
        ("linkserver", Some(serial), _) => vec![format!("--probe={serial}")],
        ("stm32cubeprogrammer", Some(serial), _) => vec![format!("--tool-opt=sn={serial}")],
        ("probe-rs", Some(_), _) => board
            .probe
            .iter()
            .map(|selector| format!("--dev-id={selector}"))
            .collect(),
        (_, Some(serial), _) => vec![format!("--dev-id={serial}")],
    };
    step = step
        .args(selection)
        .args(flashing.erase.then_some("--erase"))
        .args(flashing.recover.then_some("--recover"))
        .args(task.extra_arguments(name));
    Ok(Plan {
        flasher: format!("west:{name}"),
        flash: vec![step],
        start: Start::ByFlasher,
        uses_port,
    })
}

/// The option's name depends on Zephyr's version, not on west's.
async fn no_rebuild_option(west: &Path) -> Result<&'static str, Failure> {
    static OPTION: OnceCell<&str> = OnceCell::const_new();
    let ask = async || {
        let mut help = Tool::start(&Step::new(west).args(["flash", "-h"]), &[])?;
        let asked = tokio::time::timeout(HELP_TIMEOUT, help.finish())
            .await
            .unwrap_or_else(|_| Err(help.failure("did not answer")));
        asked.map_err(|failure| {
            failure.with_detail("hint: run inside a west workspace, or set ZEPHYR_BASE")
        })?;
        Ok(if memmem::find(help.output(), b"--no-rebuild").is_some() {
            "--no-rebuild"
        } else {
            "--skip-rebuild"
        })
    };
    OPTION.get_or_try_init(ask).await.copied()
}
