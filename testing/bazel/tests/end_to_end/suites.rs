//! `ztest` among `test_suite`s and Bazel's ways of choosing tests.

use bazel_tests::Workspace;

tests![
    nested_suites_reach_tests_that_wildcards_do_not,
    tags_choose_tests_in_a_suite_and_on_the_command_line,
    unexpanded_suite_is_as_incompatible_as_its_other_half,
];

const QUICK: &str = "//minimal:quick_sim";
const SOAK: &str = "//minimal:soak_sim";
const HIDDEN: &str = "//minimal:hidden_sim";

fn declare(workspace: &mut Workspace) {
    workspace.write(
        "minimal/BUILD.bazel",
        r#"
load("@ztest_runner//bazel_overlay:cc_test.bzl", "ztest")
package(default_visibility = ["//visibility:public"])
ztest(name = "quick", srcs = ["main.c"])
ztest(name = "soak", image = "quick_bin", tags = ["nightly"])
ztest(name = "hidden", image = "quick_bin", tags = ["manual"])
test_suite(name = "inner", tests = ["quick", "soak", "hidden"], tags = ["manual"])"#,
    );
    workspace.write("prebuilt/BUILD.bazel", r#"
test_suite(name = "outer", tests = ["//minimal:inner"])
test_suite(name = "nightly", tests = ["//minimal:quick_sim", "//minimal:soak_sim"], tags = ["nightly"])
test_suite(name = "nested_nightly", tests = ["//minimal:quick", "//minimal:soak"], tags = ["nightly"])"#);
}

fn assert_runs(workspace: &Workspace, arguments: &str, expected: &[&str]) {
    let outcome = workspace.bazel(&format!("test {arguments}")).succeeds();
    let has_passed = |label: &&str| {
        outcome
            .output()
            .lines()
            .any(|line| line.starts_with(label) && line.contains("PASSED"))
    };
    let passed: Vec<_> = [QUICK, SOAK, HIDDEN]
        .into_iter()
        .filter(has_passed)
        .collect();
    assert_eq!(passed, expected, "{arguments}: {}", outcome.output());
}

fn nested_suites_reach_tests_that_wildcards_do_not(workspace: &mut Workspace) {
    declare(workspace);
    assert_runs(workspace, "//minimal/...", &[QUICK, SOAK]);
    assert_runs(workspace, "//prebuilt:outer", &[QUICK, SOAK, HIDDEN]);
    workspace
        .bazel("query tests(//prebuilt:outer)")
        .says("//minimal:hidden_hw")
        .never_says("_bin");
}

fn tags_choose_tests_in_a_suite_and_on_the_command_line(workspace: &mut Workspace) {
    declare(workspace);
    assert_runs(workspace, "//prebuilt:nightly", &[SOAK]);
    assert_runs(workspace, "//prebuilt:nested_nightly", &[QUICK, SOAK]);
    assert_runs(
        workspace,
        "//minimal/... --test_tag_filters=nightly",
        &[SOAK],
    );
    assert_runs(
        workspace,
        "//minimal/... --test_tag_filters=-nightly --build_tests_only",
        &[QUICK],
    );
}

fn unexpanded_suite_is_as_incompatible_as_its_other_half(workspace: &mut Workspace) {
    declare(workspace);
    workspace
        .bazel("test //minimal:quick --noexpand_test_suites")
        .fails_to_build()
        .says("//minimal:quick is incompatible");
    assert_runs(
        workspace,
        "//minimal:quick_sim --noexpand_test_suites",
        &[QUICK],
    );
}
