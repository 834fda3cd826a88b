//! The shell harness on a board, through each kind of console that takes input.

use std::fs;
use std::process::Command;

use hil_tests::lab::Lab;
use hil_tests::lab::images::build;
use test_support::shell::{COMMANDS, firmware};

#[test]
fn commands_reach_the_board_through_a_port_a_socket_or_a_command() {
    let lab = Lab::new(1);
    let image = lab.path("shell");
    let copied = Command::new("cp")
        .arg("-r")
        .args([&build(firmware()), &image])
        .status();
    assert!(copied.unwrap().success());
    let cache = format!("\nAPPLICATION_SOURCE_DIR:PATH={}\n", lab.path("").display());
    fs::write(image.join("CMakeCache.txt"), cache).unwrap();
    fs::write(
        lab.path("sample.yaml"),
        "tests:\n  shell: {harness: shell}\n",
    )
    .unwrap();
    fs::write(lab.path("test_shell.yml"), COMMANDS).unwrap();

    let address = lab.board().uart_tcp_address();
    let device = format!("/dev/tcp/{}/{}", address.ip(), address.port());
    let relay = lab.script(
        "relay",
        &format!("exec bash -c 'exec 3<>{device}; cat <&3 & cat >&3'"),
    );
    for (option, console) in [
        ("--serial", lab.board().uart().display().to_string()),
        ("--serial", format!("tcp://{address}")),
        ("--serial-pty", relay.display().to_string()),
    ] {
        let run = lab
            .run_without_map(&image)
            .args("--timeout 20s --runner probe-rs --probe");
        let run = run
            .arg(lab.board().probe_rs_selector())
            .arg(option)
            .arg(console);
        run.finish().is(0, "shell=pass");
    }
}
