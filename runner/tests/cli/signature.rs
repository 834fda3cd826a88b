//! `--success-signature`, as zephyr-bazel has it.

use test_support::runner::{Outcome, script};

use crate::{ALL_PASS, recorded, run};

fn judged(body: &str) -> Outcome {
    let dir = tempfile::tempdir().unwrap();
    run(script(dir.path(), "app", body))
        .arg("--success-signature=[  PASSED  ] (a+b)")
        .args("--stop-at 2")
        .finish()
}

#[test]
fn the_signature_is_text_and_no_pattern() {
    judged("echo 'I: [  PASSED  ] (a+b) 3 tests'").is(0, "app=pass");
    judged("echo 'P aab'").is(1, "app=exit");
}

#[test]
fn a_program_still_has_to_exit_well() {
    judged("echo '[  PASSED  ] (a+b)'; sleep 0.3; exit 3").is(1, "app=exit");
    judged("echo '[  PASSED  ] (a+b)'; sleep 60").is(1, "app=timeout");
}

#[test]
fn a_failed_ztest_run_outranks_the_signature() {
    judged("echo '[  PASSED  ] (a+b)'; echo 'PROJECT EXECUTION FAILED'").is(1, "app=assertion");
}

#[test]
fn a_failed_case_outranks_the_signature_and_gives_its_reason() {
    let console = "START - test_a\n    Assertion failed at main.c:7: s_test_a: x is false\n FAIL - test_a in 0.001 seconds";
    judged(&format!("echo '{console}\n[  PASSED  ] (a+b)'"))
        .is(1, "app=assertion")
        .says("test_a failed: main.c:7: x is false");
}

#[test]
fn ztests_closing_line_keeps_the_cases_apart() {
    run(recorded("all-pass").build())
        .arg("--success-signature=PROJECT EXECUTION SUCCESSFUL")
        .finish()
        .is(0, ALL_PASS);
}

#[test]
fn an_empty_signature_is_refused() {
    let outcome = run("app").arg("--success-signature= ").finish();
    outcome.is(2, "(run)=usage").says("give some text");
}
