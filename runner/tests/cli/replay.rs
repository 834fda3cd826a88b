//! Judging saved consoles.

use std::fs;
use std::io::Write;

use test_support::runner::Runner;

use crate::{ALL_PASS, recorded, recorded_file, runner};

fn replay(log: &[u8]) -> Runner {
    let runner = runner("replay").args("console.log --xml test.xml");
    fs::write(runner.dir.path().join("console.log"), log).unwrap();
    runner
}

fn log(name: &str) -> String {
    fs::read_to_string(recorded_file(name)).unwrap()
}

#[test]
fn a_console_gives_the_same_result_however_it_was_saved() {
    let text = log("native--all-pass.log");
    let utf16: Vec<u8> = format!("\u{FEFF}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let coloured: String = text
        .lines()
        .map(|line| format!("\x1b[32m{line}\x1b[0m  \r\r\n"))
        .collect();
    for saved in [
        utf16,
        coloured.into(),
        text.replace('\n', "\r").into(),
        text.trim_end().into(),
        format!("\u{FEFF}{text}").into(),
    ] {
        replay(&saved).finish().is(0, ALL_PASS);
    }
}

#[test]
fn a_dash_is_standard_input() {
    let mut running = runner("replay").args("- --xml test.xml").spawn();
    running
        .child
        .stdin
        .take()
        .unwrap()
        .write_all(log("native--all-pass.log").as_bytes())
        .unwrap();
    assert_eq!(
        running.finish().is(0, ALL_PASS).entries[0].class,
        "stdin.crc"
    );
}

#[test]
fn the_exit_code_and_the_elf_file_add_what_the_console_lacks() {
    let elf = recorded("bad-pointer").build().join("zephyr/zephyr.exe");
    let outcome = replay(log("native--bad-pointer.log").as_bytes())
        .args("--exit-code 139 --elf")
        .arg(&elf)
        .finish();
    outcome
        .is(
            1,
            "test_a_start=pass, test_b_ramp=crash, test_c_stop=not run",
        )
        .says("SIGSEGV");
    assert_eq!(
        replay(log("native--all-pass.log").as_bytes())
            .arg("--elf")
            .arg(&elf)
            .finish()
            .says("suite crc, which is not in this image")
            .code,
        Some(1)
    );
}
