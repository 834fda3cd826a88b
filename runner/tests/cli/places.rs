//! Where a test crashed or hangs.

use test_support::firmware::Firmware;
use test_support::five_cases::{assert_all_five_are_right, five_cases};

use crate::{recorded, run, runner};

const SIMULATORS: [&str; 3] = ["native_sim", "native_sim/native/64", "qemu_cortex_m0"];

#[test]
fn a_crash_and_a_hang_each_get_their_line_and_hide_no_other_case() {
    for board in SIMULATORS {
        assert_all_five_are_right(
            &run(five_cases().board(board).build())
                .args("--case-timeout 1s")
                .finish(),
        );
    }
}

#[test]
fn a_call_through_a_bad_pointer_is_traced_to_its_caller() {
    for board in SIMULATORS {
        let outcome = run(recorded("bad-callback").board(board).build()).finish();
        let message = &outcome.entries[1].message;
        assert!(
            message.contains(", in a call from step_motor() at ") && message.ends_with("main.c:4"),
            "{message}"
        );
    }
}

#[test]
fn a_hang_inside_the_kernel_is_traced_to_the_tests_own_line() {
    for board in SIMULATORS {
        let outcome = run(Firmware::example("hanging").board(board).build())
            .args("--case-timeout 1s")
            .finish();
        assert!(
            outcome.entries[1]
                .message
                .contains("examples/hanging/src/main.c:"),
            "{}",
            outcome.said
        );
    }
}

#[test]
fn a_core_that_idles_is_said_to_be_waiting() {
    let code = "ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        __attribute__((noinline)) void arch_cpu_idle(void) { __asm__ volatile(\"wfi\"); }
        ZTEST(s, test_a) { for (;;) arch_cpu_idle(); }";
    run(Firmware::from_code("idle", code)
        .board("qemu_cortex_m0")
        .build())
    .args("--case-timeout 500ms")
    .finish()
    .is(1, "test_a=timeout")
    .says("; every thread is waiting");
}

#[test]
fn a_dump_of_wrecked_registers_is_still_a_crash() {
    let replay = runner("replay");
    let console = "Running TESTSUITE pump\nSTART - test_1\nE: RIP: 0xffffffffffffffff\n\
        E: >>> ZEPHYR FATAL ERROR 0: CPU exception on CPU 0\n";
    std::fs::write(replay.dir.path().join("log"), console).unwrap();
    let outcome = replay
        .args("log --xml test.xml --elf")
        .arg(five_cases().build())
        .finish();
    assert_eq!(outcome.entries[0].status, "crash", "{}", outcome.said);
}

#[test]
fn a_saved_consoles_dump_is_decoded_by_its_elf_file() {
    let image = five_cases().board("qemu_cortex_m0").build();
    let live = run(&image).args("--out out --fail-fast").finish();
    let log = std::fs::read_dir(live.dir.path().join("out/consoles"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    runner("replay")
        .arg(log)
        .arg("--elf")
        .arg(image)
        .finish()
        .says("CPU exception (HARD FAULT), in set_speed() at ");
}
