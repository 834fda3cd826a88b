//! What the attributes of the macro do.

use bazel_tests::{Outcome, Status, Workspace};

tests![
    sources_flags_and_configuration_reach_the_image,
    test_attributes_reach_both_tests,
    tags_do_not_filter_the_suite,
    no_cache_reruns_the_hardware_test,
    image_without_sources_is_refused,
    source_with_two_owners_is_refused,
];

/// The firmware checks each attribute in a case of its own.
fn sources_flags_and_configuration_reach_the_image(workspace: &mut Workspace) {
    workspace
        .bazel("test //attributes:test --@ztest_runner//bazel_overlay:cmake_arg=-DFROM_FLAG=7")
        .succeeds()
        .reports("//attributes:test_sim", "PASSED");
    let cases = workspace.cases("attributes/test_sim");
    assert_eq!(cases.len(), 9, "{cases:?}");
    assert!(
        cases.iter().all(|case| case.status == Status::Passed),
        "{cases:?}"
    );
}

fn query(workspace: &Workspace, expression: &str) -> Vec<String> {
    let outcome = workspace.bazel(&format!("query {expression}")).succeeds();
    let lines = outcome.output().lines();
    lines
        .filter_map(|line| line.strip_prefix("//attributes:"))
        .map(String::from)
        .collect()
}

fn test_attributes_reach_both_tests(workspace: &mut Workspace) {
    for attribute in [
        "timeout,long",
        "flaky,1",
        "args,verbose",
        "data,greeting",
        "tags,nightly",
    ] {
        let targets = query(workspace, &format!("attr({attribute},//attributes:all)"));
        assert_eq!(targets, ["test_hw", "test_sim"], "{attribute}");
    }
    for tag in ["local", "exclusive"] {
        assert_eq!(
            query(workspace, &format!("attr(tags,{tag},//attributes:all)")),
            ["test_hw"]
        );
    }
}

fn tags_do_not_filter_the_suite(workspace: &mut Workspace) {
    assert_eq!(
        query(workspace, "tests(//attributes:test)"),
        ["test_hw", "test_sim"]
    );
}

/// Only a pass is ever reused, so `true` takes the place of a runner with a board.
fn no_cache_reruns_the_hardware_test(workspace: &mut Workspace) {
    let second_run = |workspace: &Workspace| {
        let mut bazel = workspace
            .bazel_command("test //minimal:test --platforms=@ztest_runner//boards:bbc_microbit");
        bazel.env("ZTEST_RUNNER_BIN", "/bin/true");
        Outcome::of(&mut bazel).succeeds();
        Outcome::of(&mut bazel)
    };
    second_run(workspace).reports("//minimal:test_hw", "(cached) PASSED");

    workspace.replace(
        "minimal/BUILD.bazel",
        "srcs =",
        r#"tags = ["no-cache"], srcs ="#,
    );
    second_run(workspace).reports("//minimal:test_hw", "PASSED");
}

fn image_without_sources_is_refused(workspace: &mut Workspace) {
    workspace.replace("minimal/BUILD.bazel", r#"["main.c"]"#, "[]");
    workspace
        .bazel("test //minimal:test")
        .fails_to_build()
        .says("there is nothing to compile");
}

fn source_with_two_owners_is_refused(workspace: &mut Workspace) {
    workspace.replace(
        "attributes/BUILD.bazel",
        r#"["main.c"]"#,
        r#"["main.c", "library.c"]"#,
    );
    workspace
        .bazel("test //attributes:test")
        .fails_to_build()
        .says("attributes/library.c is a source of both");
}
