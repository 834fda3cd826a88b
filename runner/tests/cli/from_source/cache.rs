//! What the build cache spares, and what it survives.

use std::fs;
use std::path::PathBuf;

use nix::sys::signal::Signal;
use test_support::runner::eventually;
use walkdir::WalkDir;

use super::{Project, case, runs_of};

const PASSES: &str = "test_it=pass";
/// The stand-in compiles its kernel as one file.
const KERNEL: &str = "unity_0_c.c\n";

fn files_in(dir: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(dir).into_iter().flatten();
    entries
        .map(|entry| entry.into_path())
        .filter(|path| path.is_file())
}

#[test]
fn nothing_is_run_again_for_a_neighbour_or_for_the_same_bytes() {
    let project = Project::with_one_test();
    assert_eq!(runs_of(KERNEL, project.run_logged().is(0, PASSES)), 1);
    project.write("events.json", "{}");
    project.write("zephyr/include/unused.h", "");
    project.write("tests/a/src/main.c", &case(""));
    let outcome = project.run_logged();
    assert_eq!(runs_of("", outcome.is(0, PASSES)), 0, "{}", outcome.said);
}

#[test]
fn an_edit_of_a_source_runs_neither_cmake_nor_the_kernels_compiler() {
    let project = Project::with_one_test();
    project.run_logged().is(0, PASSES);
    project.write("tests/a/src/main.c", &case("ztest_test_skip();"));
    let outcome = project.run_logged();
    outcome.is(0, "test_it=skip");
    assert_eq!(
        ["-GNinja", KERNEL, "src/main.c"].map(|it| runs_of(it, &outcome) > 0),
        [false, false, true]
    );
    assert_eq!(
        fs::read_dir(project.path("cache/builds-1/builds"))
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn applications_share_a_kernel_unless_an_option_reaches_it() {
    let project = Project::with_one_test();
    project.add("b", "b: {extra_configs: [CONFIG_NOBODY_READS_THIS=y]}", "");
    project.add("c", "c: {extra_configs: [CONFIG_BOOT_BANNER=n]}", "");
    // The stand-in's kernel holds the symbols of all options, which Zephyr keeps in a file apart.
    let lists = fs::read_to_string(project.path("zephyr/CMakeLists.txt")).unwrap();
    project.write(
        "zephyr/CMakeLists.txt",
        &lists.replace("\"${OPTION_SYMBOLS_C}\"", ""),
    );
    let outcome = project.run_logged();
    assert_eq!(runs_of(KERNEL, outcome.is(0, &[PASSES; 3].join(", "))), 2);
}

#[test]
fn applications_with_the_same_fragments_share_kconfigs_script() {
    let project = Project::new();
    let script = "import sys\nprint(open(sys.argv[1]).read().count('\\n'), sys.argv[1], end='')";
    project.write("zephyr/kconfig.py", script);
    for (name, lines) in [("a", 1), ("b", 1), ("c", 2)] {
        let expected = format!(
            "{lines} {}",
            project.path(&format!("tests/{name}/prj.conf")).display()
        );
        project.add(
            name,
            &format!("{name}: {{}}"),
            &format!("zassert_str_equal(SAID, \"{expected}\");"),
        );
        project.append(&format!("tests/{name}/prj.conf"), &"\n".repeat(lines - 1));
        project.append(
            &format!("tests/{name}/CMakeLists.txt"),
            "execute_process(OUTPUT_VARIABLE said
               COMMAND ${Python3_EXECUTABLE} ${ZEPHYR_BASE}/kconfig.py ${CMAKE_SOURCE_DIR}/prj.conf)
             target_compile_definitions(app PRIVATE SAID=\"${said}\")",
        );
    }
    let outcome = project.run_logged();
    assert_eq!(
        runs_of("kconfig.py", outcome.is(0, &[PASSES; 3].join(", "))),
        2
    );
}

#[test]
fn a_damaged_cache_gives_the_right_image() {
    let project = Project::with_one_test();
    for is_cut_short in [false, true] {
        project.run("").finish().is(0, PASSES);
        let is_result = |path: &PathBuf| {
            path.ends_with("zephyr.exe") || is_cut_short || path.iter().any(|it| it == "steps")
        };
        for path in files_in(project.path("cache")).filter(is_result) {
            let mut bytes = fs::read(&path).unwrap();
            match bytes.len() {
                length if is_cut_short => bytes.truncate(length / 2),
                length => bytes[length - 1] ^= 1,
            }
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(runs_of(KERNEL, project.run_logged().is(0, PASSES)), 1);
    }
}

#[test]
fn a_build_that_is_killed_at_any_step_leaves_a_cache_that_works() {
    let project = Project::with_one_test();
    for steps in 1..8 {
        let body = format!("printk(\"round {steps}\\n\");");
        project.write("tests/a/src/main.c", &case(&body));
        let _ = fs::remove_dir_all(project.path("cache/builds-1/steps"));
        let running = project
            .run("")
            .env("ZTEST_RUNNER_LOG", "ztest_build=debug")
            .spawn();
        let said = || fs::read_to_string(running.dir.path().join("said")).unwrap();
        eventually("that many steps", || {
            said().matches("ran in").count() >= steps
        });
        running.signal(Signal::SIGKILL);
        let mut child = running.child;
        child.wait().unwrap();
        project
            .run("--verbose")
            .finish()
            .is(0, PASSES)
            .says(&format!("round {steps}"));
    }
}

#[test]
fn runs_at_the_same_time_compile_the_kernel_once() {
    let project = Project::with_one_test();
    let start = |_| {
        project
            .run("")
            .env("ZTEST_RUNNER_LOG", "ztest_build=debug")
            .spawn()
    };
    let running: Vec<_> = (0..4).map(start).collect();
    let compiles = running
        .into_iter()
        .map(|it| runs_of(KERNEL, it.finish().is(0, PASSES)));
    assert_eq!(compiles.sum::<usize>(), 1);
}

#[test]
fn the_cache_keeps_to_its_limit_without_losing_a_build_in_use() {
    let project = Project::new();
    let size = || -> u64 {
        files_in(project.path("cache"))
            .map(|it| it.metadata().unwrap().len())
            .sum()
    };
    project.add("a", "a: {}", "");
    project.run("").finish().is(0, PASSES);
    let limit = size() * 2;
    for number in 0..6 {
        project.add(
            "a",
            &format!("a{number}: {{extra_configs: [CONFIG_N={number}]}}"),
            "",
        );
        project
            .run(&format!("--build-cache-size {limit}B"))
            .finish()
            .is(0, PASSES);
        assert!(size() <= limit, "{} > {limit}", size());
    }
    project.add("b", "b: {}", "");
    project
        .run("--build-cache-size 1B")
        .finish()
        .is(0, &[PASSES; 2].join(", "));
}

#[test]
fn a_cache_that_is_switched_off_keeps_nothing() {
    let project = Project::with_one_test();
    fs::create_dir(project.path("tmp")).unwrap();
    for _ in 0..2 {
        let runner = project
            .run("--build-cache off")
            .env("TMPDIR", project.path("tmp"));
        runner.finish().is(0, PASSES).says("BUILT");
    }
    assert!(!project.path("cache").exists());
    assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_step_that_writes_among_the_sources_is_run_each_time() {
    let project = Project::with_one_test();
    project.append(
        "tests/a/CMakeLists.txt",
        "file(APPEND ${CMAKE_SOURCE_DIR}/count.txt x)",
    );
    for _ in 0..2 {
        project
            .run("")
            .finish()
            .is(0, PASSES)
            .says("cannot be reused");
    }
    assert_eq!(
        fs::read_to_string(project.path("tests/a/count.txt")).unwrap(),
        "xx"
    );
}

#[test]
fn a_source_that_is_edited_during_its_own_compilation_is_compiled_again() {
    let project = Project::with_one_test();
    let (source, edited) = (project.path("tests/a/src/main.c"), project.path("edited.c"));
    project.write("edited.c", &case("zassert_true(false);"));
    fs::create_dir(project.path("bin")).unwrap();
    let (source, edited) = (source.display(), edited.display());
    let edit = format!("case \"$*\" in *' {source}') cp {edited} {source};; esac");
    test_support::runner::script(
        &project.path("bin"),
        "gcc",
        &format!("/usr/bin/gcc \"$@\" || exit\n{edit}"),
    );
    project.run("").finish().is(0, PASSES);
    project.run("").finish().is(1, "test_it=assertion");
}
