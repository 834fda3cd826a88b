//! Shell completions and man pages.

use std::process::Command;

use crate::{RUNNER, runner};

#[test]
fn bash_completes_commands_and_options() {
    let script = r#"source <("$0" completions bash)
        complete_last() {
            COMP_WORDS=(ztest-runner "$@") COMP_CWORD=$#
            $(complete -p ztest-runner | sed 's/.*-F \([^ ]*\).*/\1/') ztest-runner "${!#}" "${COMP_WORDS[-2]}"
            echo "${COMPREPLY[*]}"
        }
        complete_last bu; complete_last run --hardw"#;
    let bash = Command::new("bash").args(["-c", script, RUNNER]).output();
    assert_eq!(
        String::from_utf8_lossy(&bash.unwrap().stdout),
        "build bundle\n--hardware-map\n"
    );
}

#[test]
fn each_command_has_a_man_page() {
    let outcome = runner("man").arg("man1").finish();
    outcome.is(0, "");
    assert!(outcome.read("man1/ztest-runner.1").contains("Exit codes"));
    assert!(
        outcome
            .read("man1/ztest-runner-run.1")
            .contains(r"\-\-case\-timeout")
    );
    assert!(
        outcome
            .read("man1/ztest-runner-bench-hold.1")
            .contains("{map}")
    );
}
