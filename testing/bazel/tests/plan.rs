//! `ztest-runner plan` with a real Bazel. The checks share one test, and so one server.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use bazel_tests::{Outcome, Workspace};
use serde_json::Value;

const ALL: &str = "frame_parser moving_average ring_buffer shared";

struct Project(Workspace);

impl Project {
    /// The examples, and one more test that uses the ring buffer, in a git repository.
    fn new() -> Self {
        let mut workspace = Workspace::repository();
        let bazel = workspace.bazel_command("");
        let words = [bazel.get_program()].into_iter().chain(bazel.get_args());
        let words = Vec::from_iter(words.map(|word| format!("'{}'", word.display())));
        workspace.write(
            "../bazel",
            &format!("#!/bin/sh\nexec {} \"$@\"\n", words.join(" ")),
        );
        fs::set_permissions(
            workspace.path("../bazel"),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();

        workspace.append("examples/ring_buffer/BUILD.bazel", r#"alias(name = "public", actual = ":ring_buffer", visibility = ["//visibility:public"])"#);
        workspace.write(
            "examples/shared/BUILD.bazel",
            r#"load("//bazel_overlay:cc_test.bzl", "ztest")
ztest(name = "test", srcs = glob(["*.c"]), deps = ["//examples/ring_buffer:public"], tags = ["slow"], visibility = ["//visibility:public"])"#,
        );
        workspace.write(
            "examples/shared/main.c",
            &workspace.read("examples/ring_buffer/src/main.c"),
        );
        workspace.write(
            "suites/BUILD.bazel",
            r#"test_suite(name = "smoke", tests = ["//examples/shared:test"])"#,
        );
        workspace.write("vendor/MODULE.bazel", "");
        workspace.write(
            "vendor/BUILD.bazel",
            r#"genrule(name = "a", srcs = ["hal.c"], outs = ["b"], cmd = "")"#,
        );
        workspace.write("vendor/hal.c", "");
        workspace.write("README.md", "");
        let project = Self(workspace);
        project.git("init -q");
        project.git("add examples");
        project.git(
            "-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -qm first",
        );
        project
    }

    fn git(&self, arguments: &str) {
        Outcome::of(self.0.command("git").args(arguments.split(' '))).succeeds();
    }

    /// Words are separated by spaces, and `+` stands for a space in one.
    fn runner(&self, arguments: &str) -> Outcome {
        let words = arguments
            .split_whitespace()
            .map(|word| word.replace('+', " "));
        Outcome::of(self.0.runner_command().args(words))
    }

    fn plan(&self, arguments: &str) -> Outcome {
        self.runner(&format!(
            "plan --bazel ../bazel --out plan.json {arguments}"
        ))
    }

    /// The packages of the chosen tests, with `:test_hw` where that is the one.
    #[track_caller]
    fn chosen(&self, arguments: &str) -> String {
        self.plan(arguments).succeeds();
        let plan: Value = serde_json::from_str(&self.0.read("plan.json")).unwrap();
        let tests = plan["tests"].as_array().unwrap().iter();
        let labels = tests
            .filter(|test| test["is_chosen"] == true)
            .map(|test| test["name"].as_str().unwrap());
        Vec::from_iter(labels)
            .join(" ")
            .replace("//examples/", "")
            .replace(":test_sim", "")
    }
}

#[test]
fn bazel_targets_are_planned_and_run() {
    let mut project = Project::new();
    candidates_are_what_bazel_test_would_run(&project);
    labels_and_files_select_their_tests(&project);
    a_git_change_goes_through_jobs_to_one_report(&mut project);
}

fn candidates_are_what_bazel_test_would_run(project: &Project) {
    for (arguments, expected) in [
        ("//examples/...", ALL),
        ("//examples/failing:test //suites:smoke", "failing shared"),
        (
            "//examples/... -- --test_tag_filters=-slow -//examples/frame_parser/...",
            "moving_average ring_buffer",
        ),
        (
            "//suites:smoke -- --platforms=//boards:bbc_microbit",
            "shared:test_hw",
        ),
    ] {
        assert_eq!(project.chosen(arguments), expected, "{arguments}");
    }
    project
        .runner("run --plan plan.json -- --platforms=//boards:native_sim")
        .exits_with(2)
        .says("was not made for --platforms");
    project
        .runner("run --plan plan.json --xml a.xml")
        .exits_with(2)
        .says("does not apply to a plan of Bazel targets");
    project
        .plan("//examples/... //absent/...")
        .exits_with(2)
        .says("no targets found beneath 'absent'");
    project
        .plan("//boards/...")
        .exits_with(4)
        .says("Bazel finds no test");
}

fn labels_and_files_select_their_tests(project: &Project) {
    for (selector, expected) in [
        ("//examples/shared:test", "shared"),
        ("//suites:smoke", "shared"),
        ("//examples/frame_parser/...", "frame_parser"),
        ("//examples/ring_buffer", "ring_buffer shared"),
        ("examples/ring_buffer/src/main.c", "ring_buffer"),
        (
            "./examples/ring_buffer/include/ring_buffer.h",
            "ring_buffer shared",
        ),
        ("examples/ring_buffer/BUILD.bazel", "ring_buffer shared"),
        ("examples/shared/deleted.c", "shared"),
        ("examples/failing/src/main.c", ""),
        ("README.md", ""),
        ("examples/gone/BUILD.bazel", ALL),
        ("examples/shared/boards/deleted.conf", ALL),
        ("suites/BUILD.bazel", ALL),
        ("bazel_overlay/cc_test.bzl", ALL),
        ("MODULE.bazel", ALL),
        (".bazelrc", ALL),
        ("testing/stand_in/include/zephyr/ztest.h", ALL),
        ("vendor/hal.c", ALL),
    ] {
        let arguments = format!("//examples/... --allow-no-tests --select {selector}");
        assert_eq!(project.chosen(&arguments), expected, "{selector}");
    }
    project
        .plan("//examples/... --select //examples/shared:tset")
        .exits_with(4)
        .says("nearest: //examples/shared:test_sim");
}

fn a_git_change_goes_through_jobs_to_one_report(project: &mut Project) {
    project
        .0
        .append("examples/ring_buffer/src/ring_buffer.c", "int added;");
    let changed = "--select-command git+diff+--name-only+--no-renames+--relative+HEAD";
    assert_eq!(
        project.chosen(&format!("//examples/... {changed} --parallelism 3")),
        "ring_buffer shared"
    );

    let run = |job: u32| {
        let events = format!("--build_event_json_file=events-{job}.json");
        project
            .runner(&format!(
                "run --plan plan.json --shard {job}/3 --bazel ../bazel -- {events}"
            ))
            .succeeds()
    };
    run(1)
        .says("2 of 4 tests")
        .reports("//examples/ring_buffer:test_sim", "PASSED");
    run(2).reports("//examples/shared:test_sim", "PASSED");
    run(3).says("Job 3 nothing to do");

    let mut list = project.0.runner_command();
    let labels = list
        .args(["list", "--plan", "plan.json", "--shard", "2/3"])
        .output()
        .unwrap()
        .stdout;
    fs::write(project.0.path("targets"), labels).unwrap();
    project
        .0
        .bazel("test --target_pattern_file=targets")
        .succeeds()
        .says("1 test passes");

    project
        .runner("report events-1.json events-2.json --plan plan.json")
        .succeeds();
    let lost = project.runner("report events-1.json --plan plan.json");
    lost.exits_with(1).says("job 2 of 3 was to run this test");
    for timings in ["events-1.json --timings events-2.json", "bazel-testlogs"] {
        project
            .plan(&format!("//examples/... --timings {timings}"))
            .succeeds()
            .says("history for 2 of 4");
    }
}
