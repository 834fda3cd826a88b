//! Holds the stand-in's output to the consoles that real Zephyr printed for the same sources.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use regex::Regex;
use test_support::firmware::Firmware;

use crate::{recorded, recorded_file};

/// The firmware that printed `<variant>--<source>.log`; None for what the stand-in does not imitate.
fn firmware_of(log: &str) -> Option<Firmware> {
    let (variant, source) = log.strip_suffix(".log")?.split_once("--")?;
    let (board, definitions): (_, &[_]) = match variant {
        "legacy" => return None,
        "native" => ("native_sim_64", &[]),
        "native-nosummary" => (
            "native_sim_64",
            &[
                "CONFIG_ZTEST_SUMMARY=n",
                "TC_RUNID=5f0c2a9e7b1d4c3f8a6e0d2b9c7f1a34",
            ],
        ),
        "native-quiet" => ("native_sim_64", &["CONFIG_ZTEST_VERBOSE_OUTPUT=n"]),
        "native-shuffle" => ("native_sim_64", &["CONFIG_ZTEST_SHUFFLE=y"]),
        "m0" => ("qemu_cortex_m0", &[]),
        "m3" => ("qemu_cortex_m0", &["CONFIG_ZTEST_FATAL_HOOK=y"]),
        "m3-logging" => ("qemu_cortex_m0", &["CONFIG_LOG_MODE_DEFERRED=y"]),
        other => panic!("unknown variant {other}"),
    };
    Some(
        definitions
            .iter()
            .fold(recorded(source).board(board), |firmware, definition| {
                firmware.define(definition)
            }),
    )
}

/// Its first `count` lines, since some images never end.
fn console_of(firmware: &Firmware, count: usize) -> Vec<Vec<u8>> {
    let zephyr = firmware.build().join("zephyr");
    let mut command = Command::new("timeout");
    if zephyr.join("zephyr.exe").exists() {
        command
            .args(["--kill-after=0.1", "30"])
            .arg(zephyr.join("zephyr.exe"));
    } else {
        command
            .args("30 qemu-system-arm -M microbit -display none -serial stdio -kernel".split(' '))
            .arg(zephyr.join("zephyr.elf"));
    }
    let (reader, writer) = std::io::pipe().unwrap();
    let mut child = command
        .stdin(Stdio::null())
        .stderr(writer.try_clone().unwrap())
        .stdout(writer)
        .spawn()
        .unwrap();
    drop(command);
    let lines = BufReader::new(reader)
        .split(b'\n')
        .take(count)
        .map(Result::unwrap)
        .collect();
    nix::sys::signal::kill(
        nix::unistd::Pid::from_raw(child.id() as i32),
        nix::sys::signal::Signal::SIGTERM,
    )
    .unwrap();
    child.wait().unwrap();
    lines
}

#[test]
fn the_stand_in_prints_what_zephyr_printed() {
    let varying =
        Regex::new(r"OS build .*|0x[0-9a-f]+|\d+\.\d{3} seconds|^\[[\d:.,]+\]|assert\.c:\d+")
            .unwrap();
    let mut compared = 0;
    for log in fs::read_dir(recorded_file(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
    {
        let Some(firmware) = firmware_of(&log) else {
            continue;
        };
        let real = fs::read(recorded_file(&log)).unwrap();
        let real: Vec<_> = BufReader::new(&real[..])
            .split(b'\n')
            .map(Result::unwrap)
            .collect();
        let ours = console_of(&firmware, real.len());
        assert!(String::from_utf8_lossy(&ours[0]).contains("stand-in (not a real Zephyr)"));
        let [real, ours] = [real, ours].map(|lines| {
            let mut lines: Vec<_> = lines
                .iter()
                .map(|line| {
                    varying
                        .replace_all(&String::from_utf8_lossy(line), "_")
                        .into_owned()
                })
                .collect();
            if log.contains("shuffle") {
                lines.sort();
            }
            lines
        });
        assert_eq!(ours, real, "{log}");
        compared += 1;
    }
    assert_eq!(compared, 33);
}
