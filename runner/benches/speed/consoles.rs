//! The judge beside `cat`.

use std::fs;
use std::path::Path;
use std::process::Command;

use test_support::firmware::Firmware;
use test_support::timing::{compare, print_header};

use crate::{runner, shell};

const CHATTY: &str = r#"ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
    ZTEST(s, test_chatty) { for (int i = 0; i < 300000; i++) printk("sample %8d of a long and rather chatty measurement, within its limits\n", i); }"#;

fn log_line(number: u32) -> String {
    let (seconds, millis) = (number % 60, number % 1000);
    format!(
        "[00:00:{seconds:02}.{millis:03},000] \x1b[0m<inf> sensor: Sample {number} at 3297 mV, FIFO depth 12, state RUNNING\x1b[0m\r\n"
    )
}

pub fn all(scratch: &Path) {
    print_header();
    let chatty = Firmware::from_code("chatty", CHATTY).build();
    let mut piped = shell(&format!("{}/zephyr/zephyr.exe | cat", chatty.display()));
    compare(
        "`run`, a test that logs 22 MB",
        7,
        &mut piped,
        &mut runner("run", [&chatty], scratch),
    );

    let log = scratch.join("console.log");
    let replay = |name: &str, body: String| {
        let end = "TESTSUITE s succeeded\nPROJECT EXECUTION SUCCESSFUL\n";
        fs::write(&log, format!("Running TESTSUITE s\n{body}{end}")).unwrap();
        compare(
            name,
            7,
            Command::new("cat").arg(&log),
            &mut runner("replay", [&log], scratch),
        );
    };
    let lines = String::from_iter((0..10_000).map(log_line));
    let lines = lines.repeat(500_000_000 / lines.len());
    replay(
        "`replay`, 500 MB of log lines",
        format!("START - a\n{lines} PASS - a\n"),
    );
    let rule = "=".repeat(67);
    let case =
        |number| format!("START - test_{number}\n PASS - test_{number} in 0.001 seconds\n{rule}\n");
    for count in [10_000, 100_000] {
        replay(
            &format!("`replay`, {count} cases"),
            (0..count).map(case).collect(),
        );
    }
}
