//! Jobs that are benches. Planning touches no board.

use crate::project::{Project, firmware, tests_by_job};

fn map(boards: &[(&str, &str, &str)]) -> String {
    let entry = |(id, platform, fixtures): &(&str, &str, &str)| {
        format!(
            "- {{connected: true, id: {id}, platform: {platform}, serial: /dev/{id}, fixtures: [{fixtures}]}}\n"
        )
    };
    boards.iter().map(entry).collect()
}

/// Four images for the micro:bit, `a` to `d`, of which `d` needs a loopback.
fn lab() -> Project {
    let project = Project::empty();
    for name in ["a", "b", "c", "d"] {
        project.add(
            name,
            firmware("radio", "link.test_pair").board("bbc_microbit"),
        );
    }
    project.write(
        "app/testcase.yaml",
        "tests:\n  d:\n    harness_config: {fixture: loopback}\n",
    );
    project.write(
        "d/CMakeCache.txt",
        format!(
            "\nAPPLICATION_SOURCE_DIR:PATH={}\n",
            project.path("app").display()
        ),
    );
    project.write("small.yaml", map(&[("s1", "bbc_microbit", "loopback")]));
    let plain = ["l1", "l2", "l3"].map(|id| (id, "bbc_microbit", ""));
    project.write("large.yaml", map(&plain));
    project.write("other.yaml", map(&[("o1", "nrf52840dk", "loopback")]));
    project
}

#[test]
fn a_test_goes_where_its_board_and_fixture_are_and_boards_count_as_capacity() {
    let project = lab();
    let plan = project
        .plan("a b c d --bench small=small.yaml --bench other=other.yaml --bench large=large.yaml");
    let names = Vec::from_iter(plan.jobs.iter().flat_map(|job| job.bench.as_deref()));
    assert_eq!(names, ["large", "other", "small"]);
    assert_eq!(tests_by_job(&plan), "a b c |  | d");
    assert_eq!(plan.jobs[0].estimate, plan.tests[0].estimate);

    project
        .exits(0, "list --plan plan.json --bench small")
        .says("\td\tlink.test_pair");
    project
        .exits(0, "run --plan plan.json --bench other")
        .says("other: nothing to do");
    project
        .exits(2, "run --plan plan.json --bench huge")
        .says("it has large, other, small");
    project
        .exits(2, "run --plan plan.json")
        .says("give --bench NAME");
}

#[test]
fn a_chosen_test_that_no_bench_can_run_is_refused() {
    let project = lab();
    project
        .exits(4, "plan a d --bench large=large.yaml")
        .says("no bench can run d on bbc_microbit")
        .says("large.yaml has no connected board for bbc_microbit/nrf51822 with fixture loopback");
    project.exits(0, "plan a d --bench large=large.yaml --select a");
    project
        .exits(2, "plan a --bench x=large.yaml --bench x=small.yaml")
        .says("two benches are named `x`");
    project
        .exits(2, "plan a --bench x=large.yaml --bench y=absent.yaml")
        .says("cannot read absent.yaml");
}

#[test]
fn each_bench_with_work_gets_its_own_steps_and_matrix_entry() {
    let project = lab();
    let template = "env:\n  PLAN: {{plan_id}}\nsteps:\n  - command: run --bench {{bench}}\n    agents:\n      queue: {{bench}}\nnotify: []\n";
    project.write("steps.yml", template);
    let benches = "--bench 01=small.yaml --bench idle=other.yaml --bench large=large.yaml";
    project.exits(0, &format!("plan a b c d {benches} --out plan.json --id 7 --buildkite steps.yml --github-output outputs")).says(
        "env:\n  PLAN: \"7\"\nsteps:\n  - command: run --bench 01\n    agents:\n      queue: \"01\"\n  \
         - command: run --bench large\n    agents:\n      queue: \"large\"\nnotify: []\n",
    );
    let entries =
        r#"[{"bench":"01","job":1,"shard":"1/3"},{"bench":"large","job":3,"shard":"3/3"}]"#;
    assert_eq!(
        project.read("outputs"),
        format!("plan_id=7\njobs=2\nmatrix={{\"include\":{entries}}}\n")
    );
}
