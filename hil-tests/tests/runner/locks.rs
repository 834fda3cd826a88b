//! One holder for each board, and those who wait for it.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use hil_tests::Flasher;
use hil_tests::lab::images::*;
use hil_tests::lab::{Lab, Outcome, is_alive, waiting};
use nix::sys::signal::Signal;

const BRIEFLY: &str = "--lock-timeout 100ms";
/// Stays, out of the runner's reach, until the file `go` or the lab's removal.
const ESCAPE: &str =
    "setsid sh -c 'echo $$ > escaped; while [ ! -e go -a -e flash ]; do sleep 0.02; done' &
    until [ -s escaped ]; do sleep 0.02; done";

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
fn a_board_keeps_its_holder_when_the_lock_files_or_their_directory_are_removed() {
    for removal in ["rm locks/*.lock", "rm -r locks"] {
        let lab = Lab::new(2);
        let holder = lab.hold("b-1");
        let waiter = waiting(lab.bench("hold b-1 -- true"));
        let mut shell = Command::new("sh");
        // The waiter may make a file anew while its directory is being emptied.
        shell.args(["-c", &format!("until {removal}; do :; done")]);
        assert!(shell.current_dir(lab.path("")).status().unwrap().success());
        // The newcomer stands ahead of nobody, so only the lock can keep it out.
        waiter.signal(Signal::SIGKILL);
        waiter.finish();

        let newcomer = lab.bench("hold b-1 --lock-timeout 100ms -- true");
        newcomer.finish().is(3, "").says("is held by");
        lab.bench("hold b-2 -- true").finish().is(0, "");
        holder.finish();
        lab.assert_free();
    }
}

#[test]
fn a_waiter_outlasts_the_removal_of_the_lock_directory() {
    let lab = Lab::new(1);
    let holder = lab.hold("b-1");
    let waiter = waiting(lab.run(&*PASSING));
    fs::rename(lab.path("locks"), lab.path("gone")).unwrap();
    holder.finish();
    waiter.finish().is(0, PASSED);
}

#[test]
fn a_board_is_freed_while_nobody_reads_its_runs_output() {
    let lab = Lab::new(1);
    let noisy = lab.script("noisy", "echo > opened; until [ -e flashed ]; do sleep 0.02; done; echo '*** Booting Zephyr OS build v4 ***'; exec yes");
    let mut run = (lab.run_without_map(&*PASSING))
        .args("--probe b-1 --verbose --timeout 2s --serial-pty")
        .arg(noisy)
        .arg("--flash-command")
        .arg(lab.script("flash", "echo > flashed"));
    let mut child = run.command.stdout(Stdio::piped()).spawn().unwrap();
    lab.wait_for_line_in("opened");
    lab.assert_free();
    drop(child.stdout.take());
    assert!(!child.wait().unwrap().success());
}

#[test]
fn no_arguments_reach_the_lock_directory_or_a_report() {
    let lab = Lab::new(1);
    let holder = lab.bench("hold b-1 -- sh -c cat --token=S3CRET").spawn();
    holder.wait_until_it_says("holding");
    let kept_out = lab.run(&*PASSING).args(BRIEFLY).finish();
    kept_out.is_bench_fault("for `sh`");
    let assert_clean = |outcome: &Outcome| {
        let mut search = Command::new("grep");
        search
            .args(["-r", "S3CRET", "test.xml", "out"])
            .arg(lab.path("locks"));
        let found = search.current_dir(&outcome.dir).output().unwrap();
        assert_eq!(found.status.code(), Some(1), "{found:?}");
    };
    assert_clean(&kept_out);
    holder.finish();

    let flasher = lab.script("flash", "echo \"error: unknown $*\"; exit 1");
    let flash_command = format!("{} --token S3CRET -k=S3CRET@{{hex}}", flasher.display());
    for (flash_command, console) in [(&*flash_command, "cat"), ("true", "false S3CRET")] {
        let run = lab
            .run_without_map(&*PASSING)
            .args("--probe b-1 --flash-command");
        let failed = run
            .arg(flash_command)
            .arg("--serial-pty")
            .arg(console)
            .finish();
        failed.is_bench_fault("S3CRET");
        assert_clean(&failed);
    }
}
