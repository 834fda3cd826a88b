//! Flashers that start the image themselves, on a board that no probe can reset.

use test_support::runner::Outcome;

use crate::build::{Build, write};
use crate::lab::{ALL_PASS, Lab};

const FAILING_BOOT: &str =
    r#"sed 's/ PASS - test_empty/ FAIL - test_empty/' "$LAB/console.log" > "$LAB/wire""#;

fn flashed_by(lab: &Lab, body: &str, options: &[&str]) -> Outcome {
    lab.tool("my-flasher", body);
    let run = lab.runner(&lab.build(Build::of("jlink")), options);
    run.arg("--flash-command=my-flasher").finish()
}

#[test]
fn the_old_images_run_is_no_pass_for_a_new_image_that_is_dead() {
    for options in [&[][..], &["--flash-before"]] {
        let options = [options, &["--boot-timeout=1s"]].concat();
        let outcome = flashed_by(&Lab::new(), "boot; sleep 3", &options);
        assert_eq!(outcome.says("may be an earlier image's").code, Some(1));
    }
}

#[test]
fn a_new_image_that_is_slow_to_boot_is_the_one_judged() {
    let lab = Lab::new();
    let late = lab.tool("late", &format!("sleep 1.5; {FAILING_BOOT}"));
    let body = format!(
        "boot; sleep 3; setsid -f {} >/dev/null 2>&1; sleep 0.2",
        late.display()
    );
    let outcome = flashed_by(&lab, &body, &[]);
    assert_eq!(outcome.says("test_empty").code, Some(1));
    assert!(!outcome.said.contains("earlier image"), "{}", outcome.said);
}

#[test]
fn a_crash_is_not_erased_by_the_boot_that_follows_it() {
    let lab = Lab::new();
    let crash = "*** Booting Zephyr OS ***\nE: >>> ZEPHYR FATAL ERROR 4: Kernel panic on CPU 0\n";
    write(lab.path("crash.log"), crash);
    let body = r#"cat "$LAB/crash.log" "$LAB/console.log" > "$LAB/wire""#;
    let outcome = flashed_by(&lab, body, &[]);
    assert_eq!(outcome.says("Kernel panic").code, Some(1));
}

#[test]
fn a_flasher_that_stays_is_waited_for_if_the_image_has_no_run_id() {
    let lab = Lab::new();
    lab.map("id: lab-1, flash_with_test: true");
    flashed_by(&lab, "boot", &[]).is(0, ALL_PASS);
    let outcome = flashed_by(&lab, "boot; sleep 600", &["--flash-timeout=2s"]);
    assert_eq!(outcome.says("only its run id tells").code, Some(3));
}

#[test]
fn after_west_the_runners_own_tool_resets_the_board() {
    let lab = Lab::new();
    // Only the old image runs while west is at work.
    lab.tool("west", "[ $2 = -h ] || { boot; sleep 1; }");
    lab.tool("pyocd", FAILING_BOOT);
    let outcome = lab
        .runner(&lab.build(Build::of("pyocd")), &["--runner=west"])
        .finish();
    assert_eq!(outcome.says("test_empty").code, Some(1));
    let calls = lab.calls();
    let last_call = calls.lines().last().unwrap();
    assert!(last_call.starts_with("pyocd reset "), "{calls}");
}

#[test]
fn the_console_is_kept_from_the_bootloaders_banner_on() {
    let lab = Lab::new();
    // As MCUboot prints it with Zephyr 4.2.99.
    let mcuboot = "*** Booting MCUboot  ***\r\n*** Using Zephyr OS build 4.2.99 ***\r\n\
        I: Starting bootloader\r\nI: Jumping to the first image slot\r\n";
    write(lab.path("mcuboot.log"), mcuboot);
    let body = r#"cat "$LAB/mcuboot.log" > "$LAB/wire"; boot"#;
    flashed_by(&lab, body, &["--verbose"])
        .is(0, ALL_PASS)
        .says("*** Booting MCUboot");
}
