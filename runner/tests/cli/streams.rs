//! Output to streams that others write to as well, or that nobody reads.

use std::fs;
use std::io::Read;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::unistd::{Pid, mkfifo};
use tempfile::TempDir;
use test_support::runner::{Runner, eventually, is_alive, script};

use crate::{RUNNER, recorded, run};

#[test]
fn a_result_that_goes_to_an_open_stream_leaves_its_file_whole() {
    let image = recorded("all-pass").build();
    for (path, number, redirection) in [
        ("/dev/stdout", 1, ">"),
        ("/dev/stderr", 2, ">"),
        ("/dev/stderr", 2, ">>"),
        ("/proc/self/fd/2", 2, ">"),
        ("/dev/fd/5", 5, ">"),
        ("link", 5, ">"),
        ("ci.log", 1, ">>"),
    ] {
        let job = format!(
            "ln -s /dev/fd/5 link; exec {number}{redirection}ci.log
             echo before >&{number}; $0 run $1 --xml {path}; echo after >&{number}"
        );
        let outcome = Runner::of("sh", "-c")
            .arg(job)
            .arg(RUNNER)
            .arg(&image)
            .finish();
        let log = outcome.read("ci.log");
        let is_whole = log.starts_with("before\n<?xml")
            && log.contains("</testsuites>\n")
            && log.ends_with("\nafter\n");
        assert!(is_whole, "{path} with {redirection}:\n{log}");
    }
}

/// Standard output is a pipe that is not read until the test does so.
fn start_unread(firmware: &str, options: &str) -> (Child, TempDir) {
    let mut runner = run("./firmware").args("--verbose").args(options);
    script(runner.dir.path(), "firmware", firmware);
    let child = runner.command.stdout(Stdio::piped()).spawn().unwrap();
    (child, runner.dir)
}

fn terminate(child: &mut Child) -> Option<i32> {
    kill(Pid::from_raw(child.id() as i32), Signal::SIGTERM).unwrap();
    eventually("the run's end", || child.try_wait().unwrap().is_some());
    child.wait().unwrap().code()
}

fn wait_for_line(dir: &TempDir, name: &str) -> String {
    let read = || fs::read_to_string(dir.path().join(name)).unwrap_or_default();
    eventually(name, || read().ends_with('\n'));
    read()
}

#[test]
fn a_full_pipe_holds_up_neither_the_time_limit_nor_a_signal() {
    let (mut child, dir) = start_unread("echo $$ > pid; exec yes", "--timeout 1s");
    assert!(wait_for_line(&dir, "test.xml").contains("timed out after 1s"));
    assert!(!is_alive(&wait_for_line(&dir, "pid")));
    assert_eq!(terminate(&mut child), Some(1));

    let (mut child, dir) = start_unread("seq 100000; echo > printed; sleep 600", "");
    wait_for_line(&dir, "printed");
    assert_eq!(terminate(&mut child), Some(143));
    assert!(wait_for_line(&dir, "test.xml").contains("SIGTERM"));
}

#[test]
fn a_slow_reader_gets_every_line_and_costs_little_memory() {
    const LINES: usize = 50_000;
    let (mut child, dir) = start_unread(&format!("seq -f %01000.0f {LINES}"), "--timeout 10m");
    wait_for_line(&dir, "test.xml");
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let mut words = status
        .split_whitespace()
        .skip_while(|word| *word != "RssAnon:");
    let kibibytes: usize = words.nth(1).unwrap().parse().unwrap();
    assert!(kibibytes < LINES / 2, "{kibibytes} KiB");

    let mut output = String::new();
    child
        .stdout
        .take()
        .unwrap()
        .read_to_string(&mut output)
        .unwrap();
    let numbers = output.lines().map_while(|line| line.parse::<usize>().ok());
    assert!(numbers.eq(1..=LINES));
    assert!(output.lines().last().unwrap().contains("FAILED"));
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_signal_ends_the_wait_for_a_results_reader_and_fails_the_run() {
    let runner = run(recorded("all-pass").build()).args("--html pipe --out out");
    mkfifo(&runner.dir.path().join("pipe"), Mode::S_IRWXU).unwrap();
    let mut running = runner.spawn();
    wait_for_line(&running.dir, "out/record.json");
    assert_eq!(terminate(&mut running.child), Some(143));
    running.finish().says("cannot write pipe");
}

#[test]
fn a_signal_ends_the_wait_for_selectors() {
    let image = recorded("all-pass").build();
    let command = run(&image).arg("--select-command");
    let mut running = command.arg("echo $$ > pid; exec sleep 600").spawn();
    let pid = wait_for_line(&running.dir, "pid");
    assert_eq!(terminate(&mut running.child), Some(143));
    eventually("the command's end", || !is_alive(&pid));
    running.finish().is(143, "(run)=interrupted");

    let mut running = run(&image).args("--select-file - --out out").spawn();
    eventually("the start", || running.dir.path().join("out").exists());
    assert_eq!(terminate(&mut running.child), Some(143));
    running.finish().is(143, "(run)=interrupted");
}
