//! The earlier image's output never counts, and the new image's is never lost.

use std::fs;

use hil_tests::lab::Lab;
use hil_tests::lab::images::*;

const RESET: &str = "b-1/power-cycle";

#[test]
fn output_that_was_waiting_in_the_port_is_not_the_new_result() {
    let lab = Lab::after_a_pass();
    lab.run(&*FAILING).finish().is(1, FAILED);
}

#[test]
fn a_flash_that_times_out_is_no_pass_though_the_old_image_passes_meanwhile() {
    let lab = Lab::after_a_pass();
    let run = lab.run_flashed_by(&*PASSING, &format!("{RESET}; sleep 600"));
    run.args("--flash-timeout 1s")
        .finish()
        .is_bench_fault("still flashing after 1s");
}

#[test]
fn a_flash_that_fails_is_no_pass_though_the_old_image_passes_meanwhile() {
    let lab = Lab::after_a_pass();
    let run = lab.run_flashed_by(&*PASSING, &format!("{RESET}; sleep 0.2; exit 1"));
    run.finish().is_bench_fault("exited with status 1");
}

#[test]
fn a_flasher_that_only_restarts_the_old_image_is_found_out_by_its_suites() {
    let lab = Lab::after_a_pass();
    let outcome = lab.run_flashed_by(&*FAILING, RESET).finish();
    outcome.only_fails(1, "wrong_image", "ring_buffer");
}

#[test]
fn an_old_build_of_the_same_suites_is_found_out_by_its_run_id() {
    let lab = Lab::new(1);
    let old = build(one_case("has_run_id", "").define("TC_RUNID=0123abcd"));
    lab.run(&old).finish().is(0, "test_it=pass");
    let new = lab.copy_with_run_id(&old, "4567ef01");
    let outcome = lab.run_flashed_by(new, RESET).finish();
    assert_eq!(outcome.says("4567ef01").code, Some(1));
}

#[test]
fn a_flasher_that_does_nothing_gets_no_pass_from_waiting_output() {
    for options in ["", "--flash-before"] {
        let lab = Lab::after_a_pass();
        lab.hide_probe();
        let run = lab
            .run_flashed_by(&*PASSING, "true")
            .args("--boot-timeout 500ms");
        run.args(options)
            .finish()
            .only_fails(1, "timeout", "silent after a good flash");
    }
}

#[test]
fn a_tail_that_arrives_while_the_flasher_runs_never_passes() {
    let lab = Lab::new(1);
    let run = lab.run_flashed_by(
        &*PASSING,
        "echo > flashing; until [ -e go ]; do sleep 0.02; done",
    );
    let running = run.args("--boot-timeout 1s").spawn();
    lab.wait_for_line_in("flashing");
    lab.board().write_stale_uart_bytes(
        b"TESTSUITE ring_buffer succeeded\r\nPROJECT EXECUTION SUCCESSFUL\r\n",
    );
    fs::write(lab.path("go"), "").unwrap();
    running
        .finish()
        .only_fails(1, "incomplete", "may be an earlier image's");
}

#[test]
fn a_run_that_ends_long_before_the_flasher_does_is_repeated_by_the_probe() {
    let lab = Lab::after_a_pass();
    lab.run_flashed_by(&*PASSING, &format!("{RESET}; sleep 2"))
        .finish()
        .is(0, PASSED);
}

#[test]
fn the_old_images_run_is_no_pass_for_a_new_image_with_the_same_cases() {
    let old = build(one_case("old_passes", ""));
    let new = build(one_case("new_fails", "zassert_true(0);"));
    let lab = Lab::new(1);
    lab.run(&old).finish().is(0, "test_it=pass");
    // Only the old image runs while this flasher is at work.
    let (uid, hex) = (lab.board().pyocd_uid(), new.join("zephyr/zephyr.hex"));
    let write = format!(
        "pyocd flash -W -t nrf51822 -u {uid} --no-reset -O resume_on_disconnect=false {}",
        hex.display()
    );
    lab.run_flashed_by(&new, &format!("{RESET}; {write}"))
        .finish()
        .is(1, "test_it=assertion");
}

#[test]
fn a_board_that_does_not_hold_the_image_is_not_reset_into_a_pass() {
    let lab = Lab::new(1);
    let old = build(one_case("old_passes", ""));
    lab.run(old).finish().is(0, "test_it=pass");
    let new = build(one_case("new_fails", "zassert_true(0);"));
    lab.run_flashed_by(new, &format!("{RESET}; sleep 3"))
        .args("--boot-timeout 1s")
        .finish()
        .only_fails(1, "incomplete", "does not read back from the chip");
}

#[test]
fn an_image_in_ram_is_started_in_place_of_the_one_in_flash() {
    let lab = Lab::after_a_pass();
    // A stack pointer, an entry point and an endless loop, at 0x20000000.
    let hex = ":020000042000DA\n:0A0000000010002009000020FEE7B8\n:00000001FF\n";
    fs::write(lab.path("in-ram.hex"), hex).unwrap();
    let run = lab.run(lab.path("in-ram.hex")).args("--boot-timeout 1s");
    run.finish()
        .only_fails(1, "timeout", "silent after a good flash");
}

#[test]
fn of_a_flashers_several_resets_the_last_counts() {
    let lab = Lab::after_a_pass();
    let uid = lab.board().pyocd_uid();
    let flash = lab.script(
        "flash",
        &format!("{RESET}; pyocd flash -W -t nrf51822 -u {uid} \"$1\""),
    );
    let run = lab.run(&*FAILING).arg("--flash-command");
    run.arg(format!("{} {{hex}}", flash.display()))
        .finish()
        .is(1, FAILED);
}

#[test]
fn a_console_command_that_is_slow_to_start_brings_no_old_output() {
    let lab = Lab::after_a_pass();
    let console = lab.script("console", "sleep 0.3; exec cat b-1/uart");
    lab.add_to_map(&format!("serial_pty: {}", console.display()));
    lab.run(&*FAILING).finish().is(1, FAILED);
}

#[test]
fn the_port_of_another_board_that_is_printing_is_a_bench_fault() {
    let lab = Lab::new(1);
    let console = lab.script("console", "exec yes PROJECT EXECUTION SUCCESSFUL");
    lab.add_to_map(&format!("serial_pty: {}", console.display()));
    lab.run(&*PASSING)
        .finish()
        .is_bench_fault("goes on printing while the board is held in reset");
}
