//! Times the runner beside its floor, turn and turn about, and prints the ratios.
//!
//!     cargo bench -p ztest-runner [-- BUILD_DIR...]
//!
//! Build directories of native images, from a real Zephyr for instance, add a row each.

#[path = "../tests/support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::firmware::Firmware;
use support::timing::{compare, print_header};

fn runner(subcommand: &str, paths: &[&Path], scratch: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ztest-runner"));
    command
        .arg(subcommand)
        .args(paths)
        .arg("--xml")
        .arg(scratch.join("test.xml"));
    command
}

fn program(build_dir: &Path) -> Command {
    Command::new(build_dir.join("zephyr/zephyr.exe"))
}

fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let scratch = scratch.path();
    print_header();

    let four_cases = Firmware::example("ring_buffer").build();
    compare(
        "four cases, with XML",
        500,
        &mut program(&four_cases),
        &mut runner("run", &[&four_cases], scratch),
    );
    let mut with_record = runner("run", &[&four_cases], scratch);
    compare(
        "four cases, with XML and record",
        500,
        &mut program(&four_cases),
        with_record.arg("--out").arg(scratch.join("out")),
    );
    for build_dir in std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .map(PathBuf::from)
    {
        let name = build_dir
            .file_name()
            .unwrap()
            .to_string_lossy()
            .into_owned();
        compare(
            &name,
            200,
            &mut program(&build_dir),
            &mut runner("run", &[&build_dir], scratch),
        );
    }

    many_images(&four_cases, scratch);
    chatty_program(scratch);
    saved_consoles(scratch);
}

fn many_images(build_dir: &Path, scratch: &Path) {
    let copies: Vec<_> = (0..1000)
        .map(|number| scratch.join(format!("image-{number}")))
        .collect();
    for copy in &copies {
        std::os::unix::fs::symlink(build_dir.join("zephyr/zephyr.exe"), copy).unwrap();
    }
    let list = scratch.join("list");
    fs::write(
        &list,
        copies
            .iter()
            .map(|copy| format!("{}\n", copy.display()))
            .collect::<String>(),
    )
    .unwrap();
    let mut floor = shell(&format!("xargs -P $(nproc) -n 1 env < {}", list.display()));
    compare(
        "1,000 images (floor: xargs -P)",
        5,
        &mut floor,
        &mut runner(
            "run",
            &copies.iter().map(PathBuf::as_path).collect::<Vec<_>>(),
            scratch,
        ),
    );
}

fn chatty_program(scratch: &Path) {
    let code = r#"ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_chatty) { for (int i = 0; i < 300000; i++) printk("sample %8d of a long and rather chatty measurement, within its limits\n", i); }"#;
    let chatty = Firmware::from_code("chatty", code).build();
    let mut floor = shell(&format!("{}/zephyr/zephyr.exe | cat", chatty.display()));
    compare(
        "a test that logs 22 MB (floor: | cat)",
        7,
        &mut floor,
        &mut runner("run", &[&chatty], scratch),
    );
}

fn saved_consoles(scratch: &Path) {
    let log = scratch.join("console.log");
    let replay = |name: &str, body: String| {
        fs::write(
            &log,
            format!(
                "Running TESTSUITE s\n{body}TESTSUITE s succeeded\nPROJECT EXECUTION SUCCESSFUL\n"
            ),
        )
        .unwrap();
        compare(
            name,
            7,
            Command::new("cat").arg(&log),
            &mut runner("replay", &[&log], scratch),
        );
    };
    let line = |number: u32| {
        format!(
            "[00:00:{:02}.{:03},000] \x1b[0m<inf> sensor: Sample {number} at 3297 mV, FIFO depth 12, state RUNNING\x1b[0m\r\n",
            number % 60,
            number % 1000
        )
    };
    let lines = (0..10_000).map(line).collect::<String>();
    replay(
        "replay 500 MB of log lines (floor: cat)",
        format!(
            "START - a\n{} PASS - a\n",
            lines.repeat(500_000_000 / lines.len())
        ),
    );
    let case = |number| {
        format!(
            "START - test_{number}\n PASS - test_{number} in 0.001 seconds\n{}\n",
            "=".repeat(67)
        )
    };
    replay(
        "replay 10,000 cases (floor: cat)",
        (0..10_000).map(case).collect(),
    );
    replay(
        "replay 100,000 cases (floor: cat)",
        (0..100_000).map(case).collect(),
    );
}
