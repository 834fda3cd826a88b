//! What a person sees.

use std::fs::{self, File};
use std::io::Read;
use std::process::Command;

use test_support::firmware::Firmware;
use test_support::repository;
use test_support::runner::Runner;

use crate::{recorded, run};

/// What the runner writes to a real terminal.
fn on_a_terminal(mut runner: Runner) -> String {
    let size = nix::pty::Winsize {
        ws_row: 24,
        ws_col: 120,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    let pty = nix::pty::openpty(&size, None).unwrap();
    let mut child = runner
        .command
        .env("TERM", "xterm")
        .stdout(pty.slave)
        .spawn()
        .unwrap();
    child.wait().unwrap();
    let mut master = File::from(pty.master);
    nix::fcntl::fcntl(
        &master,
        nix::fcntl::FcntlArg::F_SETFL(nix::fcntl::OFlag::O_NONBLOCK),
    )
    .unwrap();
    let mut screen = Vec::new();
    master.read_to_end(&mut screen).unwrap_err();
    String::from_utf8(screen).unwrap()
}

#[test]
fn success_is_one_line() {
    let said = run(Firmware::example("ring_buffer").build()).finish().said;
    assert!(
        said.starts_with("  PASSED [")
            && said.ends_with("s] 4 cases: 4 passed\n")
            && said.lines().count() == 1,
        "{said}"
    );
}

#[test]
fn failures_explain_themselves() {
    let images = [
        "assert-fail",
        "all-pass",
        "bad-pointer",
        "kernel-assert",
        "setup-fail",
        "teardown-fail",
        "predicate-off",
    ];
    let runner = images[1..]
        .iter()
        .fold(run(recorded(images[0]).build()), |runner, name| {
            runner.arg(recorded(name).build())
        });
    let said = runner
        .args("--jobs 1")
        .finish()
        .said
        .replace(crate::RUNNER, "ztest-runner");
    let filters = vec![
        (r"\[ *\d+\.\d{3}s\]", "[   TIME ]"),
        (r"/\S+/firmware/[0-9a-f]{16}/", ""),
        (r"\S+/stand_in/", "stand_in/"),
        (r"0x[0-9a-f]+", "0x..."),
    ];
    insta::with_settings!({ filters => filters }, { insta::assert_snapshot!(said) });
}

#[test]
fn an_assertions_path_opens_in_an_editor_even_for_a_lone_executable() {
    let build = Firmware::example("failing").build();
    let source = repository().join("examples/failing/src/main.c");
    let dir = tempfile::tempdir().unwrap();
    assert!(
        Command::new("cp")
            .arg(build.join("zephyr/zephyr.exe"))
            .arg(dir.path().join("moved"))
            .status()
            .unwrap()
            .success()
    );
    for image in [build, dir.path().join("moved")] {
        let message = &run(image).finish().entries[1].message;
        let (path, rest) = message.split_once(':').unwrap();
        let line: usize = rest.split(':').next().unwrap().parse().unwrap();
        assert_eq!(path, source.to_str().unwrap());
        assert!(
            fs::read_to_string(path)
                .unwrap()
                .lines()
                .nth(line - 1)
                .unwrap()
                .contains("zassert")
        );
    }
}

#[test]
fn the_rerun_command_runs_just_that_case() {
    let outcome = run(recorded("same-names").build()).finish();
    let command = outcome
        .said
        .lines()
        .find_map(|line| line.trim().strip_prefix("rerun: "))
        .unwrap();
    let said = String::from_utf8(
        Command::new("sh")
            .args(["-c", command])
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    assert!(
        said.contains("no clock") && said.ends_with("1 case: 1 failed\n"),
        "{said}"
    );
}

#[test]
fn verbose_streams_the_console_and_names_it_among_several() {
    let (a, b) = (
        recorded("all-pass").build(),
        recorded("all-skipped").build(),
    );
    run(&a)
        .args("-v")
        .finish()
        .says("\nSTART - test_put_get\nring holds 8 items\n");
    run(&a)
        .arg(b)
        .args("-v")
        .finish()
        .says("\nall-pass on native_sim/native| ring holds 8 items\n");
}

#[test]
fn a_terminal_shows_the_running_case_and_colour_unless_told_not_to() {
    let hanging = || run(recorded("hang").build()).args("--timeout 1s");
    let screen = on_a_terminal(hanging());
    assert!(
        screen.contains("hang on native_sim/native  test_b_ramp") && screen.contains("0/1 images"),
        "{screen:?}"
    );
    assert!(screen.contains("\x1b[31m TIMEOUT"), "{screen:?}");
    assert!(!on_a_terminal(hanging().env("NO_COLOR", "1")).contains("\x1b[31m"));
    assert!(!hanging().finish().said.contains('\x1b'));
}
