//! Many processes compete for few boards, and some die while they hold one.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

use hil_tests::lab::images::*;
use hil_tests::lab::{Lab, Running};
use nix::sys::signal::Signal;

const BOARDS: usize = 4;
const PROCESSES: usize = 16;
/// Those that are killed come on top.
const RUNS: usize = 200;
const ONE_KILLED_IN: u64 = 6;

fn random(below: u64) -> u64 {
    RandomState::new().hash_one(()) % below
}

fn is_holder(lab: &Lab, run: &Running) -> bool {
    let pid = format!("\"pid\":{},", run.child.id());
    (1..=BOARDS).any(|number| {
        lab.read(&format!("locks/board-b-{number}.holder"))
            .contains(&pid)
    })
}

/// True if the run was still alive, and had been given a board.
fn kill_as_holder(lab: &Lab, mut run: Running) -> bool {
    while !is_holder(lab, &run) {
        if run.child.try_wait().unwrap().is_some() {
            return false;
        }
        thread::sleep(Duration::from_millis(20));
    }
    // From the first milliseconds, which are the flasher's start, to seconds on a busy host.
    thread::sleep(Duration::from_millis(random(2 << random(11))));
    run.signal(Signal::SIGKILL);
    run.finish().code.is_none()
}

#[test]
fn competing_processes_never_overlap_stick_or_get_a_wrong_verdict() {
    let lab = Lab::new(BOARDS);
    let images = [(&*PASSING, 0, PASSED), (&*FAILING, 1, FAILED)];
    let (started, killed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let compete = || {
        while started.fetch_add(1, Ordering::Relaxed) < RUNS {
            let (image, code, entries) = images[random(2) as usize];
            let start = || lab.run(image).args("--lock-timeout 2m").spawn();
            if random(ONE_KILLED_IN) == 0 && kill_as_holder(&lab, start()) {
                killed.fetch_add(1, Ordering::Relaxed);
            }
            let outcome = start().finish();
            // A retry would cover up a collision.
            assert!(
                !outcome.is(code, entries).said.contains("tried again"),
                "{}",
                outcome.said
            );
        }
    };
    thread::scope(|scope| (0..PROCESSES).for_each(|_| drop(scope.spawn(compete))));

    assert!(killed.into_inner() > 0);
    // The runner stays attached to the probe from the flash to the end of the test.
    for board in &lab.boards {
        assert_eq!(board.peak_probe_clients(), 1, "on {}", board.id());
    }
    lab.assert_free();
    assert_eq!(fs::read_dir(lab.path("locks/queue")).unwrap().count(), 0);
}
