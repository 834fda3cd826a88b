//! `bench check`. It resets no board and opens no serial port, so it is safe while tests run.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use nix::unistd::{AccessFlags, access};
use tokio::net::TcpStream;
use tokio::time::timeout;
use ztest_core::error::{Error, ErrorKind};
use ztest_device::bench::board::{Board, Port, split_selector};
use ztest_device::bench::flasher::{find_program, programs_of};
use ztest_device::bench::health::disabled;
use ztest_device::bench::locks::{Lock, LockDir, Ticket};
use ztest_device::bench::pool::terminal_on;
use ztest_device::bench::usb::UsbProbe;
use ztest_device::bench::{Settings, probe};

use crate::terminal::Terminal;

const TCP_PATIENCE: Duration = Duration::from_secs(3);

/// What is in order, or what is wrong and how to fix it.
type Finding = Result<String, Error>;

fn problem(what: impl Display, fix: impl Display) -> Finding {
    Err(Error::bench(what).with_hint(fix))
}

pub async fn run(settings: &Settings, terminal: &Terminal) -> Result<u8, Error> {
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
        Err(error) => Err(error.clone()),
    }];
    if entries.is_empty() {
        findings.push(problem(
            "there is no board",
            "plug one in, or set `connected: true` in the hardware map",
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
                    problem(
                        format!("it was {note}"),
                        format!("run `ztest-runner bench enable {}`", board.id),
                    )
                }),
        );
        if board.platforms == ["unknown"] && has_map {
            own.push(problem(
                "its platform is `unknown`",
                "set `platform` to Zephyr's name for the board",
            ));
        }
        let of_board = |text: String| format!("{}: {text}", board.id);
        findings.extend(own.into_iter().map(|finding| {
            finding.map(of_board).map_err(|error| Error {
                message: of_board(error.message),
                ..error
            })
        }));
    }
    for finding in &findings {
        terminal.print(&match finding {
            Ok(text) => format!("ok       {text}\n"),
            Err(error) => format!(
                "PROBLEM  {}\n         fix: {}\n",
                error.message,
                error.hints.join("; ")
            ),
        });
    }
    Ok(if findings.iter().all(Result::is_ok) {
        0
    } else {
        ErrorKind::Bench.exit_code()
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
        (Some(probe), _) => problem(
            format!("no permission to use probe {name}"),
            format!(
                "put this line in /etc/udev/rules.d/69-probe.rules, and replug it: ATTRS{{idVendor}}==\"{}\", ATTRS{{idProduct}}==\"{}\", MODE=\"660\", GROUP=\"plugdev\", TAG+=\"uaccess\"",
                &probe.selector[..4],
                &probe.selector[5..9]
            ),
        ),
        (None, Some(("tcp" | "remote", address))) => Ok(format!(
            "its probe is on the network, at {address}, and was not tried"
        )),
        (None, _) if is_by_usb_probe && board.flashing.command.is_none() => problem(
            format!("probe {name} is not plugged in"),
            "check its cable, and compare `id` with what `ztest-runner bench scan` prints",
        ),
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
    let port_problem = |what: &str, fix: &str| problem(format!("console {port} {what}"), fix);
    match port {
        Port::Serial(path) if !path.exists() => port_problem(
            "does not exist",
            "check its cable; names under /dev/serial/by-id survive replugging",
        ),
        Port::Serial(path) if access(path, AccessFlags::R_OK | AccessFlags::W_OK).is_err() => {
            let fix = format!(
                "run `sudo usermod -aG {} $USER`, and log in again",
                group_of(path)
            );
            port_problem("may not be opened by this user", &fix)
        }
        Port::Serial(_) if let Some(user) = terminal_on(board) => {
            port_problem(&format!("is {user}"), "close that program")
        }
        Port::Tcp(address) if !answers(address).await => {
            port_problem("does not answer", "start its server")
        }
        Port::Command(words) if !can_be_run(words) => {
            port_problem("cannot be run", "correct `serial_pty`")
        }
        _ => Ok(format!("console {port}")),
    }
}

async fn answers(address: &str) -> bool {
    let connected = timeout(TCP_PATIENCE, TcpStream::connect(address)).await;
    matches!(connected, Ok(Ok(_)))
}

fn can_be_run(words: &[String]) -> bool {
    let program = words.first();
    program.is_some_and(|name| find_program(name.as_ref(), &[]).is_some())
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
    // If the user gave a path, check only that, since a run never falls back to another.
    if names.first().is_some_and(|name| name.is_absolute()) {
        names.truncate(1);
    }
    let flasher = names.last().map(|name| {
        match names
            .iter()
            .find_map(|name| find_program(name, &settings.tool_dirs))
        {
            Some(path) => Ok(format!("flasher {}", path.display())),
            None => problem(
                format!("flasher {} is not installed", name.display()),
                "install it or put it on PATH; or set `runner: probe-rs`, which is built in",
            ),
        }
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
        match find_program(&script.path, &[]) {
            Some(_) => Ok(format!("script {name}")),
            None => problem(
                format!("script {name} cannot be run"),
                "correct its path, or run `chmod +x` on it",
            ),
        }
    });
    flasher.into_iter().chain(scripts).collect()
}
