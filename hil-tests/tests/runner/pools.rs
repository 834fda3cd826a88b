//! Choosing among boards, and getting past one that is broken.

use hil_tests::lab::firmware::Firmware;
use hil_tests::lab::images::*;
use hil_tests::lab::{Lab, entry_with};

#[test]
fn boards_run_tests_at_the_same_time_and_each_result_names_its_board() {
    let lab = Lab::new(2);
    lab.script(
        "meet",
        "echo >> here; until [ $(wc -l < here) -ge 2 ]; do sleep 0.02; done",
    );
    lab.add_to_map("pre_script: meet");
    let outcome = lab.run(&*PASSING).arg(&*FAILING).finish();
    outcome
        .is(1, &format!("{FAILED}, {PASSED}"))
        .says("failing on b-");
    assert!(!outcome.said.contains("did not end"), "{}", outcome.said);
    assert_ne!(
        outcome.images()[0]["board_id"],
        outcome.images()[1]["board_id"]
    );
}

#[test]
fn the_board_that_holds_the_image_is_preferred() {
    let lab = Lab::new(3);
    lab.run(&*PASSING)
        .args("--probe b-2")
        .finish()
        .ran_on("b-2");
    lab.run(&*FAILING)
        .args("--probe b-3")
        .finish()
        .ran_on("b-3");
    lab.run(&*PASSING).finish().is(0, PASSED).ran_on("b-2");
    lab.run(&*FAILING).finish().is(1, FAILED).ran_on("b-3");
}

#[test]
fn a_broken_board_is_left_for_another_and_avoided_by_later_processes() {
    let lab = Lab::new(2);
    lab.board().unplug_probe();
    let retried = lab.run(&*PASSING).finish();
    retried
        .is(0, PASSED)
        .ran_on("b-2")
        .says("board `b-1` failed");
    assert_eq!(retried.image()["bench"]["faults"][0]["board_id"], "b-1");

    let later = lab.run(&*FAILING).finish();
    assert!(!later.is(1, FAILED).ran_on("b-2").said.contains("b-1"));
    lab.bench("list")
        .finish()
        .says("1 (100%)")
        .says("avoided after a fault: probe");

    lab.board().replug_probe().unwrap();
    lab.bench("enable b-1").finish().is(0, "");
    lab.run(&*PASSING).finish().is(0, PASSED).ran_on("b-1");
}

#[test]
fn a_failing_test_is_not_tried_on_another_board() {
    let lab = Lab::new(2);
    lab.add_to_map("recovery_script: b-1/power-cycle");
    lab.run(&*FAILING).finish().is(1, FAILED).ran_on("b-1");
    assert_eq!(
        (
            lab.boards[1].flash_routine_calls(),
            lab.board().power_cycles()
        ),
        (0, 0)
    );
}

#[test]
fn a_bench_fault_after_a_failed_case_does_not_hide_it() {
    let lab = Lab::new(2);
    let code = "ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_a) { zassert_true(false); } ZTEST(s, test_b) { k_msleep(600000); }";
    let image = build(Firmware::from_code("fails_then_waits", code));
    lab.script("console", "exec cat $ZTEST_BOARD_ID/uart");
    lab.add_to_map(&format!("serial_pty: {}", lab.path("console").display()));
    let running = lab.run(image).args("--verbose").spawn();
    running.wait_until_it_says("START - test_b");
    lab.board().unplug_uart();
    running
        .finish()
        .is(1, "test_a=assertion, test_b=bench")
        .ran_on("b-1");
}

#[test]
fn the_recovery_script_gives_the_only_board_a_second_turn() {
    let lab = Lab::new(1);
    lab.add_to_map("recovery_script: b-1/power-cycle");
    lab.board().hang_probe();
    lab.run(&*PASSING)
        .args("--flash-timeout 8s")
        .finish()
        .is(0, PASSED)
        .says("is tried again");
    assert_eq!(lab.board().power_cycles(), 1);
}

#[test]
fn a_bench_that_recovery_does_not_heal_fails_in_the_end() {
    let lab = Lab::new(1);
    lab.add_to_map("recovery_script: b-1/power-cycle");
    lab.board().unplug_probe();
    lab.run(&*PASSING)
        .finish()
        .is_bench_fault("is not connected");
    assert_eq!(lab.board().power_cycles(), 2);
}

#[test]
fn when_no_board_could_ever_match_the_run_fails_at_once_and_lists_the_bench() {
    let lab = Lab::new(1);
    let _busy = lab.hold("b-1");
    lab.add_to_map("fixtures: [gpio_loopback]");
    let outcome = lab
        .run(&*PASSING)
        .args("--fixture i2c --lock-timeout 1h")
        .finish();
    outcome
        .is_bench_fault("no connected board for bbc_microbit")
        .says("fixtures: gpio_loopback");
    lab.write_map(&entry_with(lab.board(), "").replace("bbc_microbit", "bbc_mircobit"));
    lab.run(&*PASSING)
        .args("--lock-timeout 1h")
        .finish()
        .is_bench_fault("it has `b-1`: bbc_mircobit");
}

#[test]
fn a_fixture_chooses_the_board() {
    let lab = Lab::new(2);
    let with_fixture = entry_with(&lab.boards[1], "fixtures: ['i2c:0x48']");
    lab.write_map(&(entry_with(lab.board(), "") + &with_fixture));
    lab.run(&*PASSING)
        .args("--fixture i2c")
        .finish()
        .is(0, PASSED)
        .ran_on("b-2");
}

#[test]
fn time_that_bazel_gave_and_a_queue_took_is_no_timeout_of_the_firmwares() {
    let (lab, image) = (Lab::new(1), &*HANGING);
    let holder = lab.hold("b-1");
    let waiting = lab
        .run(image)
        .args("--timeout 1h")
        .env("TEST_TIMEOUT", "12")
        .spawn();
    waiting.wait_until_it_says("waiting");
    std::thread::sleep(std::time::Duration::from_secs(2));
    holder.finish();
    let outcome = waiting.finish();
    assert_eq!(outcome.says("the wait for a board took").code, Some(3));
    assert!(!lab.bench("list").finish().said.contains("avoided"));
}
