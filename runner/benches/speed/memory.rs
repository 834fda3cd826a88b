//! The runner's peak memory, as GNU time reports it.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use test_support::firmware::Firmware;
use test_support::runner::script;

use crate::images::{copies, with_cases};
use crate::runner;

fn row(name: &str, exit_code: i32, run: &mut Command, scratch: &Path) {
    let status = Command::new("time")
        .args(["--quiet", "--format=%M", "--output=peak"])
        .arg(run.get_program())
        .args(run.get_args())
        .current_dir(scratch)
        .stdout(Stdio::null())
        .status();
    assert_eq!(
        status.expect("GNU time is installed").code(),
        Some(exit_code),
        "{name}"
    );
    let kilobytes: f64 = fs::read_to_string(scratch.join("peak"))
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    println!("| {name} | {:.0} MB |", kilobytes / 1e3);
}

pub fn all(scratch: &Path) {
    println!("| Work | Peak memory |\n|---|--:|");
    let line = "yes '<inf> sensor: Sample at 3297 mV, FIFO depth 12, state RUNNING'";
    for (name, exit_code, output, timeout) in [
        (
            "A console of 1 GB",
            0,
            &*format!("{line} | head -c 1G"),
            "10m",
        ),
        (
            "A line of 1 GB",
            0,
            r"tr '\0' x < /dev/zero | head -c 1G",
            "10m",
        ),
        ("Endless output, for 5 s", 1, line, "5s"),
        (
            "Endless results, for 5 s",
            1,
            "yes 'START - b\n PASS - b'",
            "5s",
        ),
        (
            "Endless new cases",
            1,
            r"seq inf | sed 's/.*/START - b&\n PASS - b&/'",
            "1m",
        ),
    ] {
        let body = format!(
            "echo 'Running TESTSUITE s\nSTART - a'; {output}\n\
             echo '\n PASS - a\nTESTSUITE s succeeded\nPROJECT EXECUTION SUCCESSFUL'"
        );
        let mut run = runner("run", [script(scratch, "program", &body)], scratch);
        row(name, exit_code, run.args(["--timeout", timeout]), scratch);
    }
    let image = Firmware::example("ring_buffer").build();
    for count in [1, 1000, 10_000] {
        let mut run = runner("run", copies(&image, count, scratch), scratch);
        row(&format!("Images: {count}"), 0, &mut run, scratch);
    }
    for count in [10_000, 100_000] {
        let mut run = runner("run", [with_cases(count)], scratch);
        row(
            &format!("Cases in one image: {count}"),
            0,
            &mut run,
            scratch,
        );
    }
}
