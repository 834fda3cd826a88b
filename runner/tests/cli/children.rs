//! No child outlives the runner, and a stopped run keeps its results.

use std::fs;

use nix::sys::signal::Signal;
use test_support::firmware::Firmware;
use test_support::runner::{Running, eventually, is_alive, script};

use crate::{ALL_PASS, recorded, run};

/// A grandchild that ignores signals, and leaves its process id in a file.
const STUBBORN: &str = "trap '' TERM INT HUP; sleep 600 & echo $! > grandchild";

fn hanging_with_a_grandchild(options: &str) -> (Running, String, tempfile::TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let exe = recorded("hang").build().join("zephyr/zephyr.exe");
    let running = run(script(
        dir.path(),
        "wrapper",
        &format!("{STUBBORN}; {}", exe.display()),
    ))
    .args("--verbose")
    .args(options)
    .spawn();
    running.wait_until_it_says("waiting for the encoder");
    let grandchild = fs::read_to_string(running.dir.path().join("grandchild")).unwrap();
    (running, grandchild, dir)
}

#[test]
fn a_signal_ends_the_run_with_the_results_so_far() {
    for (signal, code) in [
        (Signal::SIGTERM, 143),
        (Signal::SIGINT, 130),
        (Signal::SIGHUP, 129),
    ] {
        let (running, grandchild, _dir) = hanging_with_a_grandchild("");
        running.signal(signal);
        running
            .finish()
            .is(code, "test_a_start=pass, test_b_ramp=interrupted")
            .says(signal.as_str());
        eventually("the grandchild's end", || !is_alive(&grandchild));
    }
}

#[test]
fn children_die_with_a_runner_that_is_killed() {
    let (running, grandchild, _dir) = hanging_with_a_grandchild("");
    assert!(is_alive(&grandchild));
    running.signal(Signal::SIGKILL);
    assert!(running.finish().entries.is_empty());
    eventually("the grandchild's end", || !is_alive(&grandchild));
}

#[test]
fn a_timeout_ends_children_that_ignore_signals() {
    let (running, grandchild, _dir) = hanging_with_a_grandchild("--timeout 1s");
    running
        .finish()
        .is(1, "test_a_start=pass, test_b_ramp=timeout");
    eventually("the grandchild's end", || !is_alive(&grandchild));
}

#[test]
fn a_child_that_keeps_the_pipe_open_does_not_hold_the_run() {
    let dir = tempfile::tempdir().unwrap();
    let exe = recorded("all-pass").build().join("zephyr/zephyr.exe");
    let outcome = run(script(
        dir.path(),
        "wrapper",
        &format!("{STUBBORN}; exec {}", exe.display()),
    ))
    .finish();
    outcome.is(0, ALL_PASS);
    eventually("the grandchild's end", || {
        !is_alive(&outcome.read("grandchild"))
    });
}

#[test]
fn an_earlier_runs_xml_cannot_pass_for_a_killed_ones() {
    let runner = run(recorded("hang").build()).args("--verbose");
    fs::write(runner.dir.path().join("test.xml"), "<testsuites/>").unwrap();
    let running = runner.spawn();
    running.wait_until_it_says("waiting for the encoder");
    running.signal(Signal::SIGKILL);
    assert!(!running.finish().dir.path().join("test.xml").exists());
}

#[test]
fn children_of_a_crash_that_is_being_traced_die_with_a_runner_that_is_killed() {
    let code = format!(
        r#"#include <signal.h>
        #include <stdlib.h>
        #include <unistd.h>
        ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_it) {{
            if (access("grandchild", F_OK) == 0) {{
                system("{STUBBORN}");
                kill(getppid(), SIGKILL);
                pause();
            }}
            system("touch grandchild");
            raise(SIGSEGV);
        }}"#
    );
    let outcome = run(Firmware::from_code("traced", &code).build()).finish();
    assert_eq!(outcome.code, None, "{}", outcome.said);
    eventually("the grandchild's end", || {
        !is_alive(&outcome.read("grandchild"))
    });
}
