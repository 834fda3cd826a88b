//! Each fault in each phase on each target: the exit code that is due, XML that agrees with it or
//! none, no process left behind, and a next run that passes.

mod stage;

use std::process::Command;
use std::thread;

use hil_tests::lab::{Outcome, eventually};
use nix::sys::signal::Signal::{self, SIGINT, SIGKILL, SIGTERM};

use self::stage::{Held, Phase, Stage, Target};

#[derive(Clone, Copy, Debug)]
enum Fault {
    Signal(Signal),
    /// From now on, every write to a file fails.
    FullDisk,
    ClosedOutput,
    ProbeVanishes,
    PortVanishes,
}

const PHASES: [Phase; 7] = [
    Phase::Loading,
    Phase::LockWait,
    Phase::Flashing,
    Phase::Booting,
    Phase::InCase,
    Phase::AfterVerdict,
    Phase::Writing,
];

/// The exit code for each of [`PHASES`]. It is 0 only where the fault takes nothing from a verdict
/// that is heard whole. A flash is held by a hung probe, and so can only fail.
type Row = (Fault, [i32; 7]);

const KILLED: i32 = -1;
const OF_THE_HOST: [Row; 5] = [
    (Fault::Signal(SIGTERM), [143, 143, 143, 143, 143, 143, 0]),
    (Fault::Signal(SIGINT), [130, 130, 130, 130, 130, 130, 0]),
    (Fault::Signal(SIGKILL), [KILLED; 7]),
    (Fault::FullDisk, [2; 7]),
    (Fault::ClosedOutput, [0, 0, 3, 0, 0, 0, 0]),
];
const PROBE_VANISHES: Row = (Fault::ProbeVanishes, [3, 3, 3, 0, 0, 0, 0]);
const PORT_VANISHES: Row = (Fault::PortVanishes, [3, 3, 3, 3, 3, 3, 0]);

fn inject(fault: Fault, mut held: Held, stage: &Stage) -> Outcome {
    match fault {
        Fault::Signal(signal) => {
            held.running.signal(signal);
            return held.ends_by_itself();
        }
        Fault::FullDisk => {
            let pid = format!("--pid={}", held.running.child.id());
            let status = Command::new("prlimit").args([&pid, "--fsize=0"]).status();
            assert!(status.unwrap().success());
        }
        Fault::ClosedOutput => held.screen = None,
        Fault::ProbeVanishes => stage.lab.board().unplug_probe(),
        Fault::PortVanishes => stage.lab.board().unplug_uart(),
    }
    held.release()
}

fn assert_recovers(stage: &Stage) {
    eventually("the last process's end", || stage.processes().is_empty());
    for board in &stage.lab.boards {
        board.replug_probe().unwrap();
        board.replug_uart().unwrap();
        board.restore_probe();
    }
    let next = stage.start(stage.runner().args("--lock-timeout 30s"));
    next.release().is(0, "stops=pass");
}

fn check_cell(target: Target, phase: Phase, fault: Fault, code: i32) {
    let stage = Stage::new(target);
    let outcome = inject(fault, stage.hold_in(phase), &stage);
    assert_eq!(outcome.code.unwrap_or(KILLED), code, "{}", outcome.said);
    let has_xml = outcome.dir.path().join("test.xml").exists();
    assert_eq!(has_xml, ![KILLED, 2].contains(&code), "{}", outcome.said);
    assert_recovers(&stage);
}

/// The phases run side by side, since much of their time is waiting.
fn check_row(target: Target, (fault, codes): Row) {
    thread::scope(|scope| {
        for (phase, code) in PHASES.into_iter().zip(codes) {
            if target.has(phase) {
                let named = thread::Builder::new().name(format!("{fault:?} in {phase:?}"));
                let check = move || check_cell(target, phase, fault, code);
                named.spawn_scoped(scope, check).unwrap();
            }
        }
    });
}

#[test]
fn the_host_fails_a_program() {
    for row in OF_THE_HOST {
        check_row(Target::Native, row);
    }
}

#[test]
fn the_host_fails_qemu() {
    for row in OF_THE_HOST {
        check_row(Target::Qemu, row);
    }
}

#[test]
fn the_host_fails_a_board() {
    for row in OF_THE_HOST {
        check_row(Target::Board, row);
    }
}

#[test]
fn the_probe_vanishes() {
    check_row(Target::Board, PROBE_VANISHES);
}

#[test]
fn the_port_vanishes() {
    check_row(Target::Board, PORT_VANISHES);
}

#[test]
fn a_flasher_and_a_script_that_print_for_ever_and_ignore_signals_leave_little_behind() {
    let stage = Stage::new(Target::Board);
    let endless = stage
        .lab
        .script("endless", "trap '' TERM INT HUP; sleep 600 & yes");
    stage
        .lab
        .add_to_map("post_script: endless\nscript_param: {post_script_timeout: 1}");
    let run = stage.runner().args("--flash-timeout 500ms --flash-command");
    let outcome = stage.start(run.arg(endless)).ends_by_itself();
    outcome
        .is_bench_fault("still flashing")
        .says("did not end in 1s");
    for written in [
        &outcome.said,
        &outcome.read("test.xml"),
        &outcome.read("out/record.json"),
    ] {
        assert!(written.len() < 10_000, "{written}");
    }
    stage.lab.add_to_map("");
    assert_recovers(&stage);
}
