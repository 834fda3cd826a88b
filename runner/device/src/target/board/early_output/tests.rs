use super::*;

const OPENING: &str = "*** Booting Zephyr OS ***\nRunning TESTSUITE s\nSTART - test_a\n";
const ENDING: &str = " PASS - test_a in 0.1 seconds\nRunID: 12ab\nPROJECT EXECUTION SUCCESSFUL\n";
const CRASH: &str = "E: ***** HARD FAULT *****\n";

fn ztest(run_id: Option<&str>) -> EarlyOutput {
    EarlyOutput::new(&Expectations {
        is_ztest: true,
        run_id: run_id.map(str::to_owned),
        ..Expectations::default()
    })
}

/// What the judge gets of output long before the flasher's exit, just before it, and after it.
fn judged(mut early: EarlyOutput, [long_before, just_before, after]: [&str; 3]) -> String {
    let began = Instant::now();
    let exit = began + LAST_MOMENTS * 4;
    early.push(long_before.as_bytes(), began);
    early.push(just_before.as_bytes(), exit - LAST_MOMENTS / 2);
    early.flasher_ended(exit);
    early.push(after.as_bytes(), exit);
    String::from_utf8(early.take()).unwrap()
}

#[test]
fn a_run_from_before_the_write_counts_only_with_the_images_run_id() {
    let run = [OPENING, ENDING].concat();
    for after in ["", "ESP-ROM:esp32c3\n", ENDING] {
        assert_eq!(judged(ztest(None), [&run, "", after]), "");
    }
    assert_eq!(judged(ztest(None), [OPENING, ENDING, ""]), "");
    assert_eq!(judged(ztest(Some("34cd")), [&run, "", ""]), "");
    assert_eq!(judged(ztest(Some("12ab")), [&run, "", ""]), run);
}

#[test]
fn the_boot_at_the_flashers_end_replaces_an_earlier_one() {
    let old = [OPENING, CRASH].concat();
    assert_eq!(judged(ztest(None), [&old, OPENING, ""]), OPENING);
    assert_eq!(judged(ztest(None), [&old, "", OPENING]), OPENING);
    assert_eq!(judged(ztest(None), [OPENING, ENDING, OPENING]), OPENING);
}

#[test]
fn a_run_that_outlasts_the_flasher_counts_from_its_banner() {
    let run = [OPENING, ENDING].concat();
    assert_eq!(judged(ztest(None), [OPENING, "", ENDING]), run);
}

#[test]
fn nothing_is_cut_from_the_new_images_output() {
    let second_core = [OPENING, "*** Booting Zephyr OS ***\n", ENDING].concat();
    let rebooted = [OPENING, CRASH, OPENING, ENDING].concat();
    let before_the_banner = [CRASH, OPENING, ENDING].concat();
    for new in [&second_core, &rebooted, &before_the_banner, CRASH] {
        assert_eq!(judged(ztest(None), ["", new, ""]), new);
        assert_eq!(judged(ztest(None), ["", "", new]), new);
    }
    let bootloader = "E: Unable to find bootable image\n";
    assert_eq!(judged(ztest(None), ["", "", bootloader]), bootloader);
}

#[test]
fn a_script_is_excused_one_reset_and_no_failure() {
    let after_script = |parts: &[&str]| {
        let mut early = ztest(None);
        early.push(parts.concat().as_bytes(), Instant::now());
        early.excuse_one_reset();
        String::from_utf8(early.take()).unwrap()
    };
    let twice = [OPENING, OPENING, ENDING];
    assert_eq!(after_script(&twice), [OPENING, ENDING].concat());
    assert_eq!(
        after_script(&[OPENING, OPENING, OPENING, ENDING]),
        twice.concat()
    );
    for whole in [
        [OPENING, CRASH, OPENING, ENDING],
        [OPENING, " FAIL - test_a\n", OPENING, ENDING],
        [OPENING, "*** Booting Zephyr OS ***\n", "", ENDING],
    ] {
        assert_eq!(after_script(&whole), whole.concat());
    }
}
