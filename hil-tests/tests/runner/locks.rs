//! One holder for each board, and those who wait for it.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use hil_tests::Flasher;
use nix::sys::signal::Signal;

use crate::lab::images::*;
use crate::lab::{Lab, RUNNER, Runner, Running, hanging, is_alive};

const BRIEFLY: &str = "--lock-timeout 100ms";
/// Stays, out of the runner's reach, until the file `go` or the lab's removal.
const ESCAPE: &str =
    "setsid sh -c 'echo $$ > escaped; while [ ! -e go -a -e flash ]; do sleep 0.02; done' &
    until [ -s escaped ]; do sleep 0.02; done";

fn waiting(run: Runner) -> Running {
    let waiter = run.spawn();
    waiter.wait_until_it_says("is waiting");
    waiter
}

#[test]
fn a_board_has_one_lock_however_it_is_named() {
    let lab = Lab::new(1);
    let _holder = lab.hold("b-1");
    let (probe, uart) = (lab.board().probe_rs_selector(), lab.board().uart());
    let unmapped = || lab.run_without_map(&*PASSING);
    let by_port = || unmapped().args("--flash-command true --probe 1234:5678:an-other --serial");
    for run in [
        unmapped()
            .args("--runner probe-rs --serial-pty cat --probe")
            .arg(probe.to_uppercase()),
        by_port().arg(uart),
        by_port().arg(uart.canonicalize().unwrap()),
        lab.run(&*PASSING),
    ] {
        run.args(BRIEFLY).finish().is_bench_fault("is held by");
    }
}

#[test]
fn two_entries_with_one_id_are_one_board() {
    let lab = Lab::new(1);
    let _holder = lab.hold("b-1");
    lab.write_map("- {connected: true, id: b-1, platform: bbc_microbit, serial_pty: cat, flash_command: 'true'}\n");
    lab.run(&*PASSING)
        .args(BRIEFLY)
        .finish()
        .is_bench_fault("is held by");
}

#[test]
fn waiting_has_a_limit_and_shows_who_holds_the_board_and_since_when() {
    let lab = Lab::new(1);
    let holder = lab.hang();
    let outcome = lab.run(&*PASSING).args("--lock-timeout 1s").finish();
    outcome
        .is_bench_fault("no board came free in 1s")
        .says("ring_buffer is waiting");
    outcome
        .says(&format!("(pid {}) for hanging, since 2", holder.child.id()))
        .says("s ago)");
    holder.signal(Signal::SIGTERM);
    holder.finish();
}

#[test]
fn waiters_are_served_in_order_and_a_dead_one_loses_its_place() {
    let lab = Lab::new(1);
    lab.script("note", "printf $WAITER >> order");
    lab.add_to_map("pre_script: note");
    let holder = lab.hold("b-1");
    let [a, dead, b, c, d] =
        ["a", "x", "b", "c", "d"].map(|name| waiting(lab.run(&*PASSING).env("WAITER", name)));
    dead.signal(Signal::SIGKILL);
    dead.finish();
    holder.finish();
    for waiter in [a, b, c, d] {
        waiter.finish().is(0, PASSED);
    }
    assert_eq!(lab.read("order"), "abcd");
}

#[test]
fn a_suspended_waiter_does_not_hold_up_the_queue() {
    let lab = Lab::new(1);
    let holder = lab.hold("b-1");
    let suspended = waiting(lab.run(&*PASSING));
    suspended.signal(Signal::SIGSTOP);
    holder.finish();
    let passed = lab.run(&*PASSING).args("--lock-timeout 30s").finish();
    suspended.signal(Signal::SIGCONT);
    passed.is(0, PASSED);
    suspended.finish().is(0, PASSED);
}

#[test]
fn a_lock_ends_with_a_holder_that_is_killed() {
    let lab = Lab::new(1);
    let holder = lab.hang();
    let waiter = waiting(lab.run(&*PASSING));
    holder.signal(Signal::SIGKILL);
    holder.finish();
    waiter.finish().is(0, PASSED);
    assert_eq!(lab.board().peak_probe_clients(), 1);
}

#[test]
fn a_board_stays_locked_while_its_flasher_outlives_the_runner() {
    for signal in [Signal::SIGKILL, Signal::SIGTERM] {
        let lab = Lab::new(1);
        let holder = lab
            .run_flashed_by(&*PASSING, &format!("{ESCAPE}; sleep 600"))
            .spawn();
        lab.wait_for_line_in("escaped");
        holder.signal(signal);
        holder.finish();
        lab.run(&*PASSING)
            .args(BRIEFLY)
            .finish()
            .is_bench_fault("is held by");
        fs::write(lab.path("go"), "").unwrap();
        lab.assert_free();
    }
}

#[test]
fn a_daemon_that_a_finished_flasher_left_does_not_keep_the_board() {
    let lab = Lab::after_a_pass();
    lab.run_flashed_by(&*PASSING, &format!("{ESCAPE}; b-1/power-cycle"))
        .finish()
        .is(0, PASSED);
    lab.assert_free();
    assert!(is_alive(&lab.read("escaped")));
}

#[test]
fn zephyr_bazels_lock_is_respected_and_taken() {
    let lab = Lab::new(1);
    let serial = format!("{}hil", std::process::id());
    // It lives in the host's /tmp, under the serial number with or without its zeros.
    let files = ["", "000"].map(|zeros| {
        tempfile::TempPath::try_from_path(format!("/tmp/zephyr_lock_{zeros}{serial}.lock")).unwrap()
    });
    let entry = lab.board().map_entry(Flasher::Openocd);
    lab.write_map(&entry.replace(lab.board().probe_rs_selector(), &format!("000{serial}")));
    let theirs = File::create(&files[0]).unwrap();
    theirs.lock().unwrap();
    lab.run(&*PASSING)
        .args(BRIEFLY)
        .finish()
        .is_bench_fault("zephyr-bazel's lock");
    theirs.unlock().unwrap();
    let _holder = lab.hold("b-1");
    assert!(theirs.try_lock().is_err());
}

#[test]
fn a_terminal_program_on_the_port_is_named_and_waited_for() {
    let lab = Lab::new(1);
    let script = lab.script("terminal", "exec 3< b-1/uart; echo > opened; read line");
    let mut terminal = Command::new(script).stdin(Stdio::piped()).spawn().unwrap();
    lab.wait_for_line_in("opened");
    let user = format!("terminal (pid {})", terminal.id());
    lab.run(&*PASSING)
        .args(BRIEFLY)
        .finish()
        .is_bench_fault(&user);
    let waiter = waiting(lab.run(&*PASSING));
    assert_eq!(lab.board().flash_routine_calls(), 0);
    terminal.wait().unwrap();
    waiter.finish().is(0, PASSED);
}

#[test]
fn the_port_is_claimed_for_as_long_as_the_test_runs() {
    let lab = Lab::new(1);
    let holder = lab.hang();
    let terminal = Command::new("flock")
        .arg("--nonblock")
        .arg(lab.board().uart())
        .arg("true")
        .output();
    holder.signal(Signal::SIGTERM);
    holder.finish();
    assert!(!terminal.unwrap().status.success());
}

#[test]
fn in_a_container_the_lock_directory_has_to_be_named() {
    let lab = Lab::new(1);
    let mut run = lab.run(&*PASSING).env("container", "podman");
    run.command.env_remove("ZTEST_LOCK_DIR");
    run.finish()
        .is_bench_fault("this is a container")
        .says("--lock-dir");
    assert_eq!(lab.board().peak_probe_clients(), 0);
    let run = lab
        .run(&*PASSING)
        .env("container", "podman")
        .arg("--lock-dir");
    run.arg(lab.path("shared")).finish().is(0, PASSED);
}

#[test]
fn a_lock_directory_that_cannot_be_used_is_a_bench_fault() {
    let lab = Lab::new(1);
    let run = lab
        .run(&*PASSING)
        .arg("--lock-dir")
        .arg(lab.path("map.yaml/locks"));
    run.finish().is_bench_fault("cannot use the lock directory");
}

#[test]
fn two_users_share_a_board() {
    if !nix::unistd::getuid().is_root() {
        // Past the harness, which would keep it to itself.
        let notice =
            b"\nNOT TESTED: two_users_share_a_board needs root, to become two other users\n";
        return std::io::stderr().write_all(notice).unwrap();
    }
    let lab = Lab::new(1);
    let set_mode = |path: &std::path::Path, mode| {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap()
    };
    set_mode(&lab.path(""), 0o777);
    // They may not read the checkout, nor open root's pty.
    assert!(
        Command::new("cp")
            .args([&RUNNER, &lab.path("runner")])
            .status()
            .unwrap()
            .success()
    );
    for (name, build) in [("passing.elf", &PASSING), ("hanging.elf", &HANGING)] {
        fs::copy(build.join("zephyr/zephyr.elf"), lab.path(name)).unwrap();
    }
    fs::copy(lab.path("map.yaml"), lab.path("pty.yaml")).unwrap();
    let tcp = format!("tcp://{}", lab.board().uart_tcp_address());
    lab.write_map(
        &lab.read("map.yaml")
            .replace(lab.board().uart().to_str().unwrap(), &tcp),
    );
    fs::create_dir(lab.path("sticky")).unwrap();
    set_mode(&lab.path("sticky"), 0o1777);

    for locks in ["new", "sticky"] {
        let as_user = |uid: u32, subcommand: &str| {
            let mut runner = Runner::of(lab.path("runner"), subcommand)
                .env("ZTEST_HARDWARE_MAP", lab.path("map.yaml"))
                .env("ZTEST_LOCK_DIR", lab.path(locks));
            set_mode(runner.dir.path(), 0o777);
            runner.command.uid(uid).gid(uid);
            runner
        };
        let run = |uid, image| {
            as_user(uid, "run")
                .arg(lab.path(image))
                .args("--xml test.xml --chip nRF51822_xxAA")
        };
        let holder = hanging(run(60001, "hanging.elf"));
        let waiter = waiting(run(60002, "passing.elf"));
        holder.signal(Signal::SIGKILL);
        holder.finish();
        waiter.finish().is(0, PASSED).says("held by 60001@");
        as_user(60001, "bench")
            .args("disable b-1 --reason smoke")
            .finish()
            .is(0, "");
        as_user(60002, "bench")
            .args("enable b-1")
            .finish()
            .is(0, "");
        run(60001, "passing.elf").finish().is(0, PASSED);
        as_user(60002, "bench")
            .args("list")
            .finish()
            .says(" 2 ")
            .says("free");

        // Only its lock on the port shows another user's terminal program.
        let script = lab.script(
            "terminal",
            "exec flock b-1/uart sh -c 'echo > opened; read line'",
        );
        let _ = fs::remove_file(lab.path("opened"));
        let mut terminal = Command::new(script).stdin(Stdio::piped()).spawn().unwrap();
        lab.wait_for_line_in("opened");
        let list = as_user(60002, "bench").args("list --hardware-map");
        list.arg(lab.path("pty.yaml"))
            .finish()
            .says("in use: flock (pid ");
        terminal.wait().unwrap();
    }
}
