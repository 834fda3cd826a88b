//! The earlier image's output never counts, and the new image's is never lost.

use std::fs;

use crate::lab::Lab;
use crate::lab::images::*;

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
    fs::create_dir_all(lab.path("new/zephyr")).unwrap();
    for file in ["zephyr/zephyr.elf", "zephyr/.config"] {
        fs::copy(old.join(file), lab.path("new").join(file)).unwrap();
    }
    fs::write(lab.path("new/run_id.txt"), "4567ef01").unwrap();
    let outcome = lab.run_flashed_by(lab.path("new"), RESET).finish();
    assert_eq!(outcome.says("4567ef01").code, Some(1));
}

#[test]
fn a_flasher_that_does_nothing_gets_no_pass_from_waiting_output() {
    for options in ["", "--flash-before"] {
        let lab = Lab::after_a_pass();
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
fn a_run_that_ends_before_the_flasher_does_is_heard() {
    let lab = Lab::after_a_pass();
    lab.run_flashed_by(&*PASSING, &format!("{RESET}; sleep 0.5"))
        .finish()
        .is(0, PASSED);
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
