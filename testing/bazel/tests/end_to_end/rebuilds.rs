//! No change may leave a stale pass behind.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use bazel_tests::{Outcome, Workspace};

use crate::main_job::{MAIN_JOB, RESULTS, SIM};

tests![
    file_that_only_the_assembler_includes_rebuilds,
    code_edit_compiles_no_zephyr_and_gives_the_image_of_a_clean_build,
    header_that_own_cmake_code_reads_configures_again,
    edit_of_one_test_rebuilds_no_other,
    tests_in_different_packages_share_cmake_and_the_kernel,
    file_of_the_package_that_zephyr_looks_for_is_found,
    compiler_that_is_upgraded_in_place_rebuilds,
    new_neighbour_in_zephyr_compiles_nothing_and_reruns_no_test,
    source_edit_reruns,
    header_edit_reruns,
    prj_conf_edit_reruns,
    new_board_conf_reruns,
    zephyr_edit_reruns,
    file_added_to_zephyr_rebuilds,
    file_removed_from_zephyr_rebuilds,
    compile_error_shows_the_compilers_message,
    undeclared_header_is_out_of_reach_without_a_sandbox,
];

const BANNER: &str = "*** Booting";

/// Runs the main job before and after a change, and gives the second outcome.
fn after(workspace: &mut Workspace, change: impl FnOnce(&mut Workspace)) -> Outcome {
    let command = format!("{MAIN_JOB} --test_arg=--verbose --test_output=all");
    workspace.bazel(&command).succeeds().says(BANNER);
    change(workspace);
    workspace.bazel(&command)
}

fn source_edit_reruns(workspace: &mut Workspace) {
    after(workspace, |workspace| {
        workspace.replace("examples/ring_buffer/src/ring_buffer.c", "-ENOMEM", "-EIO");
    })
    .fails_a_test()
    .says("expected -ENOMEM");
}

fn header_edit_reruns(workspace: &mut Workspace) {
    after(workspace, |workspace| {
        let header = "examples/ring_buffer/include/ring_buffer.h";
        workspace.replace(header, "size_t count;", "size_t count : 2;");
    })
    .fails_a_test();
    assert_eq!(workspace.cases(RESULTS).len(), 4);
}

fn prj_conf_edit_reruns(workspace: &mut Workspace) {
    after(workspace, |workspace| {
        workspace.append("examples/ring_buffer/prj.conf", "CONFIG_BOOT_BANNER=n");
    })
    .reports(SIM, "PASSED")
    .never_says(BANNER);
}

fn new_board_conf_reruns(workspace: &mut Workspace) {
    after(workspace, |workspace| {
        workspace.write(
            "examples/ring_buffer/boards/native_sim.conf",
            "CONFIG_BOOT_BANNER=n\n",
        );
    })
    .reports(SIM, "PASSED")
    .never_says(BANNER);
}

fn zephyr_edit_reruns(workspace: &mut Workspace) {
    after(workspace, |workspace| {
        workspace.replace(
            "testing/stand_in/kernel/banner.c",
            "not a real Zephyr",
            "edited",
        );
    })
    .reports(SIM, "PASSED")
    .says("(edited)");
}

fn file_added_to_zephyr_rebuilds(workspace: &mut Workspace) {
    after(workspace, |workspace| {
        workspace.write(
            "testing/stand_in/include/errno.h",
            "#error shadows the C library\n",
        );
    })
    .fails_to_build()
    .says("shadows the C library");
}

fn file_removed_from_zephyr_rebuilds(workspace: &mut Workspace) {
    after(workspace, |workspace| {
        workspace.remove("testing/stand_in/include/zephyr/ztest.h")
    })
    .fails_to_build()
    .says("zephyr/ztest.h: No such file");
}

fn compile_error_shows_the_compilers_message(workspace: &mut Workspace) {
    workspace.write("examples/ring_buffer/src/ring_buffer.c", "int broken = ;\n");
    workspace
        .bazel(MAIN_JOB)
        .fails_to_build()
        .says("\nexamples/ring_buffer/src/ring_buffer.c:1:14: error:")
        .never_says("-ffile-prefix-map");
}

fn undeclared_header_is_out_of_reach_without_a_sandbox(workspace: &mut Workspace) {
    workspace.write("examples/ring_buffer/src/undeclared.h", "");
    workspace.append(
        "examples/ring_buffer/src/main.c",
        "#include \"undeclared.h\"",
    );
    workspace
        .bazel(&format!("{MAIN_JOB} --spawn_strategy=local"))
        .fails_to_build()
        .says("undeclared.h: No such file");
}

const IMAGE: &str = "bazel-bin/examples/ring_buffer/test_bin";

/// The results in the build cache that name `text`. Each run of a command leaves a new one.
fn stored_results(workspace: &Workspace, text: &str) -> Vec<String> {
    let mut grep = workspace.command("grep");
    grep.args(["-rlF", text, "bazel-out/ztest-builds/builds-1/steps"]);
    let outcome = Outcome::of(&mut grep);
    let inode = |path| fs::metadata(workspace.path(path)).unwrap().ino();
    let outcome = outcome.succeeds();
    let paths = outcome.output().lines();
    let mut results: Vec<_> = paths
        .map(|path| format!("{path} {}", inode(path)))
        .collect();
    results.sort();
    results
}

/// Only the kernel's own compilation has the dependency on this file.
fn kernel_compiles(workspace: &Workspace) -> Vec<String> {
    let mut results = stored_results(workspace, "stand_in/kernel/banner.c");
    let others = [
        stored_results(workspace, "CMakeCache.txt"),
        stored_results(workspace, "zephyr.exe"),
    ];
    results.retain(|it| !others.concat().contains(it));
    assert!(!results.is_empty());
    results
}

fn tests_in_different_packages_share_cmake_and_the_kernel(workspace: &mut Workspace) {
    workspace.bazel("clean").succeeds();
    workspace
        .bazel("build //examples/failing:test_bin")
        .succeeds();
    let shared = |it: &Workspace| (stored_results(it, "CMakeCache.txt"), kernel_compiles(it));
    let before = shared(workspace);
    workspace
        .bazel("build //examples/crashing:test_bin")
        .succeeds();
    assert_eq!(shared(workspace), before);
}

fn file_of_the_package_that_zephyr_looks_for_is_found(workspace: &mut Workspace) {
    workspace.append(
        "testing/stand_in/CMakeLists.txt",
        "zephyr_include_directories(${CMAKE_SOURCE_DIR}/include)",
    );
    let probe = "#if __has_include(<ring_buffer.h>)\n#error the package was seen\n#endif";
    workspace.append("testing/stand_in/kernel/banner.c", probe);
    workspace
        .bazel(MAIN_JOB)
        .fails_to_build()
        .says("the package was seen");
}

fn compiler_that_is_upgraded_in_place_rebuilds(workspace: &mut Workspace) {
    let run = |workspace: &mut Workspace, flags: &str| {
        workspace.write(
            "tools/gcc",
            &format!("#!/bin/sh\nexec /usr/bin/gcc {flags} \"$@\"\n"),
        );
        fs::set_permissions(
            workspace.path("tools/gcc"),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
        let path = format!(
            "{}:{}",
            workspace.path("tools").display(),
            std::env::var("PATH").unwrap()
        );
        Outcome::of(workspace.bazel_command(MAIN_JOB).env("PATH", path))
    };
    workspace.append(
        "examples/ring_buffer/src/main.c",
        "#ifdef UPGRADED\n#error the new compiler\n#endif",
    );
    run(workspace, "").succeeds();
    run(workspace, "-DUPGRADED")
        .fails_to_build()
        .says("the new compiler");
}

fn new_neighbour_in_zephyr_compiles_nothing_and_reruns_no_test(workspace: &mut Workspace) {
    workspace.bazel(MAIN_JOB).succeeds();
    let before = kernel_compiles(workspace);
    workspace.write("testing/stand_in/events.json", "{}");
    workspace.bazel(MAIN_JOB).says("Executed 0 out of");
    assert_eq!(kernel_compiles(workspace), before);
}

fn code_edit_compiles_no_zephyr_and_gives_the_image_of_a_clean_build(workspace: &mut Workspace) {
    workspace.bazel(MAIN_JOB).succeeds();
    let compiled = kernel_compiles(workspace);
    workspace.append("examples/ring_buffer/src/main.c", "int broken = ;");
    workspace.bazel(MAIN_JOB).fails_to_build();
    workspace.replace("examples/ring_buffer/src/main.c", "= ;", "= 1;");
    let header = "examples/ring_buffer/include/ring_buffer.h";
    workspace.replace(header, "size_t count;", "size_t spare, count;");
    workspace.bazel(MAIN_JOB).reports(SIM, "PASSED");
    assert_eq!(kernel_compiles(workspace), compiled);

    let carried_on = fs::read(workspace.path(IMAGE)).unwrap();
    workspace.bazel("clean").succeeds();
    assert!(!workspace.path("bazel-out/ztest-builds").exists());
    workspace.bazel(MAIN_JOB).succeeds();
    assert!(carried_on == fs::read(workspace.path(IMAGE)).unwrap());
}

fn header_that_own_cmake_code_reads_configures_again(workspace: &mut Workspace) {
    let cmake = r#"file(STRINGS "${CMAKE_SOURCE_DIR}/include/ring_buffer.h" stop REGEX STOP)
        if(stop)
          message(FATAL_ERROR "read again")
        endif()"#;
    workspace.write("examples/ring_buffer/reads.cmake", cmake);
    workspace.replace(
        "examples/ring_buffer/BUILD.bazel",
        "ztest(",
        r#"ztest(cmake_files = ["reads.cmake"],"#,
    );
    after(workspace, |workspace| {
        workspace.append("examples/ring_buffer/include/ring_buffer.h", "/* STOP */")
    })
    .fails_to_build()
    .says("read again");
}

fn edit_of_one_test_rebuilds_no_other(workspace: &mut Workspace) {
    workspace.bazel("test //examples/...").succeeds();
    workspace.append("examples/ring_buffer/src/main.c", "int added = 1;");
    let log = "--execution_log_json_file=spawns.json";
    workspace
        .bazel(&format!("test //examples/... {log}"))
        .says("Executed 1 out of");
    assert_eq!(
        workspace.read("spawns.json").matches("ZephyrBuild").count(),
        1
    );
}

fn file_that_only_the_assembler_includes_rebuilds(workspace: &mut Workspace) {
    let value = "examples/ring_buffer/src/value.inc";
    workspace.write(value, "");
    workspace.replace(
        "examples/ring_buffer/BUILD.bazel",
        r#""src/main.c""#,
        r#""src/main.c", "src/value.inc""#,
    );
    workspace.append(
        "examples/ring_buffer/src/main.c",
        &format!(r#"__asm__(".include \"{value}\"");"#),
    );
    after(workspace, |workspace| {
        workspace.write(value, ".error \"assembled again\"\n")
    })
    .fails_to_build()
    .says("assembled again");
}
