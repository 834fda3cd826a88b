//! `bench check`. It resets no board and opens no serial port, so it is safe while tests run.

use std::path::Path;
use std::time::Duration;

use nix::unistd::{AccessFlags, access};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::bench::board::{Board, Port, split_selector};
use crate::bench::flasher::{find_program, programs_of};
use crate::bench::health::disabled;
use crate::bench::locks::{Lock, LockDir, Ticket};
use crate::bench::pool::terminal_on;
use crate::bench::usb::UsbProbe;
use crate::bench::{Settings, probe};
use crate::record::{Failure, FailureKind};
use crate::report::terminal::Terminal;

const TCP_PATIENCE: Duration = Duration::from_secs(3);

/// What is in order, or what is wrong and then how to fix it.
type Finding = Result<String, String>;

pub async fn run(settings: &Settings, terminal: &Terminal) -> Result<u8, Failure> {
    let map = settings.read_map()?;
    let has_map = map.is_some();
    let entries = super::entries(map).await?;
    let dir = LockDir::open(settings.lock_dir.as_deref());
    let dir = dir.and_then(|dir| {
        Ticket::take(&dir, &Default::default())
            .map_err(|error| dir.error(error))
            .map(|_| dir)
    });
    let mut findings = vec![match &dir {
        Ok(_) => Ok("the lock directory can be written".to_owned()),
        Err(failure) => Err(format!(
            "{}\n{}",
            failure.message,
            failure.detail.trim_start_matches("hint: ")
        )),
    }];
    if entries.is_empty() {
        findings.push(Err(
            "there is no board\nplug one in, or set `connected: true` in the hardware map"
                .to_owned(),
        ));
    }
    let probes = probe::list().await?;
    for (_, board) in &entries {
        let mut own = vec![
            check_probe(board, &probes).await,
            check_console(board, dir.as_ref().ok()).await,
        ];
        own.extend(check_programs(board, settings));
        own.extend(
            dir.iter()
                .filter_map(|dir| disabled(dir, board))
                .map(|note| {
                    Err(format!(
                        "it was {note}\nrun `ztest-runner bench enable {}`",
                        board.id
                    ))
                }),
        );
        if board.platforms == ["unknown"] && has_map {
            own.push(Err(
                "its platform is `unknown`\nset `platform` to Zephyr's name for the board"
                    .to_owned(),
            ));
        }
        let of_board = |text: String| format!("{}: {text}", board.id);
        findings.extend(
            own.into_iter()
                .map(|finding| finding.map(of_board).map_err(of_board)),
        );
    }
    for finding in &findings {
        terminal.print(&match finding {
            Ok(text) => format!("ok       {text}\n"),
            Err(text) => format!("PROBLEM  {}\n", text.replacen('\n', "\n         fix: ", 1)),
        });
    }
    Ok(if findings.iter().all(Result::is_ok) {
        0
    } else {
        FailureKind::Bench.exit_code()
    })
}

async fn check_probe(board: &Board, probes: &[UsbProbe]) -> Finding {
    let name = board.probe.as_deref().unwrap_or(&board.id);
    let is_by_usb_probe = matches!(
        board.flashing.runner.as_deref(),
        Some("probe-rs" | "jlink" | "pyocd" | "nrfjprog" | "nrfutil")
    );
    match (
        probes.iter().find(|probe| probe.is_named(name)),
        split_selector(name).1.split_once(':'),
    ) {
        (Some(probe), _) if probe.is_accessible => {
            Ok(format!("probe {} ({})", probe.selector, probe.product))
        }
        (Some(probe), _) => Err(format!(
            "no permission to use probe {name}\nput this line in /etc/udev/rules.d/69-probe.rules, and replug it: ATTRS{{idVendor}}==\"{}\", ATTRS{{idProduct}}==\"{}\", MODE=\"660\", GROUP=\"plugdev\", TAG+=\"uaccess\"",
            &probe.selector[..4],
            &probe.selector[5..9]
        )),
        (None, Some(("tcp" | "remote", address))) => Ok(format!(
            "its probe is on the network, at {address}, and was not tried"
        )),
        (None, _) if is_by_usb_probe && board.flashing.command.is_none() => Err(format!(
            "probe {name} is not plugged in\ncheck its cable, and compare `id` with what `ztest-runner bench scan` prints"
        )),
        (None, _) => Ok(format!(
            "no USB probe is called {name}; its flasher may need none"
        )),
    }
}

async fn check_console(board: &Board, dir: Option<&LockDir>) -> Finding {
    let Some(port) = &board.port else {
        return Ok("it has no port, so it takes only images with an RTT console".to_owned());
    };
    if let Some(Ok(Err(holder))) = dir.map(|dir| Lock::try_take(dir, board)) {
        return Ok(format!(
            "console {port} was not tried: the board is {holder}"
        ));
    }
    let problem = match port {
        Port::Serial(path) if !path.exists() => Some(
            "does not exist\ncheck its cable; names under /dev/serial/by-id survive replugging"
                .to_owned(),
        ),
        Port::Serial(path) if access(path, AccessFlags::R_OK | AccessFlags::W_OK).is_err() => {
            Some(format!(
                "may not be opened by this user\nrun `sudo usermod -aG {} $USER`, and log in again",
                group_of(path)
            ))
        }
        Port::Serial(_) => terminal_on(board).map(|user| format!("is {user}\nclose that program")),
        Port::Tcp(address) => {
            let connected = timeout(TCP_PATIENCE, TcpStream::connect(address)).await;
            (!matches!(connected, Ok(Ok(_))))
                .then(|| "does not answer\nstart its server".to_owned())
        }
        Port::Command(words) => {
            let found = words
                .first()
                .and_then(|name| find_program(name.as_ref(), &[]));
            found
                .is_none()
                .then(|| "cannot be run\ncorrect `serial_pty`".to_owned())
        }
    };
    match problem {
        Some(problem) => Err(format!("console {port} {problem}")),
        None => Ok(format!("console {port}")),
    }
}

fn group_of(path: &Path) -> String {
    use std::os::unix::fs::MetadataExt;
    let group = path
        .metadata()
        .ok()
        .and_then(|file| nix::unistd::Group::from_gid(file.gid().into()).ok()?);
    group.map_or("dialout".to_owned(), |group| group.name)
}

fn check_programs(board: &Board, settings: &Settings) -> Vec<Finding> {
    let command = board
        .flashing
        .command
        .as_deref()
        .and_then(shlex::split)
        .and_then(|words| words.into_iter().next());
    let mut names = command
        .map(|name| vec![name.into()])
        .or(board.flashing.runner.as_deref().map(programs_of))
        .unwrap_or_default();
    // A path that the user has stated is never replaced.
    if names.first().is_some_and(|name| name.is_absolute()) {
        names.truncate(1);
    }
    let flasher = names.last().map(|name| match names.iter().find_map(|name| find_program(name, &settings.tool_dirs)) {
        Some(path) => Ok(format!("flasher {}", path.display())),
        None => Err(format!("flasher {} is not installed\ninstall it or put it on PATH; or set `runner: probe-rs`, which is built in", name.display())),
    });
    let scripts = &board.scripts;
    let scripts = [
        &scripts.pre,
        &scripts.post_flash,
        &scripts.post,
        &scripts.failure,
        &scripts.recovery,
    ]
    .into_iter()
    .flatten()
    .map(|script| {
        let name = script.path.display();
        find_program(&script.path, &[])
            .map(|_| format!("script {name}"))
            .ok_or(format!(
                "script {name} cannot be run\ncorrect its path, or run `chmod +x` on it"
            ))
    });
    flasher.into_iter().chain(scripts).collect()
}
