//! `report` on what a real Bazel leaves behind.

use bazel_tests::{Outcome, Workspace};

const RULE: &str = r#"
def _impl(ctx):
    if not ctx.attr.script:
        fail("a test needs a script")
    file = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(file, '#!/bin/sh\n' + ctx.attr.script, is_executable = True)
    return DefaultInfo(executable = file, runfiles = ctx.runfiles(ctx.files.data))

script_test = rule(
    _impl,
    test = True,
    attrs = {"script": attr.string(), "data": attr.label_list()},
    exec_groups = {"test": exec_group()},
)
"#;

const TESTS: &str = r#"
load(":rule.bzl", "script_test")
genrule(name = "image", outs = ["elf"], cmd = "echo 'main.c:3: error: no such pin' >&2; false")
script_test(name = "unbuilt", script = "true", data = [":image"])
script_test(name = "unanalysed")
script_test(name = "fine", script = "true")
script_test(name = "second_run_fails", script = "[ $TEST_RUN_NUMBER = 1 ]")
script_test(
    name = "fails_after_its_cases",
    script = "echo '<testsuite><testcase name=\"a\"/></testsuite>' >$XML_OUTPUT_FILE; false",
)
"#;

fn report(workspace: &Workspace, arguments: &str) -> Outcome {
    let mut command = workspace.runner_command();
    command.args(["report", "--markdown", "/dev/stdout"]);
    Outcome::of(command.args(arguments.split(' ')))
}

/// One test, because the steps share a server and build on each other.
#[test]
fn report_agrees_with_bazel() {
    let mut workspace = Workspace::repository();
    workspace.write("odd/rule.bzl", RULE);
    workspace.write("odd/BUILD.bazel", TESTS);
    let test = |arguments: &str| {
        workspace.bazel(&format!(
            "test {arguments} --build_event_json_file=events.json"
        ))
    };

    test("//odd:all //examples/failing:test -k --runs_per_test=2 --flaky_test_attempts=2")
        .fails_to_build();
    report(&workspace, "events.json")
        .exits_with(1)
        .says("**8 targets**: 3 failed, 3 failed to build, 1 passed, 1 skipped")
        .says("`main.c:3: error: no such pin`")
        .says("`a test needs a script`")
        .says("`//examples/failing:test_sim on native_sim/native`, 4 times")
        .says("`//odd:second_run_fails`: failed 2 of 3 times");
    report(&workspace, "bazel-testlogs/odd/fails_after_its_cases")
        .exits_with(1)
        .says("Bazel says that it failed");

    test("//odd:fine //odd:second_run_fails --runs_per_test=2 --runs_per_test_detects_flakes")
        .succeeds();
    report(&workspace, "events.json bazel-testlogs")
        .succeeds()
        .says("**2 targets**: 1 flaky, 1 passed");

    for (outcome, strict_code) in [("1 passed", 0), ("1 cached", 1)] {
        test("//odd:fine").succeeds();
        report(&workspace, "events.json --strict")
            .exits_with(strict_code)
            .says(outcome);
    }

    test("//examples/ring_buffer:test --test_filter=no_such_suite").succeeds();
    report(&workspace, "events.json").exits_with(4);

    test("//absent:all").fails_to_build();
    report(&workspace, "events.json")
        .exits_with(1)
        .says("no such package 'absent'");
}
