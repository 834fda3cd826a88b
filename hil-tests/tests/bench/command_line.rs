//! The `virtual-bench` program, and starting boards.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use hil_tests::{Error, Flasher, VirtualBoard};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::support::console::Console;
use crate::support::images::{KEYS, KEYS_PROMPT};
use crate::support::tools::Process;
use crate::support::{TestBoard, probe, wait_until};

const PROGRAM: &str = env!("CARGO_BIN_EXE_virtual-bench");

/// Returns once the bench has said that it is serving.
fn start_two_boards(dir: &Path) -> Process {
    let mut command = Command::new(PROGRAM);
    command.args(["--boards", "2", "--dir"]).arg(dir);
    let mut bench = Process::spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()));
    let mut notice = String::new();
    BufReader::new(bench.0.stderr.as_mut().unwrap())
        .read_line(&mut notice)
        .unwrap();
    assert!(notice.contains("--hardware-map"), "{notice}");
    bench
}

fn live_children(parent: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").unwrap().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| parent_if_alive(pid) == Some(parent))
        .collect()
}

fn parent_if_alive(pid: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|&state| state != "Z")?;
    fields.next()?.parse().ok()
}

#[test]
fn prints_a_working_map_and_cleans_up_on_sigterm() {
    let dir = TempDir::new().unwrap();
    let mut bench = start_two_boards(dir.path());
    let map = fs::read_to_string(dir.path().join("map.yaml")).unwrap();
    let selectors: Vec<_> = map
        .lines()
        .filter_map(|line| line.strip_prefix("  probe_id: "))
        .collect();
    assert_eq!(selectors.len(), 2);
    for selector in selectors {
        probe::attach(selector.trim_matches('"')).unwrap();
    }

    kill(Pid::from_raw(bench.0.id() as i32), Signal::SIGTERM).unwrap();
    assert!(bench.wait_for_success());
    let mut printed = String::new();
    bench
        .0
        .stdout
        .take()
        .unwrap()
        .read_to_string(&mut printed)
        .unwrap();
    assert_eq!(printed, map);
    assert!(!dir.path().join("virtual-1/uart").is_symlink());
}

#[test]
fn a_killed_bench_leaves_no_qemu_and_its_directory_can_be_reused() {
    let dir = TempDir::new().unwrap();
    let bench = start_two_boards(dir.path());
    let emulators = live_children(bench.0.id());
    assert_eq!(emulators.len(), 2);

    drop(bench);
    wait_until("QEMU has gone", || {
        emulators.iter().all(|&pid| parent_if_alive(pid).is_none())
    });
    start_two_boards(dir.path());
}

#[test]
fn a_missing_qemu_names_its_package() {
    let empty = TempDir::new().unwrap();
    let output = Command::new(PROGRAM)
        .env("PATH", empty.path())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        String::from_utf8_lossy(&output.stderr),
        "error: `qemu-system-arm` is not on PATH; install the package qemu-system-arm\n"
    );
}

#[test]
fn a_board_outlives_the_thread_that_started_it() {
    let board = std::thread::spawn(|| {
        let (board, session) = TestBoard::with(&KEYS);
        drop(session);
        board
    });
    let board = board.join().unwrap();
    let mut console = Console::open(&board);
    console.expect(KEYS_PROMPT);
    console.press(b'r');
    console.expect(KEYS_PROMPT);
}

#[test]
fn an_id_must_be_a_plain_name_that_is_not_in_use() {
    let dir = TempDir::new().unwrap();
    let _first = VirtualBoard::start(&dir, "a").unwrap();
    assert!(matches!(
        VirtualBoard::start(&dir, "a"),
        Err(Error::DirectoryInUse { .. })
    ));
    assert!(matches!(
        VirtualBoard::start(&dir, "a/b"),
        Err(Error::InvalidId { .. })
    ));
}

#[test]
fn map_entries_select_the_probe_as_each_runner_needs() {
    let board = TestBoard::blank();
    let entry = |runner: &str, probe: &str| {
        format!(
            "- connected: true\n  id: \"board\"\n  platform: bbc_microbit qemu_cortex_m0\n  \
             product: Virtual nRF51822\n  chip: nRF51822_xxAA\n  runner: {runner}\n  probe_id: {probe:?}\n  serial: {:?}\n",
            board.uart()
        )
    };
    let (selector, config) = (board.probe_rs_selector(), board.openocd_config().display());
    assert_eq!(
        board.map_entry(Flasher::ProbeRs),
        entry("probe-rs", selector)
    );
    assert_eq!(
        board.map_entry(Flasher::Pyocd),
        entry("pyocd", board.pyocd_uid()) + "  runner_params: [\"--target=nrf51822\"]\n"
    );
    assert_eq!(
        board.map_entry(Flasher::Openocd),
        entry("openocd", selector) + &format!("  runner_params: [\"--config={config}\"]\n")
    );
}
