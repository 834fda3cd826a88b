//! A build directory of west's is brought up to date, and `--watch` follows edits.

use std::fs;

use nix::sys::signal::Signal;
use test_support::runner::{Outcome, Running, eventually};

use super::{Project, case};
use crate::copy;

const FAILING: &str = "zassert_true(false);";

fn with_west_build() -> Project {
    let project = Project::with_one_test();
    project.build_plainly("tests/a", &project.path("build"), &[]);
    project
}

fn run_build(project: &Project, path: &str, options: &str) -> Outcome {
    project
        .runner("run", path)
        .args("--xml test.xml")
        .args(options)
        .finish()
}

#[test]
fn an_edited_test_does_not_pass_on_its_old_image() {
    for path in ["build", "build/zephyr/zephyr.exe"] {
        let project = with_west_build();
        for _ in 0..2 {
            run_build(&project, path, "").is(0, "test_it=pass");
        }
        project.write("tests/a/src/main.c", &case(FAILING));
        run_build(&project, path, "--no-build").is(0, "test_it=pass");
        run_build(&project, path, "").is(1, "test_it=assertion");
        project.write("tests/a/src/main.c", &case("broken"));
        let outcome = run_build(&project, path, "");
        outcome
            .is(1, "test_it=not run, (run)=build")
            .says("the build failed: ")
            .says("error: ");
        assert!(!outcome.said.contains("-imacros"), "{}", outcome.said);
    }
}

#[test]
fn ninja_is_run_only_when_something_that_it_looks_at_has_changed() {
    let project = Project::with_one_test();
    let always = "add_custom_target(always ALL COMMAND echo >> ${CMAKE_BINARY_DIR}/runs.txt)";
    project.append("tests/a/CMakeLists.txt", always);
    project.build_plainly("tests/a", &project.path("build"), &[]);
    let runs = || {
        run_build(&project, "build", "").is(0, "test_it=pass");
        fs::read(project.path("build/runs.txt")).unwrap().len()
    };
    // A file that has only just been written makes the first check count for nothing.
    runs();
    let settled = runs();
    assert_eq!(runs(), settled);
    project.append("tests/a/prj.conf", "CONFIG_BOOT_BANNER=n\n");
    let after_edit = runs();
    assert!(after_edit > settled);
    assert_eq!(runs(), after_edit);
    fs::remove_file(project.path("build/zephyr/zephyr.exe")).unwrap();
    assert!(runs() > after_edit);
}

#[test]
fn a_moved_build_and_twisters_are_never_built_again() {
    let project = with_west_build();
    copy(&project.path("build"), &project.path("moved"));
    project.build_plainly(
        "tests/a",
        &project.path("a"),
        &["-DTC_RUNID=1234".to_owned()],
    );
    project.write("tests/a/src/main.c", &case(FAILING));
    for path in ["moved", "a"] {
        run_build(&project, path, "").is(0, "test_it=pass");
    }
}

/// Waits for the end of that round, and gives what it printed.
fn round(running: &Running, number: usize) -> String {
    let rounds = || -> Vec<String> {
        let said = fs::read_to_string(running.dir.path().join("said")).unwrap();
        said.split("waiting for an edit")
            .map(str::to_owned)
            .collect()
    };
    eventually("the end of a round", || rounds().len() > number);
    rounds().remove(number - 1)
}

/// An editor's way, which never shows half a file.
fn save(project: &Project, path: &str, text: &str) {
    project.write("draft", text);
    fs::rename(project.path("draft"), project.path(path)).unwrap();
}

#[test]
fn watch_runs_what_an_edit_reaches_and_earlier_failures_first() {
    let project = Project::with_one_test();
    project.add("b", "b: {}", "");
    project.add("c", "c: {}", FAILING);
    let running = project.run("--watch --jobs 1").spawn();
    assert!(round(&running, 1).contains("2 passed, 1 failed"));

    save(&project, "tests/a/src/main.c", &case("printk(\"new\");"));
    let second = round(&running, 2);
    assert!(
        second.find("s.test_it  c on").unwrap() < second.find("a on native_sim").unwrap(),
        "{second}"
    );
    assert!(
        !second.contains("b on native_sim") && second.contains("2 passed, 1 failed"),
        "{second}"
    );

    save(&project, "tests/c/src/main.c", &case("broken"));
    assert!(round(&running, 3).contains("undeclared"));
    save(&project, "tests/c/src/main.c", &case(""));
    assert!(round(&running, 4).contains("3 passed"));
    let banner = fs::read_to_string(project.path("zephyr/kernel/banner.c")).unwrap();
    save(
        &project,
        "zephyr/kernel/banner.c",
        &banner.replace("Booting", "Starting"),
    );
    assert!(round(&running, 5).contains("b on native_sim"));
    running.signal(Signal::SIGINT);
    running
        .finish()
        .is(0, "test_it=pass, test_it=pass, test_it=pass");
}

#[test]
fn watch_follows_a_build_directory_too() {
    let project = with_west_build();
    let running = project.runner("run", "build").args("--watch").spawn();
    assert!(round(&running, 1).contains("1 passed"));
    save(&project, "tests/a/src/main.c", &case(FAILING));
    running.wait_until_it_says("1 failed");
    running.signal(Signal::SIGINT);
    assert_ne!(running.finish().code, Some(0));
}

#[test]
fn a_link_to_an_image_brings_its_build_up_to_date() {
    let project = with_west_build();
    std::os::unix::fs::symlink("build/zephyr/zephyr.exe", project.path("link")).unwrap();
    project.write("tests/a/src/main.c", &case(FAILING));
    run_build(&project, "link", "").is(1, "test_it=assertion");
}

#[test]
fn watch_ends_if_it_could_see_no_edit() {
    let outcome = Project::with_one_test()
        .run("--watch --build-cache off")
        .finish();
    outcome.is(0, "test_it=pass").says("nothing to watch");
}

#[test]
fn watch_takes_no_output_of_a_build_for_an_edit() {
    let project = Project::with_one_test();
    project.write("log.txt", "");
    project.append(
        "tests/a/CMakeLists.txt",
        "file(APPEND ${CMAKE_SOURCE_DIR}/../../log.txt x)",
    );
    let running = project.run("--watch").spawn();
    round(&running, 1);
    let banner = project.path("zephyr/kernel/banner.c");
    save(
        &project,
        "zephyr/kernel/banner.c",
        &(fs::read_to_string(banner).unwrap() + "\n"),
    );
    assert!(!round(&running, 2).contains("log.txt has changed"));
    running.signal(Signal::SIGINT);
    running.finish().is(0, "test_it=pass");
}
