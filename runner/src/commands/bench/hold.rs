//! `bench hold`.

use std::os::unix::process::ExitStatusExt;
use std::{fs, io};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};
use ztest_core::error::Error;
use ztest_core::withheld::program_of;
use ztest_device::bench::board::Board;
use ztest_device::bench::health::disabled;
use ztest_device::bench::locks::{HELD_VARIABLE, Lock};
use ztest_device::bench::{map, pool};
use ztest_device::os::pass_on;

use super::Inventory;
use crate::cli::HoldArgs;
use crate::terminal::Terminal;

pub async fn run(args: &HoldArgs, terminal: &Terminal) -> Result<u8, Error> {
    let inventory = Inventory::of(&args.place).await?;
    let held = acquire(args, &inventory, terminal).await?;
    let ids: Vec<_> = held.iter().map(|(board, _)| board.id.as_str()).collect();
    let announce = || terminal.note(&format!("holding {}", ids.join(", ")));
    let exit_code = lend(&held, &inventory, &args.command, announce).await;
    exit_code.map_err(|error| Error::usage(format!("cannot run {}: {error}", args.command[0])))
}

async fn acquire(
    args: &HoldArgs,
    inventory: &Inventory,
    terminal: &Terminal,
) -> Result<Vec<(Board, Lock)>, Error> {
    let is_by_name = !args.ids.is_empty();
    let mut boards = match is_by_name {
        true => args
            .ids
            .iter()
            .map(|id| inventory.named(id))
            .collect::<Result<_, _>>()?,
        false => inventory.boards(),
    };
    boards.retain(|board| {
        is_by_name
            || disabled(&inventory.dir, board).is_none()
                && args
                    .platform
                    .as_ref()
                    .is_none_or(|platform| board.is_platform(platform))
    });
    boards.sort_by(|a, b| a.id.cmp(&b.id));
    boards.dedup_by(|a, b| a.id == b.id);
    let count = if is_by_name {
        boards.len()
    } else {
        args.count.into()
    };
    if boards.len() < count {
        return Err(Error::bench(format!(
            "the bench has {} such boards in use, not {count}",
            boards.len()
        ))
        .with_hint("`ztest-runner bench list` shows them"));
    }

    let purpose = format!("`{}`", program_of(&args.command[0]));
    let mut held = Vec::new();
    while held.len() < count {
        // Take boards in sorted order, so that two holds cannot deadlock.
        // Leave enough later ones to reach `count`.
        let choice = &boards[..=boards.len() - (count - held.len())];
        let request = pool::Request {
            boards: choice,
            purpose: &purpose,
            image_sha256: None,
            timeout: inventory.settings.lock_timeout,
            takes_any_state: true,
        };
        let lease = pool::acquire(&inventory.dir, &request, |text| terminal.note(text)).await?;
        held.extend(
            boards
                .drain(..=lease.index)
                .next_back()
                .map(|board| (board, lease.lock)),
        );
    }
    Ok(held)
}

async fn lend(
    held: &[(Board, Lock)],
    inventory: &Inventory,
    words: &[String],
    announce: impl FnOnce(),
) -> io::Result<u8> {
    let dir = ztest_zephyr::temp::private_dir()?;
    let entries = || {
        inventory
            .entries
            .iter()
            .filter(|(_, board)| held.iter().any(|(held, _)| held.id == board.id))
            .map(|(entry, _)| entry)
    };
    let write = |name: &str, left_out: &[&str]| {
        let path = dir.path().join(name);
        fs::write(&path, map::render(entries(), left_out)).map(|()| path)
    };
    let (our_map, twisters_map) = (
        write("hardware-map.yaml", &[])?,
        write("twister-map.yaml", &map::OWN_KEYS)?,
    );
    held.iter()
        .try_for_each(|(_, lock)| lock.lend(dir.path()))?;

    let first = &held[0].0;
    let serial = first
        .port
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    let fill = |word: &String| {
        word.replace("{map}", &twisters_map.to_string_lossy())
            .replace("{probe}", first.probe.as_deref().unwrap_or(""))
            .replace("{serial}", &serial)
    };
    let mut command = Command::new(&words[0]);
    command
        .args(words[1..].iter().map(fill))
        .env(HELD_VARIABLE, dir.path());
    // Pass the map on only if the user has one.
    // Scanned entries have no platform, so no image would fit.
    if inventory.has_map {
        command.env("ZTEST_HARDWARE_MAP", our_map);
    }
    if let Some(lock_dir) = &inventory.settings.lock_dir {
        command.env("ZTEST_LOCK_DIR", std::path::absolute(lock_dir)?);
    }
    // If we are killed, the boards stay held for as long as the command lives.
    for (_, lock) in held {
        pass_on(&mut command, &lock.descriptors());
    }
    announce();
    wait_for(command).await
}

/// Returns the command's status as a shell would give it.
async fn wait_for(mut command: Command) -> io::Result<u8> {
    // Ignore Ctrl-C.
    // The terminal also sends it to the command, and a debugger keeps running after it.
    let _interrupts = signal(SignalKind::interrupt())?;
    let mut terminations = signal(SignalKind::terminate())?;
    let mut child = command.spawn()?;
    let pid = child.id().map(|pid| Pid::from_raw(pid as i32));
    let status = loop {
        tokio::select! {
            status = child.wait() => break status?,
            _ = terminations.recv() => pid.map_or(Ok(()), |pid| kill(pid, Signal::SIGTERM))?,
        }
    };
    let by_signal = status.signal().map(|signal| 128 + signal);
    Ok(status.code().or(by_signal).unwrap_or(1) as u8)
}
