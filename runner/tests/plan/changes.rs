//! `--changed-since`.

use test_support::firmware::Firmware;
use test_support::runner::script;

use crate::project::{ALL_CASES, IMAGES, Project, firmware, planned_cases};

fn changed(project: &Project, images: &str) -> String {
    planned_cases(&project.plan(&format!("{images} --changed-since before")))
}

#[test]
fn only_an_image_with_other_bytes_is_selected() {
    let project = Project::new();
    assert_eq!(changed(&project, IMAGES), ALL_CASES);
    project.exits(0, &format!("run {IMAGES} --out before"));
    assert_eq!(changed(&project, IMAGES), "");
    project.exits(0, &format!("bundle {IMAGES} --out all.zip"));
    assert_eq!(changed(&project, "all.zip"), "");

    let code = "ZTEST_SUITE(link, NULL, NULL, NULL, NULL, NULL);\nZTEST(link, test_pair) { printk(\"new\"); }";
    project.add("radio", Firmware::from_code("radio", code));
    assert_eq!(changed(&project, IMAGES), "link.test_pair");
    project.exits(
        0,
        &format!("run {IMAGES} --changed-since before --out before"),
    );
    assert_eq!(project.cases_run(&["before"]), "link.test_pair");
}

#[test]
fn another_run_id_and_other_debug_information_are_no_change() {
    for board in ["native_sim", "qemu_cortex_m0"] {
        let project = Project::empty();
        let build = |id: &str| {
            let radio = firmware("radio", "link.test_pair").board(board);
            project.add("radio", radio.define(&format!("TC_RUNID={id}")));
            project.write("radio/run_id.txt", id);
            // The settings of a build of twister's are sought in its sources.
            project.write("app/testcase.yaml", "tests:\n  radio:\n");
            let cache = format!(
                "\nAPPLICATION_SOURCE_DIR:PATH={}\n",
                project.path("app").display()
            );
            project.write("radio/CMakeCache.txt", cache);
        };
        build(&"a1".repeat(16));
        project.exits(0, "run radio --out before");
        build(&"b2".repeat(16));
        assert_eq!(changed(&project, "radio"), "", "{board}");

        project.write(
            "app/testcase.yaml",
            "tests:\n  radio:\n    ignore_faults: true\n",
        );
        assert_eq!(changed(&project, "radio"), "link.test_pair", "{board}");
    }
}

#[test]
fn a_pass_that_an_option_may_have_eased_does_not_count() {
    let project = Project::new();
    for option in ["--ignore-faults", "--expect-reboot", "-- -no-rt"] {
        project.exits(0, &format!("run radio --out before {option}"));
        assert_eq!(changed(&project, "radio"), "link.test_pair", "{option}");
    }
}

#[test]
fn a_pass_counts_only_for_its_board_and_for_the_cases_that_it_ran() {
    let project = Project::new();
    project.exits(0, "run crc --shard 1/2 --out before/1");
    assert_eq!(
        changed(&project, "crc"),
        "crc16.test_empty crc16.test_known crc32.test_empty"
    );
    project.exits(0, "run crc --shard 2/2 --out before/2");
    assert_eq!(changed(&project, "crc"), "");

    project.exits(0, "run radio --out before/3");
    project.shell("sed -i s/native_sim/other_board/ before/3/record.json");
    assert_eq!(changed(&project, "radio"), "link.test_pair");
}

#[test]
fn what_failed_was_flaky_or_was_not_run_is_selected_again() {
    let project = Project::new();
    project.add("failing", Firmware::example("failing"));
    project.write("quarantine.yaml", "- scenarios: [radio]\n");
    project.exits(
        1,
        "run failing motor radio --quarantine-list quarantine.yaml --out before",
    );
    let plan = project.plan("failing motor radio --changed-since before");
    assert_eq!(crate::project::tests_by_job(&plan), "failing radio");

    let earlier =
        r#""earlier_failures": [{"kind": "crash", "message": "", "detail": "", "output": ""}]"#;
    let record = project
        .read("before/record.json")
        .replace(r#""earlier_failures": []"#, earlier);
    project.write("before/record.json", record);
    assert_eq!(
        changed(&project, "motor"),
        "drive.test_brake drive.test_stall"
    );
}

#[test]
fn a_script_and_an_image_that_was_filtered_blind_are_selected_again() {
    let project = Project::new();
    script(&project.path(""), "wrapper", "exec radio/zephyr/zephyr.exe");
    project.shell("strip -o stripped crc/zephyr/zephyr.exe");
    project.exits(0, "run wrapper --out before/1");
    project.exits(0, "run stripped --filter crc32 --out before/2");
    assert_eq!(changed(&project, "wrapper stripped"), "stripped wrapper");
    project.exits(0, "run stripped --out before/3");
    assert_eq!(changed(&project, "wrapper stripped"), "wrapper");
}

#[test]
fn a_signed_file_is_part_of_a_boards_image() {
    let project = Project::empty();
    project.add(
        "radio",
        firmware("radio", "link.test_pair").board("bbc_microbit"),
    );
    project.shell("sed -i 's/hex_file: .*/hex_file: zephyr.signed.hex/' radio/zephyr/runners.yaml");
    let fingerprint = |signed: &str| {
        project.write("radio/zephyr/zephyr.signed.hex", signed);
        project.plan("radio").tests.remove(0).fingerprint.unwrap()
    };
    assert_eq!(fingerprint("one key"), fingerprint("one key"));
    assert_ne!(fingerprint("one key"), fingerprint("another key"));
}

#[test]
fn a_failed_build_is_always_in_a_job() {
    let project = Project::new();
    let entry = r#"{"name": "app.broken", "platform": "native_sim", "status": "error", "reason": "Build failure"}"#;
    project.write(
        "out/twister.json",
        format!(r#"{{"testsuites": [{entry}]}}"#),
    );
    project.exits(1, "run out radio --out before");
    assert_eq!(changed(&project, "out radio"), "app.broken");
    project
        .exits(1, "run --plan plan.json")
        .says("the build failed");
    assert_eq!(
        planned_cases(&project.plan("out radio --select link")),
        "app.broken link.test_pair"
    );
}
