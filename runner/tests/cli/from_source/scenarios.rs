//! Which scenarios are built, and what becomes of each.

use std::fs;

use super::{Project, case};
use crate::{run, runner};

fn scenarios_of(outcome: &test_support::runner::Outcome) -> Vec<String> {
    let name = |image: serde_json::Value| format!("{} {}", image["board"], image["scenario"]);
    outcome
        .images()
        .into_iter()
        .map(name)
        .map(|it| it.replace('"', ""))
        .collect()
}

fn with_four_scenarios() -> Project {
    let project = Project::new();
    let scenarios = "a.plain: {tags: [quick]}, \
        a.options: {extra_configs: [CONFIG_ONE=1], extra_args: [CONFIG_TWO=2], filter: CONFIG_ONE}, \
        a.filtered: {filter: CONFIG_ONE}, a.arm: {platform_allow: [qemu_cortex_m0]}";
    let body = "\n#ifdef CONFIG_ONE\nzassert_equal(CONFIG_ONE + CONFIG_TWO, 3);\n#endif\n";
    project.add("a", scenarios, body);
    project
}

#[test]
fn each_scenario_is_built_with_its_options_or_counted_as_left_out() {
    let project = with_four_scenarios();
    let outcome = project.run("--out out").finish();
    outcome
        .is(0, "test_it=pass, test_it=pass")
        .says("left out 2 scenarios");
    assert_eq!(
        scenarios_of(&outcome),
        ["native_sim/native a.options", "native_sim/native a.plain"]
    );
    project
        .run("--show-left-out")
        .finish()
        .says("a.arm on native_sim/native: Not in testsuite platform allow list")
        .says("a.filtered on native_sim/native: its filter is false: CONFIG_ONE");
}

#[test]
fn platforms_tags_and_names_choose_scenarios() {
    let project = with_four_scenarios();
    let outcome = project
        .run("--out out -p native_sim -p qemu_cortex_m0 --tag quick")
        .finish();
    outcome.is(0, "test_it=pass, test_it=pass");
    assert_eq!(
        scenarios_of(&outcome),
        [
            "native_sim/native a.plain",
            "qemu_cortex_m0/nrf51822 a.plain"
        ]
    );
    let outcome = project
        .run("--out out -s a.opt* --filter s.test_it")
        .finish();
    assert_eq!(
        scenarios_of(outcome.is(0, "test_it=pass")),
        ["native_sim/native a.options"]
    );
}

#[test]
fn a_run_that_would_build_nothing_fails() {
    let project = with_four_scenarios();
    for (options, code, cause) in [
        ("-s a.filtered", 4, "its filter is false"),
        ("--tag absent", 4, "tag filter"),
        ("-s a.plain -s absent", 4, "no scenario `absent`"),
        ("-p absent", 2, "unrecognized platform - absent"),
        ("--no-build", 2, "cannot be run with --no-build"),
        ("absent", 2, "there is no testcase.yaml"),
        ("--build-cache-size 20", 2, "with its unit"),
    ] {
        assert_eq!(
            project.run(options).finish().says(cause).code,
            Some(code),
            "{options}"
        );
    }
    let outcome = project
        .run("")
        .env("ZEPHYR_BASE", project.path("tests"))
        .finish();
    outcome.only_fails(2, "usage", "is not a Zephyr");
    assert_eq!(
        project
            .runner("list", "tests")
            .finish()
            .says("ztest-runner build")
            .code,
        Some(2)
    );
}

#[test]
fn all_three_names_of_a_scenario_file_count_and_a_build_among_the_sources_does_not() {
    let project = Project::new();
    for name in ["sample", "testcase", "tests"] {
        project.add(name, &format!("{name}: {{}}"), "");
        let dir = project.path(&format!("tests/{name}"));
        fs::rename(dir.join("testcase.yaml"), dir.join(format!("{name}.yaml"))).unwrap();
    }
    project.write("tests/build/CMakeCache.txt", "");
    project.write("tests/build/copied/testcase.yaml", "not: [yaml");
    project
        .run("")
        .finish()
        .is(0, "test_it=pass, test_it=pass, test_it=pass");
}

#[test]
fn a_failed_build_is_a_failed_test_until_it_is_mended() {
    let project = Project::with_one_test();
    project.add("b", "b: {}", "int unused;");
    let first = project.run("--out out").finish();
    first.is(1, "test_it=pass, b=build");
    let message = first.images()[1]["cases"][0]["message"].to_string();
    assert!(
        message.contains("b/src/main.c:3:25: error: unused variable"),
        "{message}"
    );
    first.says("int unused;");

    let rerun = || {
        project
            .run("--rerun-failed")
            .arg(first.dir.path().join("out"))
            .finish()
    };
    rerun().is(1, "b=build");
    project.write("tests/b/src/main.c", &case(""));
    rerun().is(0, "test_it=pass");
}

#[test]
fn a_failure_names_its_source_and_the_command_that_runs_it_again() {
    let project = Project::new();
    project.add("a", "a: {}", "zassert_true(false);");
    let outcome = project.run("").finish();
    outcome
        .is(1, "test_it=assertion")
        .says("tests/a/src/main.c:3");
    outcome.says("/tests --filter s.test_it --scenario=a --platform=native_sim/native");
}

#[test]
fn a_test_runs_while_another_is_still_being_built() {
    let project = Project::with_one_test();
    project.add("b", "b: {}", "");
    let gate = project.path("gate");
    let wait = format!("while [ ! -e {} ]\ndo sleep 0.05\ndone", gate.display());
    project.append(
        "tests/b/CMakeLists.txt",
        &format!("execute_process(COMMAND sh -c \"{wait}\")"),
    );
    let running = project.run("--jobs 2").spawn();
    running.wait_until_it_says("a on native_sim/native: 1 passed");
    fs::write(gate, "").unwrap();
    running.finish().is(0, "test_it=pass, test_it=pass");
}

#[test]
fn an_interrupted_build_is_no_pass() {
    let project = Project::with_one_test();
    project.add("b", "b: {}", "");
    project.append(
        "tests/b/CMakeLists.txt",
        "execute_process(COMMAND sleep 20)",
    );
    let running = project.run("--jobs 2").spawn();
    running.wait_until_it_says("a on native_sim/native: 1 passed");
    running.signal(nix::sys::signal::Signal::SIGTERM);
    assert_eq!(
        running.finish().says("stopped before it was built").code,
        Some(143)
    );
}

#[test]
fn what_build_writes_can_be_run_and_bundled_without_the_cache() {
    let project = with_four_scenarios();
    project.add("b", "b: {}", "broken");
    let out = project.path("built");
    let build = || {
        project
            .runner("build", "tests")
            .args("-p qemu_cortex_m0 --out")
            .arg(&out)
            .finish()
    };
    assert_eq!(build().says("3 images; 1 build failed").code, Some(1));
    project.write("built/notes.txt", "kept");
    fs::remove_dir_all(project.path("cache")).unwrap();
    run(&out)
        .finish()
        .is(1, "test_it=pass, test_it=pass, test_it=pass, b=build")
        .says("undeclared");

    fs::remove_dir_all(project.path("tests/b")).unwrap();
    assert_eq!(build().code, Some(0));
    assert!(project.path("built/notes.txt").exists());
    let mistyped = project.runner("build", "tests").args("-p absent --out");
    assert_eq!(mistyped.arg(&out).finish().code, Some(2));
    let bundle = project.path("all.zip");
    assert_eq!(
        runner("bundle")
            .arg(&out)
            .arg("--out")
            .arg(&bundle)
            .finish()
            .code,
        Some(0)
    );
    run(bundle)
        .finish()
        .is(0, "test_it=pass, test_it=pass, test_it=pass");

    let foreign = project
        .runner("build", "tests")
        .arg("--out")
        .arg(project.path("tests"))
        .finish();
    assert_eq!(foreign.says("is not empty").code, Some(2));
}

#[test]
fn a_boards_image_gets_a_new_run_id_whenever_it_changes() {
    let project = Project::with_one_test();
    let dir = project.path("built/bbc_microbit_nrf51822/build_1/a");
    let build = || {
        let runner = project
            .runner("build", "tests")
            .args("-p bbc_microbit --out");
        assert_eq!(runner.arg(project.path("built")).finish().code, Some(0));
        let id = fs::read_to_string(dir.join("run_id.txt")).unwrap();
        let image = fs::read(dir.join("zephyr/zephyr.bin")).unwrap();
        assert!(memchr::memmem::find(&image, id.as_bytes()).is_some());
        id
    };
    let first = build();
    assert_eq!(build(), first);
    project.write("tests/a/src/main.c", &case("printk(\"new\");"));
    assert_ne!(build(), first);
}

#[test]
fn a_changed_header_selects_the_other_applications_that_include_it() {
    let project = Project::with_one_test();
    project.write("tests/a/src/shared.h", "");
    project.add("b", "b: {}", "\n#include \"../../a/src/shared.h\"\n");
    project.add("c", "c: {}", "");
    let runner = project.run("--out out --select");
    let outcome = runner.arg(project.path("tests/a/src/shared.h")).finish();
    assert_eq!(
        scenarios_of(&outcome),
        ["native_sim/native a", "native_sim/native b"]
    );
}

#[test]
fn no_stray_file_hides_a_scenario() {
    let project = Project::new();
    project.add("group/a", "a: {}", "");
    project.write("tests/group/a/tests.yaml", "tests: {b: {}}");
    for name in ["build.log", "twister.json", "a/testplan.json"] {
        project.write(&format!("tests/group/{name}"), "");
    }
    project.run("").finish().is(0, "test_it=pass, test_it=pass");
}

#[test]
fn a_missing_dependency_fails_the_build_as_it_does_under_ninja() {
    let project = Project::with_one_test();
    project.write("tests/needed.txt", "");
    let lists =
        "add_custom_target(more ALL COMMAND true DEPENDS ${CMAKE_SOURCE_DIR}/../needed.txt)";
    project.append("tests/a/CMakeLists.txt", lists);
    project.run("").finish().is(0, "test_it=pass");
    fs::remove_file(project.path("tests/needed.txt")).unwrap();
    project
        .run("")
        .finish()
        .only_fails(1, "build", "needed.txt is needed");
}

#[test]
fn fail_fast_ends_a_build_that_hangs() {
    for cache in ["", "--build-cache off"] {
        let project = Project::new();
        project.add("a", "a: {}", "zassert_true(false);");
        project.add("b", "b: {}", "");
        project.append(
            "tests/b/CMakeLists.txt",
            "while(TRUE)\nexecute_process(COMMAND sleep 1)\nendwhile()",
        );
        let outcome = project.run("--fail-fast --jobs 2").args(cache).finish();
        assert_eq!(outcome.says("stopped before it was built").code, Some(1));
    }
}
