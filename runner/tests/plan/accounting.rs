//! Ways in which a failure, or a test that never ran, could drop out of the results.

use test_support::firmware::Firmware;

use crate::project::{Project, firmware};

/// `good` and `other` pass, and `zbad` fails.
fn project() -> Project {
    let project = Project::empty();
    project.add("good", firmware("radio", "link.test_pair"));
    project.add("other", firmware("radio", "link.test_pair"));
    project.add("zbad", Firmware::example("failing"));
    project
}

#[test]
fn a_missing_shard_fails_a_report_unless_it_is_one_jobs_own() {
    let project = project();
    project.plan("good other --parallelism 2");
    project.exits(0, "run --plan plan.json --shard 1/2 --out planned");
    project.exits(
        0,
        "run good other --shard 2/2 --xml xml/2.xml --out sharded",
    );
    for (results, missing) in [("planned", "2/2"), ("xml", "1/2"), ("sharded", "1/2")] {
        let lack = format!("lack --shard {missing}");
        project.exits(1, &format!("report {results}")).says(&lack);
        project
            .exits(0, &format!("report {results} --partial"))
            .says(&lack);
    }
}

#[test]
fn results_of_another_image_do_not_satisfy_a_plan() {
    let project = project();
    project.plan("good");
    project.exits(0, "run --plan plan.json --xml old/1.xml");
    project.exits(0, "run good --out seeded -- -no-rt");
    project.exits(0, "report old --plan plan.json");
    project.add("good", firmware("radio", "link.test_pear"));
    project.plan("good");
    for results in ["old", "seeded"] {
        project.exits(1, &format!("report {results} --plan plan.json"));
    }
}

#[test]
fn an_xml_file_that_is_damaged_from_its_first_byte_fails_a_report() {
    let project = project();
    project.exits(0, "run good --xml results/1.xml");
    let after_a_warning = format!("warning: low disk\n{}", project.read("results/1.xml"));
    for damaged in [after_a_warning.into_bytes(), vec![0; 3000]] {
        project.write("results/2.xml", damaged);
        project.exits(2, "report results").says("2.xml");
    }
}

#[test]
fn another_tools_word_for_a_failure_is_no_pass() {
    let project = Project::empty();
    for case in [
        r#"<testcase name="a" status="FAILED"/>"#,
        r#"<testcase name="a" status="notrun"><skipped message="Unable to find executable"/></testcase>"#,
    ] {
        project.write(
            "other.xml",
            format!(r#"<testsuite><testcase name="b"/>{case}</testsuite>"#),
        );
        project.exits(1, "report other.xml --strict");
    }
}

#[test]
fn a_refused_command_line_replaces_the_last_runs_results() {
    let project = project();
    for mistake in ["good --shard /4", "--rerun-failed missing"] {
        project.exits(0, "run good --xml results.xml --out out");
        project.exits(2, &format!("run {mistake} --xml results.xml --out out"));
        project.exits(2, "report results.xml");
        project.exits(2, "report out");
    }
}

#[test]
fn a_failure_of_the_same_bytes_outranks_their_pass() {
    let project = project();
    project.exits(0, "run good --out history/1");
    let failing = project.read("history/1/record.json").replace(
        r#""status": "passed""#,
        r#""status": "failed", "kind": "crash", "message": "", "detail": """#,
    );
    assert!(
        project
            .plan("good --changed-since history")
            .parts()
            .next()
            .is_none()
    );
    project.write("history/2/record.json", failing);
    assert!(
        project
            .plan("good --changed-since history")
            .parts()
            .next()
            .is_some()
    );
}

#[test]
fn a_select_command_fails_if_any_part_of_its_pipe_does() {
    project().exits(2, "run zbad --select-command 'false | sort -u'");
}

#[test]
fn selectors_on_one_line_each_count() {
    let project = project();
    for selectors in ["good zbad", "good,zbad"] {
        let run = project.command("run good other zbad --select-env CHANGED");
        assert_eq!(
            run.env("CHANGED", selectors).finish().code,
            Some(1),
            "{selectors}"
        );
    }
}

#[test]
fn a_flashed_file_that_was_patched_after_linking_is_a_change() {
    let project = Project::empty();
    let fingerprint = || project.plan("board").tests[0].fingerprint.clone().unwrap();
    let build = || {
        project.add(
            "board",
            firmware("radio", "link.test_pair").board("bbc_microbit"),
        )
    };
    build();
    let as_linked = fingerprint();
    project.shell("rm board/zephyr/zephyr.hex board/zephyr/zephyr.bin");
    assert_eq!(fingerprint(), as_linked);

    let patch = "cd board/zephyr; printf patched | dd of=zephyr.bin bs=1 seek=300 conv=notrunc";
    let as_hex = "arm-none-eabi-objcopy -I binary -O ihex zephyr.bin zephyr.hex; rm zephyr.bin";
    for change in [patch.to_owned(), format!("{patch}; {as_hex}")] {
        build();
        project.shell(&change);
        assert_ne!(fingerprint(), as_linked, "{change}");
    }
}

#[test]
fn a_shards_record_is_rerun_whole_and_by_no_other_shard() {
    let project = project();
    project.exits(1, "run good other zbad --shard 2/2 --out out");
    project.exits(1, "run --rerun-failed out --shard 2/2 --out out");
    project
        .exits(2, "run --rerun-failed out --shard 1/2 --out out")
        .says("of shard 2/2");
    project.exits(1, "run --rerun-failed out");
}

#[test]
fn shards_that_chose_different_tests_do_not_add_up() {
    let project = project();
    project.exits(0, "run good other --shard 1/2 --out out/1");
    project.exits(0, "run good other --shard 2/2 --out out/2 --select good");
    project.exits(1, "report out").says("lack --shard");
}

#[test]
fn a_name_that_no_image_lists_may_be_a_scripts_case() {
    let project = project();
    project.shell("printf '#!/bin/sh\\nexit 1\\n' >script; chmod +x script");
    project.exits(1, "run good script --select good --select hidden_suite");
    project.exits(0, "run good script --select good");
}

/// It crashes outside any case once. From then on its one case gives `result`.
fn crashing_once(result: &str) -> Project {
    let project = Project::empty();
    let lines = format!(
        "echo Running TESTSUITE s; [ -e seen ] || {{ touch seen; kill -SEGV $$; }}
        echo START - test_a; echo ' {result} - test_a in 0.001 seconds'
        echo TESTSUITE s succeeded; echo PROJECT EXECUTION SUCCESSFUL"
    );
    project.write("lines", lines);
    project.shell("printf '#!/bin/sh\\n. ./lines\\n' >script; chmod +x script");
    project
}

#[test]
fn a_run_that_only_skips_does_not_clear_a_crash() {
    for (result, after_retry, after_rerun) in [("PASS", 0, 0), ("SKIP", 1, 4)] {
        crashing_once(result).exits(after_retry, "run ./script --retries 1");
        let project = crashing_once(result);
        project.exits(1, "run ./script --out out");
        project.exits(after_rerun, "run --rerun-failed out");
    }
}

#[test]
fn a_pass_of_the_same_bytes_on_a_rerun_is_flaky() {
    let code = r#"#include <unistd.h>
        ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_a) { zassert_ok(access("mended", F_OK)); }"#;
    let project = Project::empty();
    project.add("moody", Firmware::from_code("moody", code));
    project.exits(1, "run moody --out first");
    project.write("mended", "");
    project
        .exits(0, "run --rerun-failed first --out same")
        .says("1 flaky");
    project.exits(1, "report same --strict");

    project.add("moody", firmware("moody", "s.test_a"));
    project.exits(0, "run --rerun-failed first --out changed");
    project.exits(0, "report changed --strict");
}
