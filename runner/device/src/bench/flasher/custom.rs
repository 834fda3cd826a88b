//! The user's own flash command. We cannot control when it starts the image.

use ztest_core::error::Error;
use ztest_zephyr::image::{Domain, Format};

use super::{Plan, Start, Step, Task, find_program};
use crate::bench::board::Port;

const NAME: &str = "a flash command";

pub fn plan(task: &Task) -> Result<Plan, Error> {
    let flashing = &task.board.flashing;
    let text = flashing.command.as_deref().unwrap_or("");
    task.refuse_address(NAME)?;
    if flashing.erase || flashing.recover || !flashing.runner_params.is_empty() {
        return Err(Error::usage(format!(
            "erase, recover and runner arguments cannot be passed to {NAME}"
        ))
        .with_hint("write them into the command"));
    }
    let words = shlex::split(text).unwrap_or_default();
    let (program, arguments) = words.split_first().ok_or(Error::usage(format!(
        "the flash command `{text}` is empty or has an unclosed quote"
    )))?;
    let found = find_program(program.as_ref(), &task.settings.tool_dirs);
    let tool = Step::new(found.ok_or(Error::bench(format!(
        "the flash command {program} was not found, or may not be executed"
    )))?);

    let mut calls = Vec::new();
    for domain in task.domains {
        let filled = arguments
            .iter()
            .map(|argument| fill(task, domain, argument));
        calls.push(filled.collect::<Result<Vec<_>, _>>()?);
    }
    // A command that names no file is the same for every domain, so it runs only once.
    calls.dedup();
    let mut step = tool.clone();
    if calls == [arguments] {
        // A command without placeholders gets the arguments that twister gives its --flash-command.
        let serial = task.board.probe_serial();
        step = (step.args(["--build-dir"]).path(&task.image.top_dir()))
            .args(serial.into_iter().flat_map(|serial| ["--board-id", serial]));
    }
    let flash = calls.iter().map(|call| step.clone().args(call)).collect();
    Ok(Plan {
        uses_port: text.contains("{serial}"),
        ..Plan::new(&tool.name(), flash, Start::ByFlasher)
    })
}

/// Replaces the placeholders in one argument, in one pass, so that a path's own braces stay.
fn fill(task: &Task, domain: &Domain, argument: &str) -> Result<String, Error> {
    let mut parts = argument.split('{');
    let mut filled = parts.next().unwrap_or("").to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or(("", part));
        filled += &match value_of(task, domain, name)? {
            Some(value) => value + rest,
            None => format!("{{{part}"),
        };
    }
    Ok(filled)
}

fn value_of(task: &Task, domain: &Domain, placeholder: &str) -> Result<Option<String>, Error> {
    Ok(Some(match placeholder {
        "hex" => domain.named(Format::Hex)?.display().to_string(),
        "bin" => domain.named(Format::Bin)?.display().to_string(),
        "elf" => domain.named(Format::Elf)?.display().to_string(),
        "build_dir" => task.image.top_dir().display().to_string(),
        "probe" => task.serial("the flash command")?.to_owned(),
        "serial" => match &task.board.port {
            Some(port @ (Port::Serial(_) | Port::Tcp(_))) => port.to_string(),
            _ => {
                return Err(Error::usage(
                    "the flash command has {serial}, and the board has no port",
                ));
            }
        },
        _ => return Ok(None),
    }))
}
