//! Choosing among images with selectors.

use test_support::runner::script;

use crate::project::{ALL_CASES, IMAGES, Project, firmware, planned_cases};

const MOTOR: &str = "drive.test_brake drive.test_stall";

#[test]
fn a_selector_is_a_test_a_suite_or_a_case() {
    let project = Project::new();
    for (selector, expected) in [
        ("motor", MOTOR),
        ("mot*", MOTOR),
        ("crc16", "crc16.test_empty crc16.test_known"),
        ("crc16.test_known", "crc16.test_known"),
        ("crc16::test_known", "crc16.test_known"),
        ("crc16.test_known[sizes/2]", "crc16.test_known"),
        ("crc.crc16.known", "crc16.test_known"),
        ("test_empty", "crc16.test_empty crc32.test_empty"),
        ("*.test_s*", "drive.test_stall"),
        (
            "native_sim/native\tcrc\tcrc32.test_empty",
            "crc32.test_empty",
        ),
    ] {
        assert_eq!(
            project.chosen(&format!("--select '{selector}'")),
            expected,
            "{selector}"
        );
    }
    assert_eq!(project.chosen(""), ALL_CASES);
    assert_eq!(
        project.chosen("--select motor --filter -*.test_brake"),
        "drive.test_stall"
    );
}

#[test]
fn a_command_may_print_blank_lines_crlf_and_duplicates_and_its_errors_pass_through() {
    let project = Project::new();
    let command =
        r#"--select-command 'echo thinking >&2; printf "\r\nmotor\r\n\n  motor \r\n# why\nlink"'"#;
    assert_eq!(project.chosen(command), format!("{MOTOR} link.test_pair"));
    project
        .exits(0, &format!("plan {IMAGES} {command}"))
        .says("thinking\n");
}

#[test]
fn selectors_come_from_a_file_in_any_encoding_or_from_a_variable() {
    let project = Project::new();
    let utf16 = "\u{feff}motor\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    for content in [
        Vec::from_iter(utf16),
        "\u{feff}motor".into(),
        "motor\0drive\0".into(),
    ] {
        project.write("wanted", content);
        assert_eq!(project.chosen("--select-file wanted"), MOTOR);
    }
    let run = project.command(&format!("run {IMAGES} --select-env WANTED --out out"));
    run.env("WANTED", "link\ncrc32")
        .finish()
        .says("2 of 3 tests (2 of 6 cases)");
    assert_eq!(
        project.cases_run(&["out"]),
        "crc32.test_empty link.test_pair"
    );
}

#[test]
fn a_source_that_fails_is_exit_code_2_and_leaves_no_plan() {
    let project = Project::new();
    for (option, cause) in [
        (
            "--select-command 'echo motor; exit 7'",
            "failed: exit status: 7",
        ),
        (
            "--select-command 'false; echo motor'",
            "failed: exit status: 1",
        ),
        ("--select-command ''", "failed: it is empty"),
        ("--select-command yes", "larger than 16 MiB"),
        ("--select-file crc", "it is not a regular file"),
        (
            "--select-file absent",
            "cannot read the selectors in absent",
        ),
        ("--select-env ABSENT", "the variable `ABSENT` is not set"),
    ] {
        project.plan(IMAGES);
        project
            .exits(2, &format!("plan {IMAGES} --out plan.json {option}"))
            .says(cause);
        assert!(!project.path("plan.json").exists(), "{option}");
    }
}

#[test]
fn a_command_that_prints_nothing_gives_an_empty_plan_whose_jobs_pass() {
    let project = Project::new();
    assert_eq!(project.chosen("--select-command true --parallelism 2"), "");
    project
        .exits(0, "run --plan plan.json --shard 2/2 --out out")
        .says("0 of 3 tests");
    assert_eq!(project.cases_run(&["out"]), "");
    project
        .exits(0, &format!("run {IMAGES} --select-command true"))
        .says("there is no selector");
    project.shell(&format!("rm -r {IMAGES}"));
    project.exits(0, "run --plan plan.json --shard 3/7");
}

#[test]
fn selectors_that_match_nothing_are_listed_and_alone_are_exit_code_4() {
    let project = Project::new();
    for command in ["plan", "run", "list"] {
        let line = format!("{command} {IMAGES} --select drive.test_stal");
        project
            .exits(4, &line)
            .says("`drive.test_stal`; nearest: drive.test_stall, ");
        project
            .exits(0, &format!("{line} --allow-no-tests"))
            .says("0 of 3 tests");
        project
            .exits(0, &format!("{line} --select link"))
            .says("1 selector matched no test: `drive.test_stal`");
    }
}

#[test]
fn a_path_selects_the_images_that_are_built_from_it_or_lie_under_it() {
    let project = Project::new();
    for name in IMAGES.split(' ') {
        let group = if name == "crc" { "lib" } else { "drivers" };
        let dir = project.path(format!("tests/{group}/{name}"));
        project.write(&format!("tests/{group}/{name}/src/main.c"), "");
        let cache = format!("\nAPPLICATION_SOURCE_DIR:PATH={}\n", dir.display());
        project.write(&format!("{name}/CMakeCache.txt"), cache);
    }
    project.write("README.md", "");
    project.write("drivers/pwm.c", "");
    for (paths, expected) in [
        ("tests/drivers/motor/src/main.c README.md", MOTOR),
        ("tests/drivers/motor/deleted.conf", MOTOR),
        ("./tests/lib/../drivers/motor/", MOTOR),
        ("motor/zephyr/zephyr.exe", MOTOR),
        ("tests/drivers", &format!("{MOTOR} link.test_pair")),
        ("tests/drivers/motor/src/main.c drivers/pwm.c", ALL_CASES),
        ("drivers/deleted.c", ALL_CASES),
    ] {
        project.write("changed", paths.replace(' ', "\n"));
        assert_eq!(project.chosen("--select-file changed"), expected, "{paths}");
    }
    project
        .exits(4, &format!("plan {IMAGES} --select README.md"))
        .says("no test depends on `README.md`");

    let mut from_below = project.command("list ../../crc ../../motor --select motor/src/main.c");
    from_below
        .command
        .current_dir(project.path("tests/drivers"));
    from_below
        .finish()
        .says("1 of 2 tests")
        .says("drive.test_brake");
}

#[test]
fn an_image_that_may_hold_a_selected_case_runs_whole() {
    let project = Project::new();
    script(&project.path(""), "wrapper", "exec radio/zephyr/zephyr.exe");
    project.add(
        "lto",
        firmware("lto", "drive.test_brake drive.test_stall").board("qemu_cortex_m0"),
    );
    project.shell("echo CONFIG_LTO=y >> lto/zephyr/.config");
    let plan = project.plan("crc lto wrapper --select drive.test_stall");
    assert_eq!(planned_cases(&plan), format!("{MOTOR} wrapper"));
    assert_eq!(
        planned_cases(&project.plan("radio wrapper --select radio")),
        "link.test_pair"
    );
    project
        .exits(4, "plan lto --filter drive.test_stall")
        .says("cannot be filtered");
}

#[test]
fn a_run_that_selects_shards_by_name_whatever_the_timings() {
    let project = Project::new();
    project.pretend_history(IMAGES, &[1.0, 50.0, 9.0]);
    for (out, options) in [
        ("1", "--shard 1/2"),
        ("2", "--shard 2/2 --timings history"),
        ("3", "--shard 2/2"),
    ] {
        project.exits(
            0,
            &format!("run {IMAGES} --select motor --select crc16 {options} --out {out}"),
        );
    }
    assert_eq!(
        project.cases_run(&["1", "2"]),
        format!("crc16.test_empty crc16.test_known {MOTOR}")
    );
    assert_eq!(project.cases_run(&["2"]), project.cases_run(&["3"]));
}

#[test]
fn a_rerun_command_repeats_no_selection_and_no_plan() {
    let project = Project::empty();
    project.add(
        "failing",
        test_support::firmware::Firmware::example("failing"),
    );
    let id = project.plan("failing").id;
    for options in [
        "failing --select failing --timings none --allow-no-tests",
        &format!("--plan plan.json --plan-id {id}"),
    ] {
        let said = project
            .exits(1, &format!("run {options} --timeout 9s"))
            .said;
        let rerun = said.lines().find(|line| line.contains("rerun:")).unwrap();
        assert!(
            rerun.ends_with("run failing --filter battery.test_overcharged_cell --timeout=9s"),
            "{rerun}"
        );
    }
}

#[test]
fn a_deleted_file_selects_everything_and_a_mistyped_name_nothing() {
    let project = Project::new();
    for path in [
        "drivers/gone/pwm.c",
        "src/Kconfig",
        "west.yml",
        "Kconfig.zephyr",
        ".gitmodules",
    ] {
        assert_eq!(
            project.chosen(&format!("--select {path}")),
            ALL_CASES,
            "{path}"
        );
    }
    for name in [
        "motr",
        "kernel.fifo",
        "drive.test_stal[sizes/2]",
        "native_sim/native\tcrc\tcrc32.test_emty",
        "doc/gone/index.rst",
    ] {
        project.exits(4, &format!("plan {IMAGES} --select '{name}'"));
    }
    for beside in ["--select motor", "--allow-no-tests"] {
        let chosen = project.chosen(&format!("--select signing.pem {beside}"));
        assert_eq!(chosen, ALL_CASES, "{beside}");
    }
}
