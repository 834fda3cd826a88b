//! What needs no injected fault, and so holds on a physical board too.

use std::fs;

use hil_tests::Flasher;
use hil_tests::lab::images::*;
use hil_tests::lab::{Lab, Outcome};

const CRASHED: &str =
    "test_press_calls_callback=pass, test_press_without_callback=crash, test_repeated_presses=pass";

fn was_skipped(outcome: &Outcome) -> bool {
    outcome.image()["bench"]["flash_skipped"].as_bool().unwrap()
}

#[test]
fn the_examples_do_what_their_names_say() {
    let lab = Lab::any(Flasher::ProbeRs);
    lab.run(&*PASSING)
        .arg(example("frame_parser"))
        .arg(example("moving_average"))
        .finish()
        .says("PASSED")
        .says("16 passed");
    lab.run(&*FAILING)
        .finish()
        .is(1, FAILED)
        .says("4320 mV reads as 110%");
    lab.run(&*HANGING).args("--timeout 3s").finish().is(
        1,
        "test_read_at_room_temperature=pass, test_read_without_power=timeout, test_subzero_reading=not run",
    );
}

#[test]
fn a_crash_that_halts_the_board_is_reported_without_waiting_for_the_timeout() {
    let lab = Lab::any(Flasher::ProbeRs);
    lab.run(&*CRASHING)
        .args("--timeout 1h")
        .finish()
        .is(1, CRASHED);
}

fn flashes_each_image_and_hears_all_of_it(flasher: Flasher, name: &str) {
    let lab = Lab::any(flasher);
    let passed = lab.run(&*PASSING).finish();
    assert!(passed.is(0, PASSED).console().starts_with("*** Booting"));
    assert_eq!(passed.image()["bench"]["flasher"], name);
    lab.run(&*FAILING).finish().is(1, FAILED);
}

#[test]
fn probe_rs_flashes_and_the_first_line_is_heard() {
    flashes_each_image_and_hears_all_of_it(Flasher::ProbeRs, "probe-rs");
}

#[test]
fn openocd_flashes_and_the_first_line_is_heard() {
    flashes_each_image_and_hears_all_of_it(Flasher::Openocd, "openocd");
}

#[test]
fn pyocd_flashes_and_the_first_line_is_heard() {
    flashes_each_image_and_hears_all_of_it(Flasher::Pyocd, "pyocd");
}

#[test]
fn rtt_is_the_console_of_an_image_that_has_no_other() {
    let lab = Lab::any(Flasher::ProbeRs);
    for _ in 0..2 {
        let passed = lab.run(&*PASSING_RTT).finish();
        assert_eq!(
            passed
                .is(0, PASSED)
                .console()
                .matches("*** Booting")
                .count(),
            1
        );
    }
    lab.run(with_rtt("crashing")).finish().is(1, CRASHED);
}

#[test]
fn rtt_is_read_after_openocd_has_flashed() {
    Lab::any(Flasher::Openocd)
        .run(&*PASSING_RTT)
        .finish()
        .is(0, PASSED);
}

#[test]
fn asking_for_rtt_from_an_image_without_it_is_refused() {
    let lab = Lab::any(Flasher::ProbeRs);
    lab.run(&*PASSING)
        .args("--rtt")
        .finish()
        .only_fails(2, "usage", "_SEGGER_RTT");
}

#[test]
fn a_lone_elf_hex_or_bin_file_is_flashed() {
    let lab = Lab::any(Flasher::ProbeRs);
    let run = |build: &std::path::Path, name: &str| {
        fs::copy(build.join("zephyr").join(name), lab.path(name)).unwrap();
        lab.run(lab.path(name)).args("--chip nRF51822_xxAA")
    };
    run(&PASSING, "zephyr.elf").finish().is(0, PASSED);
    run(&FAILING, "zephyr.hex").finish().is(1, FAILED);
    run(&PASSING, "zephyr.bin")
        .finish()
        .only_fails(2, "usage", "--flash-address");
    run(&PASSING, "zephyr.bin")
        .args("--flash-address 0")
        .finish()
        .is(0, PASSED);
}

#[test]
fn an_image_that_is_on_the_board_is_flashed_again_only_when_asked() {
    let lab = Lab::any(Flasher::ProbeRs);
    lab.run(&*FAILING).finish().is(1, FAILED);
    let writes = || lab.boards.first().map(|board| board.flash_routine_calls());
    assert!(!was_skipped(lab.run(&*PASSING).finish().is(0, PASSED)));
    let before = writes();
    assert!(was_skipped(lab.run(&*PASSING).finish().is(0, PASSED)));
    assert_eq!(writes(), before);
    assert!(!was_skipped(
        lab.run(&*PASSING)
            .args("--always-flash")
            .finish()
            .is(0, PASSED)
    ));
    assert!(before.is_none() || writes() > before);
}

#[test]
fn an_image_that_differs_in_one_late_byte_is_flashed() {
    let lab = Lab::any(Flasher::ProbeRs);
    let mut bytes = fs::read(PASSING.join("zephyr/zephyr.bin")).unwrap();
    bytes.resize(20_001, 0xFF);
    for last in [1, 2] {
        bytes[20_000] = last;
        fs::write(lab.path("padded.bin"), &bytes).unwrap();
        let run = lab
            .run(lab.path("padded.bin"))
            .args("--chip nRF51822_xxAA --flash-address 0");
        assert!(!was_skipped(run.finish().is(0, PASSED)));
    }
}

/// The image passes on a chip whose last page is erased, and writes to that page.
fn erases_only_when_asked(flasher: Flasher) {
    let image = build(one_case(
        "leaves_a_mark",
        "volatile uint32_t *mark = (void *)0x3fc00, *nvmc_config = (void *)0x4001e504;
         zassert_equal(*mark, 0xffffffff); *nvmc_config = 1; *mark = 0; *nvmc_config = 0;",
    ));
    let lab = Lab::any(flasher);
    let run = |options| lab.run(&image).args(options).finish();
    run("--erase").is(0, "test_it=pass");
    run("--always-flash").is(1, "test_it=assertion");
    run("--erase").is(0, "test_it=pass");
}

#[test]
fn probe_rs_erases_the_chip_only_when_asked() {
    erases_only_when_asked(Flasher::ProbeRs);
}

#[test]
fn openocd_erases_the_chip_only_when_asked() {
    erases_only_when_asked(Flasher::Openocd);
}

#[test]
fn pyocd_erases_the_chip_only_when_asked() {
    erases_only_when_asked(Flasher::Pyocd);
}

#[test]
fn a_board_that_restarts_for_ever_fails_as_a_reset() {
    let body = "extern void sys_reboot(int); sys_reboot(0);";
    let image = build(one_case("restarts", body).define("CONFIG_REBOOT=y"));
    let lab = Lab::any(Flasher::ProbeRs);
    lab.run(image)
        .args("--timeout 1h")
        .finish()
        .is(1, "test_it=reset");
    lab.run(&*PASSING).finish().is(0, PASSED);
}
