//! Probes and flashers that fail, hang or take their time.

use std::fs;

use hil_tests::Flasher;
use hil_tests::lab::images::*;
use hil_tests::lab::{Lab, eventually, hanging, is_alive};

#[test]
fn a_hung_probe_ends_at_the_flash_deadline_and_frees_the_board() {
    let lab = Lab::new(1);
    lab.board().hang_probe();
    for flasher in [Flasher::ProbeRs, Flasher::Pyocd, Flasher::Openocd] {
        lab.write_map(&lab.board().map_entry(flasher));
        lab.run(&*PASSING)
            .args("--flash-timeout 1s")
            .finish()
            .is_bench_fault("");
        lab.assert_free();
    }
    lab.add_to_map("flash_timeout: 1");
    lab.run(&*PASSING)
        .finish()
        .is_bench_fault("probe-rs was still flashing after 1s");
}

#[test]
fn an_unplugged_probe_is_a_bench_fault_under_every_flasher() {
    let lab = Lab::after_a_pass();
    lab.board().unplug_probe();
    for (flasher, text) in [
        (Flasher::ProbeRs, "is not connected"),
        (Flasher::Pyocd, "pyocd exited with status"),
        (Flasher::Openocd, "openocd exited with status"),
    ] {
        lab.write_map(&lab.board().map_entry(flasher));
        lab.run(&*PASSING)
            .args("--flash-timeout 1h")
            .finish()
            .is_bench_fault(text);
    }
}

#[test]
fn a_probe_that_hangs_while_rtt_is_read_is_not_blamed_on_the_firmware() {
    let lab = Lab::new(1);
    let running = hanging(lab.run(&*HANGING_RTT));
    lab.board().hang_probe();
    // Starting it again for the last case would only wait out the flash timeout.
    let entries = "test_read_at_room_temperature=pass, test_read_without_power=bench, test_subzero_reading=not run";
    running
        .finish()
        .is(3, entries)
        .says("the probe stopped answering");
}

#[test]
fn a_flash_error_stops_at_once_with_the_command_its_status_and_its_last_lines() {
    let lab = Lab::new(1);
    let body = "echo connecting; echo 'Error: the chip is read-protected' >&2; sleep 600 & exit 5";
    let outcome = lab
        .run_flashed_by(&*PASSING, body)
        .args("--flash-timeout 1h")
        .finish();
    outcome.is_bench_fault("flash exited with status 5: Error: the chip is read-protected");
    outcome.says("| connecting").says(&format!(
        "command: {} --build-dir",
        lab.path("flash").display()
    ));
}

#[test]
fn a_flash_command_that_does_not_exist_is_named() {
    let lab = Lab::new(1);
    lab.add_to_map("flash_command: no-such-flasher {hex}");
    lab.run(&*PASSING)
        .finish()
        .is_bench_fault("no-such-flasher was not found");
}

/// A board that holds an image with a run id, and that image's build.
fn lab_with_twisters_image() -> (Lab, std::path::PathBuf) {
    let lab = Lab::new(1);
    let built = build(one_case("has_run_id", "").define("TC_RUNID=0123abcd"));
    let image = lab.copy_with_run_id(&built, "0123abcd");
    lab.run(&image).finish().is(0, "test_it=pass");
    (lab, image)
}

#[test]
fn a_slow_flash_does_not_use_up_the_tests_time() {
    let (lab, image) = lab_with_twisters_image();
    for (keys, end) in [("", "exit"), ("flash_with_test: true", "sleep 600")] {
        lab.add_to_map(keys);
        let run = lab.run_flashed_by(&image, &format!("sleep 2; b-1/power-cycle; {end}"));
        run.args("--timeout 1500ms").finish().is(0, "test_it=pass");
    }
}

#[test]
fn a_flasher_that_stays_for_the_test_ends_with_it() {
    let (lab, image) = lab_with_twisters_image();
    lab.add_to_map("flash_with_test: true");
    lab.run_flashed_by(&image, "echo $$ > pid; b-1/power-cycle; sleep 600")
        .finish()
        .is(0, "test_it=pass");
    eventually("the flasher's end", || !is_alive(&lab.read("pid")));
    lab.run_flashed_by(&image, "exit 9")
        .finish()
        .is_bench_fault("exited with status 9");
}

#[test]
fn an_image_that_cannot_go_on_the_chip_is_the_users_error_and_runs_no_old_image() {
    let lab = Lab::after_a_pass();
    for (name, content) in [("empty.hex", ":00000001FF\n"), ("damaged.hex", ":10zz\n")] {
        fs::write(lab.path(name), content).unwrap();
        lab.run(lab.path(name))
            .finish()
            .only_fails(2, "usage", name);
    }
    lab.run(&*PASSING)
        .args("--chip nrf52832")
        .finish()
        .only_fails(2, "usage", "nRF52832_xxAB");
}

#[test]
fn openocd_flashes_a_file_that_brings_no_arguments_for_it() {
    let lab = Lab::new(1);
    lab.write_map(&lab.board().map_entry(Flasher::Openocd));
    fs::copy(PASSING.join("zephyr/zephyr.hex"), lab.path("a b.hex")).unwrap();
    lab.run(lab.path("a b.hex")).finish().is(0, PASSED);
}

#[test]
fn rtt_is_read_after_pyocd_has_flashed() {
    let lab = Lab::new(1);
    // Unlike a real probe, the virtual one has another name in pyOCD.
    let name = format!("--runner-arg=--tool-opt=--uid={}", lab.board().pyocd_uid());
    lab.run(&*PASSING_RTT)
        .args("--runner pyocd")
        .arg(name)
        .finish()
        .is(0, PASSED);
}

/// Zephyr's `qemu_cortex_m0` builds do not tell which chip they are for either.
#[test]
fn the_virtual_benchs_map_names_the_chip_for_an_image_that_does_not() {
    let lab = Lab::new(1);
    fs::copy(PASSING.join("zephyr/zephyr.hex"), lab.path("lone.hex")).unwrap();
    lab.run(lab.path("lone.hex")).finish().is(0, PASSED);
}
