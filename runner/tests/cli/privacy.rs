//! What other users, and those who read a CI job's files, do not get to see.

use std::fs;
use std::process::Command;

use test_support::runner::{Outcome, Runner, script};

use crate::{RUNNER, recorded, run, runner};

const SECRET: &str = "S3CRET";
const FAILS: &str = "echo 'Running TESTSUITE s
START - test_a
 FAIL - test_a in 0.001 seconds
TESTSUITE s failed.
PROJECT EXECUTION FAILED'; exit 1";

fn failing(arguments: &str) -> Runner {
    let runner = run("./firmware").args("--out out").args(arguments);
    script(runner.dir.path(), "firmware", FAILS);
    runner
}

#[track_caller]
fn assert_not_in(outcome: &Outcome, files: &[&str]) {
    for file in files {
        let text = outcome.read(file);
        assert!(!text.contains(SECRET), "{file}:\n{text}");
    }
}

#[test]
fn temporary_directories_are_private_whatever_the_umask() {
    let runner = Runner::of("sh", "-c")
        .arg("umask 0; mkdir tmp; $0 bundle ./firmware --out tests.zip && $0 run tests.zip --html page.html")
        .arg(RUNNER);
    let (dir, tmp) = (runner.dir.path().to_owned(), runner.dir.path().join("tmp"));
    let look = format!("stat -c %a $TMPDIR/* > {}/modes", dir.display());
    script(&dir, "firmware", &look);
    let outcome = runner.env("TMPDIR", tmp).finish();
    assert_eq!(outcome.read("modes"), "700\n700\n", "{}", outcome.said);
}

#[test]
fn a_stored_rerun_command_keeps_the_seed_and_says_what_it_lacks() {
    let outcome =
        failing("--timeout 50s --runner-arg=S3CRET -- -seed=7 -testargs --psk=S3CRET -seed=8")
            .finish();
    outcome.says("--timeout=50s --runner-arg=S3CRET -- -seed=7 -testargs --psk=S3CRET -seed=8\n");
    assert_not_in(&outcome, &["test.xml", "out/record.json"]);

    let record: serde_json::Value = serde_json::from_str(&outcome.read("out/record.json")).unwrap();
    let stored = record["images"][0]["cases"][0]["rerun"].as_str().unwrap();
    let ending = "--timeout=50s -- -seed=7 <left out: --runner-arg, arguments of the program>";
    assert!(stored.ends_with(ending), "{stored}");
    let pasted = Command::new("sh").args(["-nc", stored]).output().unwrap();
    assert!(!pasted.status.success(), "a shell would run it");
}

#[test]
fn an_option_that_the_program_refuses_is_named_without_its_value() {
    let runner = failing("-- --psk=S3CRET");
    script(
        runner.dir.path(),
        "firmware",
        "echo \"Incorrect option '$1'\"; exit 1",
    );
    let outcome = runner.finish();
    outcome.says("Incorrect option '--psk=S3CRET'");
    assert!(outcome.entries[0].message.ends_with("'--psk=<left out>'"));
    assert_not_in(&outcome, &["test.xml", "out/record.json"]);
}

#[test]
fn bazels_log_is_a_published_file() {
    let outcome = failing("-- --psk=S3CRET")
        .env("TEST_TARGET", "//pkg:t_sim")
        .finish();
    outcome.says("--test_filter=s.test_a <left out: arguments of the program>");
    assert_not_in(&outcome, &["said", "test.xml", "out/record.json"]);
}

#[test]
fn a_select_command_that_fails_is_quoted_on_the_terminal_alone() {
    let outcome = failing("--select-command").arg("KEY=S3CRET false").finish();
    outcome
        .is(2, "(run)=usage")
        .says("`KEY=S3CRET false` failed");
    assert_not_in(&outcome, &["test.xml", "out/record.json"]);
}

#[test]
fn a_plan_holds_no_select_command_yet_knows_a_changed_one() {
    let dir = tempfile::tempdir().unwrap();
    let (image, file) = (recorded("all-pass").build(), dir.path().join("plan.json"));
    let plan = |token: &str| {
        let command = format!("echo all-pass # {token}");
        let runner = runner("plan").arg(&image).args("--id 1 --out").arg(&file);
        runner.arg("--select-command").arg(command).finish()
    };
    plan(SECRET).is(0, "");
    assert!(!fs::read_to_string(&file).unwrap().contains(SECRET));
    plan(SECRET).is(0, "").says("which is kept");
    plan("another").is(2, "").says("made with other options");
}
