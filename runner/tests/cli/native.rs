//! Running native programs.

use test_support::firmware::Firmware;
use test_support::runner::script;

use crate::{ALL_PASS, recorded, run};

#[test]
fn programs_of_32_and_64_bits_and_unit_tests_run() {
    for board in ["native_sim", "native_sim/native/64", "unit_testing"] {
        let outcome = run(recorded("all-pass").board(board).build()).finish();
        outcome.is(0, ALL_PASS);
        assert!(
            outcome.entries[0].class.starts_with(board)
                && outcome.entries[0].class.ends_with(".all-pass.crc")
        );
    }
}

#[test]
fn a_file_in_a_build_directory_stands_for_that_build() {
    let outcome = run(recorded("all-pass").build().join("zephyr/zephyr.exe")).finish();
    assert_eq!(
        outcome.is(0, ALL_PASS).entries[0].class,
        "native_sim/native.all-pass.crc"
    );
}

#[test]
fn the_examples_do_what_their_names_say() {
    for name in ["ring_buffer", "frame_parser", "moving_average"] {
        let outcome = run(Firmware::example(name).build()).finish();
        assert!(
            outcome.code == Some(0) && outcome.entries.len() >= 4,
            "{}",
            outcome.said
        );
    }
    for (name, status) in [
        ("failing", "assertion"),
        ("crashing", "crash"),
        ("hanging", "timeout"),
    ] {
        let outcome = run(Firmware::example(name).build())
            .args("--case-timeout 1s")
            .finish();
        assert_eq!(
            outcome
                .entries
                .iter()
                .map(|entry| entry.status.as_str())
                .collect::<Vec<_>>(),
            ["pass", status, "pass"]
        );
    }
}

#[test]
fn the_cases_after_a_crash_still_run() {
    for (name, status, reason) in [
        (
            "bad-pointer",
            "crash",
            "the program was killed by SIGSEGV during this case",
        ),
        ("kernel-panic", "crash", "Kernel panic"),
        ("kernel-assert", "crash", "src/main.c:6: queue depth 9"),
        (
            "exit-zero",
            "exit",
            "the program exited with status 0 during this case",
        ),
        ("reboot-loop", "reset", "--expect-reboot"),
    ] {
        run(recorded(name).build())
            .finish()
            .is(
                1,
                &format!("test_a_start=pass, test_b_ramp={status}, test_c_stop=pass"),
            )
            .says(reason);
    }
    run(recorded("after-fail").build())
        .finish()
        .is(1, "test_a=pass, test_b=assertion, test_c=pass");
}

#[test]
fn a_hang_hides_the_rest_only_without_a_case_timeout() {
    let hang = recorded("hang").build();
    run(&hang)
        .args("--timeout 1s")
        .finish()
        .is(
            1,
            "test_a_start=pass, test_b_ramp=timeout, test_c_stop=not run",
        )
        .says("waiting for the encoder");
    run(&hang).args("--case-timeout 1").finish().is(
        1,
        "test_a_start=pass, test_b_ramp=timeout, test_c_stop=pass",
    );
}

#[test]
fn a_crash_in_a_setup_costs_only_its_suite() {
    let code = "static void *boom(void) { k_panic(); return NULL; }
        ZTEST_SUITE(a, NULL, boom, NULL, NULL, NULL); ZTEST(a, test_1) {} ZTEST(a, test_2) {}
        ZTEST_SUITE(b, NULL, NULL, NULL, NULL, NULL); ZTEST(b, test_3) {}";
    run(Firmware::from_code("setup", code).build()).finish().is(
        1,
        "test_1=not run, test_2=not run, (suite)=crash, test_3=pass",
    );
}

#[test]
fn a_crash_in_a_quiet_image_is_traced_to_its_case() {
    let quiet = recorded("bad-pointer")
        .define("CONFIG_ZTEST_VERBOSE_OUTPUT=n")
        .build();
    run(quiet).finish().is(
        1,
        "test_a_start=pass, test_b_ramp=crash, test_c_stop=pass, (suite)=crash",
    );
}

#[test]
fn a_unit_tests_buffered_output_survives_its_crash() {
    run(recorded("bad-pointer").board("unit_testing").build())
        .finish()
        .is(
            1,
            "test_a_start=pass, test_b_ramp=crash, test_c_stop=not run",
        );
}

#[test]
fn a_console_on_a_pty_uart_is_read_whole() {
    let on_uart = recorded("all-pass").define("CONFIG_SERIAL=y");
    for image in [
        on_uart.build(),
        on_uart.define("CONFIG_UART_NATIVE_POSIX=y").build(),
    ] {
        // The program exits within a millisecond of its last line, so a lost tail would show.
        for _ in 0..20 {
            run(&image).finish().is(0, ALL_PASS);
        }
    }
}

#[test]
fn a_passing_test_may_log_tens_of_megabytes() {
    let code = r#"ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_chatty) { for (int i = 0; i < 300000; i++) printk("sample %8d of a long and rather chatty measurement, well within its limits\n", i); }"#;
    let outcome = run(Firmware::from_code("chatty", code).build())
        .args("--out out")
        .finish();
    outcome.is(0, "test_chatty=pass");
    assert!(outcome.read("test.xml").len() < 10_000);
    assert_eq!(
        outcome
            .read("out/consoles/1-native_sim-native-chatty.log")
            .matches("sample ")
            .count(),
        300_000
    );
}

#[test]
fn endless_output_still_times_out() {
    let dir = tempfile::tempdir().unwrap();
    let flood = script(
        dir.path(),
        "flood",
        "echo Running TESTSUITE s; echo START - test_a; exec yes more",
    );
    run(flood)
        .args("--timeout 300ms")
        .finish()
        .is(1, "test_a=timeout");
}

#[test]
fn a_sanitizers_finding_after_a_good_verdict_fails_the_run() {
    let code = "#include <stdlib.h>\nZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_leaks) { for (int i = 0; i < 9; i++) { void *volatile lost = malloc(24); (void)lost; } }";
    let leaking = Firmware::from_code("leak", code)
        .board("native_sim/native/64")
        .define("CONFIG_ASAN=y")
        .build();
    run(leaking)
        .finish()
        .is(1, "test_leaks=pass, (run)=crash")
        .says("after the verdict: LeakSanitizer: detected memory leaks, in s_test_leaks()");
}

#[test]
fn arguments_after_two_dashes_reach_the_program() {
    let image = recorded("all-pass").build();
    let outcome = run(&image).args("-- -stop_at=0.01").finish();
    assert_eq!(
        (outcome.code, outcome.entries[1].status.as_str()),
        (Some(1), "exit")
    );
    outcome
        .says("Stopped at")
        .says("--filter crc.test_known_vector -- -stop_at=0.01");
    run(&image)
        .args("-- -bogus")
        .finish()
        .says("Incorrect option '-bogus'");
}

#[test]
fn an_image_without_cases_is_no_pass() {
    run(recorded("no-tests").build())
        .finish()
        .is(4, "(run)=no_tests");
}

#[test]
fn a_build_without_ztest_is_one_case() {
    let plain = |result| {
        let code = format!(
            "#include <zephyr/tc_util.h>\nint main(void) {{ TC_END_REPORT({result}); return 0; }}"
        );
        Firmware::from_file("blinky", "main.c", &code)
            .define("CONFIG_ZTEST=n")
            .build()
    };
    run(plain("TC_PASS")).finish().is(0, "blinky=pass");
    run(plain("TC_FAIL")).finish().is(1, "blinky=assertion");
}

#[test]
fn images_run_side_by_side_up_to_jobs() {
    let dir = tempfile::tempdir().unwrap();
    let exe = recorded("all-pass").build().join("zephyr/zephyr.exe");
    let meeting = |me, other| {
        script(
            dir.path(),
            me,
            &format!(
                "touch {me}.here; until [ -e {other}.here ]; do sleep 0.01; done; exec {}",
                exe.display()
            ),
        )
    };
    let (a, b) = (meeting("a", "b"), meeting("b", "a"));
    run(&a)
        .arg(&b)
        .args("--jobs 2")
        .finish()
        .is(0, &format!("{ALL_PASS}, {ALL_PASS}"));
    run(&a)
        .arg(&b)
        .args("--jobs 1 --timeout 1s")
        .finish()
        .is(1, &format!("(run)=timeout, {ALL_PASS}"));
}

#[test]
fn fail_fast_stops_at_the_first_failure() {
    let code = "ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL); ZTEST(s, test_a) { zassert_true(0); } ZTEST(s, test_b) { for (volatile int i = 1; i;) {} }";
    let outcome = run(Firmware::from_code("aborts", code).build())
        .arg(recorded("all-skipped").build())
        .args("--fail-fast --jobs 1")
        .finish();
    outcome.is(
        1,
        "test_a=assertion, test_b=not run, test_rx=not run, test_tx=not run",
    );
}

#[test]
fn the_firmwares_failure_outranks_an_image_that_cannot_run() {
    let (shell, failing) = (
        recorded("all-skipped")
            .define("CONFIG_ZTEST_SHELL=y")
            .build(),
        recorded("unexpected-pass").build(),
    );
    run(&shell)
        .finish()
        .is(4, "test_rx=not run, test_tx=not run, (run)=unsupported")
        .says("CONFIG_ZTEST_SHELL=n");
    assert_eq!(run(&shell).arg(failing).finish().code, Some(1));
}

#[test]
fn simulated_flash_is_a_new_file_for_each_start() {
    let code = r#"#include <stdio.h>
        ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL); ZTEST(s, test_a) { printk("%s\n", "flash.bin"); }"#;
    // The stand-in has no flash, so its refusal shows what was passed.
    let outcome = run(Firmware::from_code("flash", code)
        .define("CONFIG_FLASH_SIMULATOR=y")
        .build())
    .finish();
    let path = outcome
        .says("Incorrect option '-flash=/")
        .said
        .split("-flash=")
        .nth(1)
        .unwrap()
        .split('\'')
        .next()
        .unwrap();
    assert!(path.ends_with("/flash.bin") && !std::path::Path::new(path).parent().unwrap().exists());
}

#[test]
fn a_renamed_image_is_found_and_an_old_one_of_the_usual_name_is_not() {
    for (board, extension) in [("native_sim", "exe"), ("qemu_cortex_m0", "elf")] {
        let renamed = recorded("all-pass")
            .board(board)
            .define("CONFIG_KERNEL_BIN_NAME=\"pump\"");
        let dir = tempfile::tempdir().unwrap();
        let build = dir.path().join("build");
        crate::copy(&renamed.build(), &build);
        let old = format!("zephyr/zephyr.{extension}");
        crate::copy(
            &recorded("same-names").board(board).build().join(&old),
            &build.join(&old),
        );
        for path in [
            build.clone(),
            build.join(format!("zephyr/pump.{extension}")),
        ] {
            let outcome = run(path).finish();
            assert!(
                outcome.is(0, ALL_PASS).entries[0]
                    .class
                    .ends_with(".build.crc")
            );
        }
    }
}

#[test]
fn undefined_behaviour_fails_its_case_with_a_stack_trace() {
    let code = "ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL); static volatile int big = 2147483647;
        ZTEST(s, test_a) {} ZTEST(s, test_b) { big = big + 1; } ZTEST(s, test_c) {}";
    let firmware = Firmware::from_code("overflow", code).define("CONFIG_UBSAN=y");
    let on_a_pty = firmware
        .clone()
        .define("CONFIG_SERIAL=y")
        .define("CONFIG_UART_NATIVE_POSIX=y");
    for firmware in [firmware, on_a_pty] {
        let outcome = run(firmware.build())
            .env("UBSAN_OPTIONS", "log_path=elsewhere")
            .args("--verbose")
            .finish();
        outcome.says("signed integer overflow").says("#0 0x");
        let failed: Vec<_> = outcome
            .entries
            .iter()
            .filter(|entry| entry.has_failed())
            .map(|entry| &entry.name)
            .collect();
        assert_eq!(failed, ["test_b"], "{}", outcome.said);
    }
}
