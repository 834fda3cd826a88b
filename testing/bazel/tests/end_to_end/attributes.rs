//! What the attributes of the macro do.

use bazel_tests::{Status, Workspace};

tests![
    misuse_fails_as_the_package_loads,
    sources_flags_and_configuration_reach_the_image,
    test_attributes_reach_both_tests,
    tags_do_not_filter_the_suite,
    renamed_image_runs,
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

fn renamed_image_runs(workspace: &mut Workspace) {
    workspace.write(
        "minimal/prj.conf",
        "CONFIG_ZTEST=y\nCONFIG_KERNEL_BIN_NAME=\"app\"\n",
    );
    workspace.write(
        "minimal/rename.cmake",
        "set_target_properties(zephyr_final PROPERTIES OUTPUT_NAME app)\n",
    );
    workspace.replace(
        "minimal/BUILD.bazel",
        "srcs =",
        r#"cmake_files = ["rename.cmake"], srcs ="#,
    );
    workspace
        .bazel("test //minimal:test")
        .reports("//minimal:test_sim", "PASSED");
}

fn image_without_sources_is_refused(workspace: &mut Workspace) {
    workspace.replace(
        "minimal/BUILD.bazel",
        r#"["main.c"]"#,
        r#"["signed.cmake"]"#,
    );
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

fn misuse_fails_as_the_package_loads(workspace: &mut Workspace) {
    let build_file = workspace.read("minimal/BUILD.bazel");
    for (attributes, message) in [
        ("timeout = 30, srcs =", "`stop_at` takes seconds"),
        ("stop_at = 0, srcs =", "has to be 1 second or more"),
        (r#"success_signature = "", srcs ="#, "any output would pass"),
        (r#"tags = "slow", srcs ="#, "`tags` has to be a list"),
        (
            "ignore_fault = True, srcs =",
            "no such attribute 'ignore_fault'",
        ),
        (
            r#"fixtures = "can", srcs ="#,
            "expected value of type 'list(string)'",
        ),
        ("app_files =", "has nothing to compile"),
    ] {
        workspace.write(
            "minimal/BUILD.bazel",
            &build_file.replace("srcs =", attributes),
        );
        let outcome = workspace.bazel("query //minimal:test");
        outcome.exits_with(7).says(message);
    }
}
