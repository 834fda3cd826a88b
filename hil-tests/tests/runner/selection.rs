//! Choosing cases on a board, and going on after one that crashes or hangs.

use hil_tests::Flasher;
use hil_tests::lab::Lab;
use hil_tests::lab::five_cases::{assert_all_five_are_right, five_cases};
use hil_tests::lab::images::*;

#[test]
fn a_crash_and_a_hang_each_get_their_line_and_hide_no_other_case() {
    let with_rtt = five_cases()
        .define("CONFIG_USE_SEGGER_RTT=y")
        .define("CONFIG_RTT_CONSOLE=y");
    for firmware in [five_cases(), with_rtt] {
        let lab = Lab::any(Flasher::ProbeRs);
        assert_all_five_are_right(&lab.run(build(firmware)).args("--case-timeout 2s").finish());
    }
}

#[test]
fn a_filter_runs_its_case_alone_and_leaves_no_trace_on_the_board() {
    let lab = Lab::any(Flasher::ProbeRs);
    let filtered = lab
        .run(&*FAILING)
        .args("--filter battery.test_empty_cell")
        .finish();
    filtered.is(0, "test_empty_cell=pass");
    assert!(!filtered.console().contains("START - test_overcharged_cell"));
    assert_eq!(filtered.image()["used_breakpoints"], true);

    let whole = lab.run(&*FAILING).finish();
    assert_eq!(whole.is(1, FAILED).image()["used_breakpoints"], false);
}

#[test]
fn shards_share_the_cases_out() {
    let lab = Lab::any(Flasher::ProbeRs);
    let shard = |number| {
        lab.run(&*PASSING)
            .args(&format!("--shard {number}/2"))
            .finish()
    };
    let entries = [1, 2].into_iter().flat_map(|number| shard(number).entries);
    let mut results: Vec<_> = entries
        .map(|entry| format!("{}={}", entry.name, entry.status))
        .collect();
    results.sort();
    assert_eq!(results.join(", "), PASSED);
}

#[test]
fn cases_are_chosen_after_another_tool_has_flashed() {
    Lab::any(Flasher::Openocd)
        .run(&*FAILING)
        .args("--filter battery.test_empty_cell")
        .finish()
        .is(0, "test_empty_cell=pass");
}

#[test]
fn a_probe_that_probe_rs_cannot_open_refuses_a_filter_and_keeps_a_crash() {
    let lab = Lab::new(1);
    lab.write_map(&lab.board().map_entry(Flasher::Pyocd));
    let filtered = lab
        .run(&*FAILING)
        .args("--filter battery.test_empty_cell")
        .finish();
    filtered.only_fails(
        4,
        "unsupported",
        "needs a probe and a chip that probe-rs knows",
    );
    assert_eq!(lab.board().flash_routine_calls(), 0);
    lab.run(&*CRASHING).finish().is(1, "test_press_calls_callback=pass, test_press_without_callback=crash, test_repeated_presses=not run");
}

#[test]
fn a_chip_that_probe_rs_lacks_is_run_whole_by_one_shard_and_refuses_a_filter_unflashed() {
    let lab = Lab::new(1);
    lab.write_map(&lab.board().map_entry(Flasher::Openocd));
    let run = |options| {
        let run = lab.run(&*PASSING).args("--chip MK64FN1M0xxx12");
        run.args(options).finish()
    };
    run("--filter *.test_keeps_order").only_fails(4, "unsupported", "cannot be filtered");
    assert_eq!(lab.board().flash_routine_calls(), 0);
    run("--shard 1/2").is(0, PASSED);
    run("--shard 2/2").is(0, "");
}

#[test]
fn a_retry_takes_another_board() {
    let lab = Lab::new(2);
    lab.run(&*FAILING)
        .args("--retries 1")
        .finish()
        .is(1, FAILED);
    assert!(
        lab.boards
            .iter()
            .all(|board| board.flash_routine_calls() > 0)
    );
}
