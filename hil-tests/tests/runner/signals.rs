//! A signal in each phase ends the run with its results written and its board free.

use hil_tests::lab::images::*;
use hil_tests::lab::{Lab, eventually, is_alive};
use nix::sys::signal::Signal;

#[test]
fn a_signal_ends_the_wait_for_a_lock() {
    let lab = Lab::new(1);
    let _holder = lab.hold("b-1");
    let waiter = lab.run(&*PASSING).spawn();
    waiter.wait_until_it_says("is waiting");
    waiter.signal(Signal::SIGINT);
    waiter.finish().only_fails(130, "interrupted", "SIGINT");
    assert_eq!(lab.path("locks/queue").read_dir().unwrap().count(), 0);
}

#[test]
fn a_signal_ends_a_flash_without_counting_against_the_board() {
    let lab = Lab::new(1);
    lab.board().hang_probe();
    let running = lab.run(&*PASSING).args("--flash-timeout 1h").spawn();
    eventually("the flash", || lab.board().probe_clients() == 1);
    running.signal(Signal::SIGTERM);
    running.finish().only_fails(143, "interrupted", "SIGTERM");
    lab.assert_free();
    assert!(!lab.bench("list").finish().said.contains("avoided"));
}

#[test]
fn a_signal_ends_a_test_with_the_results_so_far_and_the_clean_up_done() {
    let lab = Lab::new(1);
    lab.script("post", "echo > cleaned");
    lab.add_to_map("post_script: post");
    let running = lab.hang();
    running.signal(Signal::SIGHUP);
    let entries = "test_read_at_room_temperature=pass, test_read_without_power=interrupted, test_subzero_reading=not run";
    running.finish().is(129, entries);
    assert_eq!(lab.read("cleaned"), "\n");
    lab.assert_free();
}

#[test]
fn a_signal_ends_a_script_that_hangs() {
    let lab = Lab::new(1);
    lab.script("pre", "echo $$ > pid; sleep 3600");
    lab.add_to_map("pre_script: pre\nscript_param: {pre_script_timeout: 3600}");
    let running = lab.run(&*PASSING).spawn();
    let pid = lab.wait_for_line_in("pid");
    running.signal(Signal::SIGTERM);
    running.finish().only_fails(143, "interrupted", "SIGTERM");
    eventually("the script's end", || !is_alive(&pid));
    assert_eq!(lab.board().peak_probe_clients(), 0);
}
