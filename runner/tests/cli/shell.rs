//! The shell harness, on a program and under QEMU.

use std::fs;

use test_support::shell::{COMMANDS, firmware};

use crate::twister_out::{TwisterOut, single};
use crate::{run, runner};

fn with_config(config: &str, platform: &str) -> TwisterOut {
    let settings = format!("harness: shell, harness_config: {{{config}}}");
    single(&settings, platform, firmware())
}

fn write_beside_scenario(out: &TwisterOut, name: &str, text: &str) {
    fs::write(out.dir.path().join("src/tests/app").join(name), text).unwrap();
}

#[test]
fn commands_are_typed_and_their_answers_checked() {
    for platform in ["native_sim", "qemu_cortex_m0"] {
        let run_with = |commands: &str| {
            let out = with_config(&format!("shell_commands: {commands}"), platform);
            out.run().finish()
        };
        run_with(COMMANDS).is(0, "app.it=pass");
        run_with("[{command: count, expected: 'count: 7'}]")
            .is(1, "app.it=assertion")
            .says("`count` answered `count: 1`, with no line matching `count: 7`");
        run_with("[{command: crash}]")
            .is(1, "app.it=crash")
            .says("Kernel panic");
    }
}

#[test]
fn the_commands_may_be_in_a_file_which_a_bundle_takes_along() {
    for (config, file) in [
        ("", "test_shell.yml"),
        ("shell_commands_file: own.yml", "own.yml"),
    ] {
        let out = with_config(config, "native_sim");
        write_beside_scenario(&out, file, COMMANDS);
        let bundled = runner("bundle")
            .arg(out.path())
            .args("--out tests.zip")
            .finish();
        drop(out);
        run(bundled.dir.path().join("tests.zip"))
            .finish()
            .is(0, "app.it=pass");
    }
}

#[test]
fn a_scenario_without_its_commands_never_passes() {
    let without = with_config("", "native_sim").run().finish();
    assert_eq!(without.says("no shell commands").code, Some(4));
    let lost = with_config("shell_commands_file: lost.yml", "native_sim")
        .run()
        .finish();
    assert_eq!(lost.says("lost.yml").code, Some(2));
}

#[test]
fn a_mistyped_key_is_refused() {
    let out = with_config(
        "shell_commands: [{command: count, expect: x}]",
        "native_sim",
    );
    assert_eq!(out.run().finish().says("`expect`").code, Some(2));
}
