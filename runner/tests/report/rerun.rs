//! The rerun commands of the page and of a failed case find their test again.

use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::tempdir;
use test_support::results::write;
use test_support::runner::script;

use crate::reported::{Page, exits, runner};

/// A program whose only case fails, and is called `case`.
fn failing_program(dir: &Path, name: &str, case: &str) {
    fs::create_dir_all(dir).unwrap();
    let console = format!(
        "Running TESTSUITE s\nSTART - {case}\n FAIL - {case} in 0.001 seconds\nPROJECT EXECUTION FAILED"
    );
    script(dir, name, &format!("echo '{console}'"));
}

/// A twister-out with one build of the scenario `app.it` for each of `cases`.
fn twister_out(dir: &Path, name: &str, cases: &[&str]) {
    let mut instances = Vec::new();
    for case in cases {
        let path = format!("tests/{case}");
        write(
            &dir.join(&path).join("testcase.yaml"),
            "tests: {app.it: {}}",
        );
        let build = dir.join(name).join("native_sim").join(&path).join("app.it");
        write(
            &build.join("zephyr/.config"),
            "CONFIG_BOARD=\"native_sim\"\nCONFIG_ARCH=\"posix\"\nCONFIG_ARCH_POSIX=y\nCONFIG_ZTEST=y\n",
        );
        failing_program(&build.join("zephyr"), "zephyr.exe", case);
        instances.push(
            json!({"name": format!("{path}/app.it"), "platform": "native_sim", "path": path}),
        );
    }
    let list = json!({"testsuites": instances}).to_string();
    write(&dir.join(name).join("twister.json"), list);
}

/// `cases` has the failing case of each test, in the order of the tests' names.
#[track_caller]
fn assert_each_command_runs_its_own_test(dir: &Path, paths: &[&str], cases: &[&str]) {
    let root = format!("--source-root {}", dir.display());
    let mut run = runner("run").args(&root).args("--html page.html --out out");
    for path in paths {
        run = run.arg(dir.join(path));
    }
    let outcome = exits(1, run.finish());
    let page = Page::of(&outcome);
    let record: serde_json::Value = serde_json::from_str(&outcome.read("out/record.json")).unwrap();
    for (at, case) in cases.iter().enumerate() {
        let of_test = page.details(at, 0)["rerun"].clone();
        let of_case = record["images"][at]["cases"][0]["rerun"].clone();
        for command in [of_test, of_case] {
            let command = command.as_str().unwrap().replace('\'', "");
            let (_, args) = command.split_once(" run ").unwrap();
            // These programs cannot select a case.
            let mut args = args.replace(&format!("--filter s.{case}"), "");
            if !args.contains("--source-root") {
                args += &format!(" {root}");
            }
            exits(1, runner("run").args(&args).finish())
                .says(&format!("s.{case}"))
                .says("1 case: 1 failed");
        }
    }
}

#[test]
fn a_scenario_that_is_built_twice_is_rerun_by_its_number() {
    let dir = tempdir().unwrap();
    let cases = ["test_a", "test_b", "test_c"];
    twister_out(dir.path(), "once", &cases[..1]);
    twister_out(dir.path(), "twice", &cases[1..]);
    assert_each_command_runs_its_own_test(dir.path(), &["twice"], &cases[1..]);
    // The run numbers all three, but each command names only one twister-out.
    assert_each_command_runs_its_own_test(dir.path(), &["once", "twice"], &cases);
}

#[test]
fn a_test_that_is_named_by_its_path_is_rerun_from_there_and_from_a_bundle() {
    let dir = tempdir().unwrap();
    let (paths, cases) = (["a/firmware", "b/firmware"], ["test_a", "test_b"]);
    failing_program(&dir.path().join("a"), "firmware", cases[0]);
    failing_program(&dir.path().join("b"), "firmware", cases[1]);
    assert_each_command_runs_its_own_test(dir.path(), &paths, &cases);

    let mut bundle = runner("bundle")
        .arg("--out")
        .arg(dir.path().join("both.zip"));
    for path in paths {
        bundle = bundle.arg(dir.path().join(path));
    }
    exits(0, bundle.finish());
    assert_each_command_runs_its_own_test(dir.path(), &["both.zip"], &cases);
}
