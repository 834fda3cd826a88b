//! Keeping a plan, and following it.

use crate::project::{ALL_CASES, IMAGES, Project, firmware};

#[test]
fn the_jobs_of_a_plan_run_every_case_once_though_an_image_is_split() {
    let project = Project::new();
    project.pretend_history(IMAGES, &[90.0, 2.0, 1.0]);
    let plan = project.plan(&format!("{IMAGES} --timings history --parallelism 4"));
    assert_eq!(plan.parts().filter(|part| part.test == 0).count(), 3);
    for job in 1..=4 {
        project.exits(
            0,
            &format!("run --plan plan.json --shard {job}/4 --out {job}"),
        );
    }
    assert_eq!(project.cases_run(&["1", "2", "3", "4"]), ALL_CASES);
}

#[test]
fn the_same_inputs_in_any_order_give_the_same_plan() {
    let project = Project::new();
    let first = project.plan("crc motor radio --select crc16 --select motor --parallelism 2");
    let second = project.plan("radio motor crc --select motor --select crc16 --parallelism 2");
    assert_eq!(
        (&first.id, &first.tests, &first.jobs),
        (&second.id, &second.tests, &second.jobs)
    );
    assert_ne!(first.id, project.plan("crc motor radio --parallelism 2").id);
}

#[test]
fn a_retried_planning_step_keeps_its_plan() {
    let project = Project::new();
    let line = format!(
        "plan {IMAGES} --select-file wanted --timings history --parallelism 2 --out plan.json --id"
    );
    project.write("wanted", "crc\nmotor");
    project.exits(0, &format!("{line} build-7"));
    let first = project.read("plan.json");

    project.pretend_history(IMAGES, &[1.0, 90.0, 1.0]);
    project.write("wanted", "radio");
    project
        .exits(0, &format!("{line} build-7"))
        .says("already holds plan build-7, which is kept");
    project
        .exits(2, &format!("{line} build-7 --select crc"))
        .says("was made with other options");
    project.add(
        "radio",
        firmware("radio", "link.test_pair link.test_unpair"),
    );
    project
        .exits(2, &format!("{line} build-7"))
        .says("radio on native_sim/native has changed");
    assert_eq!(project.read("plan.json"), first);

    project
        .exits(0, &format!("{line} build-8"))
        .says("1 of 3 tests");
    project
        .exits(2, "run --plan plan.json --shard 1/2 --plan-id build-7")
        .says("is plan build-8, but this job is for plan build-7");
}

#[test]
fn a_plan_for_other_images_is_refused() {
    let project = Project::new();
    project.plan("crc motor --select crc");
    let refusal = |paths: &str, why: &str| {
        project
            .exits(2, &format!("run {paths} --plan plan.json --xml test.xml"))
            .says(why);
        assert!(
            project
                .read("test.xml")
                .contains("was made for other images")
        );
    };
    refusal(IMAGES, "radio on native_sim/native is not in the plan");
    refusal("motor", "crc on native_sim/native is missing");
    project.exits(0, "bundle crc --out own.zip");
    project
        .exits(0, "run own.zip --plan plan.json")
        .says("3 cases");

    // It was left out for what it was then.
    project.add(
        "motor",
        firmware("motor", "drive.test_brake drive.test_spin"),
    );
    refusal("", "motor on native_sim/native has changed");
}

#[test]
fn a_job_knows_its_number_from_buildkite_or_gitlab() {
    let project = Project::new();
    project.plan(&format!("{IMAGES} --parallelism 4"));
    let run = |options: &str, variables: [(&str, &str); 2]| {
        let command = project.command(&format!("run {options}"));
        variables
            .iter()
            .fold(command, |command, (name, value)| command.env(name, value))
            .finish()
    };
    let buildkite = |job, count| {
        [
            ("BUILDKITE_PARALLEL_JOB", job),
            ("BUILDKITE_PARALLEL_JOB_COUNT", count),
        ]
    };
    let gitlab = |job, count| [("CI_NODE_INDEX", job), ("CI_NODE_TOTAL", count)];
    for (options, variables, code, text) in [
        (
            "--plan plan.json",
            buildkite("0", "4"),
            0,
            "Job 1 1 test (3 cases)",
        ),
        (
            "--plan plan.json",
            gitlab("2", "4"),
            0,
            "Job 2 1 test (2 cases)",
        ),
        (
            "--plan plan.json",
            buildkite("3", "4"),
            0,
            "Job 4 nothing to do",
        ),
        (
            "--plan plan.json --shard 3/4",
            gitlab("1", "9"),
            0,
            "Job 3 ",
        ),
        (
            "--plan plan.json",
            gitlab("1", "3"),
            2,
            "has 4 jobs, but this is job 1/3",
        ),
        (
            "--plan plan.json",
            gitlab("0", "4"),
            2,
            "CI_NODE_INDEX, which counts from 1",
        ),
        (
            "--plan plan.json",
            gitlab("", "1"),
            2,
            "nothing says which this is",
        ),
        (IMAGES, gitlab("1", "4"), 0, "6 cases in 3 images"),
    ] {
        assert_eq!(
            run(options, variables).says(text).code,
            Some(code),
            "{text}"
        );
    }
}

#[test]
fn no_output_overwrites_an_input() {
    let project = Project::new();
    project.pretend_history("crc", &[1.0]);
    project.plan("crc");
    project.write("wanted", "crc");
    for (line, input) in [
        (
            "plan crc --timings history --out history/record.json",
            "history/record.json",
        ),
        ("plan crc --select-file wanted --out wanted", "wanted"),
        (
            "plan crc --out plan.json --github-output ./plan.json",
            "plan.json",
        ),
        ("run --plan plan.json --xml plan.json", "plan.json"),
        ("run crc --select-file wanted --xml wanted", "wanted"),
    ] {
        let before = project.read(input);
        project.exits(2, line).says("would be overwritten");
        assert_eq!(project.read(input), before);
    }
}

#[test]
fn an_output_replaces_only_a_file_of_its_own_kind() {
    let project = Project::new();
    project.exits(0, "run crc --out last");
    project.write("q.yaml", "[]");
    let exe = "crc/zephyr/zephyr.exe";
    for (line, file) in [
        ("run crc --quarantine-list q.yaml --html", "q.yaml"),
        ("run crc --hardware-map q.yaml --xml", "q.yaml"),
        ("run crc --rerun-failed last --xml", "last/record.json"),
        ("run crc --html", exe),
        ("run crc/zephyr/zephyr.exe --xml", "crc/zephyr/.config"),
        ("plan crc --out", exe),
        ("plan crc --out plan.json --github-output", exe),
        ("bundle crc --out", exe),
    ] {
        let read = || std::fs::read(project.path(file)).unwrap();
        let before = read();
        project
            .exits(2, &format!("{line} {file}"))
            .says("would be overwritten");
        assert!(read() == before, "{line}");
    }
    for line in [
        "run crc --xml crc/x --html crc/h",
        "run crc --changed-since last --out last --xml last/x",
        "run crc --rerun-failed last --out last",
        "plan crc --out crc/p --github-output crc/g",
        "bundle crc --out crc/b",
    ] {
        project.exits(0, line);
        project.exits(0, line);
    }
}

#[test]
fn a_plan_remembers_the_success_signature() {
    let project = Project::new();
    project.plan("radio --success-signature test_pair");
    project.exits(0, "run --plan plan.json --out out");
    assert_eq!(project.cases_run(&["out"]), "radio");
}
