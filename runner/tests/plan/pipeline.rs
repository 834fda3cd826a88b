//! From a git change, through a plan and parallel jobs, to one report.

use test_support::{junit, repository};

use crate::project::Project;

const APPS: [&str; 4] = [
    "frame_parser",
    "moving_average",
    "ring_buffer",
    "second_ring",
];

fn build(project: &Project) {
    let stand_in = repository().join("testing/stand_in");
    for app in APPS {
        project.shell(&format!(
            "export ZEPHYR_BASE='{}'
             [ -d build/{app} ] || cmake -GNinja -DBOARD=native_sim -S tests/{app} -B build/{app}
             ninja -C build/{app}",
            stand_in.display()
        ));
    }
}

#[test]
fn a_change_is_tested_by_parallel_jobs_whose_report_shows_the_failure_and_a_lost_job() {
    let project = Project::empty();
    let examples = repository().join("examples");
    let commit = "git add tests; git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -qm change";
    project.shell(&format!(
        "git init -q; mkdir tests; cp -r '{0}/frame_parser' '{0}/moving_average' '{0}/ring_buffer' tests
         cp -r tests/ring_buffer tests/second_ring; {commit}",
        examples.display()
    ));
    build(&project);
    let images = APPS.map(|app| format!("build/{app}")).join(" ");
    project.exits(0, &format!("run {images} --out main"));

    let add_case = |app: &str, body: &str| {
        let file = format!("tests/{app}/src/main.c");
        let suite = "ZTEST_SUITE(added, NULL, NULL, NULL, NULL, NULL);";
        project.write(
            &file,
            format!(
                "{}\n{suite}\nZTEST(added, test_{app}) {{ {body} }}\n",
                project.read(&file)
            ),
        );
    };
    add_case("frame_parser", "");
    add_case("ring_buffer", "zassert_equal(1, 2);");
    project.shell(commit);
    build(&project);

    let by_bytes = project.plan(&format!("{images} --changed-since main --parallelism 2"));
    let plan = project.plan(&format!(
        "{images} --select-command 'git diff --name-only HEAD~1' --timings main --parallelism 2"
    ));
    assert_eq!((&plan.tests, &plan.jobs), (&by_bytes.tests, &by_bytes.jobs));
    let chosen = plan.tests.iter().filter(|test| test.is_chosen);
    assert_eq!(
        Vec::from_iter(chosen.clone().map(|test| test.id.name())),
        ["frame_parser", "ring_buffer"]
    );

    let jobs = ["0", "1"].map(|job| {
        let command = project.command(&format!(
            "run --plan plan.json --plan-id {} --out results/{job}",
            plan.id
        ));
        command
            .env("BUILDKITE_PARALLEL_JOB", job)
            .env("BUILDKITE_PARALLEL_JOB_COUNT", "2")
            .spawn()
    });
    let codes = jobs.map(|job| job.finish().says("2 of 4 tests").code.unwrap());
    assert_eq!(codes.iter().sum::<i32>(), 1);

    project.exits(
        1,
        "report results --plan plan.json --xml all.xml --html all.html",
    );
    let entries = junit::read(&project.read("all.xml"));
    assert_eq!(
        entries.len(),
        chosen.map(|test| test.case_count).sum::<usize>()
    );
    let failed = entries.iter().filter(|entry| entry.has_failed());
    assert_eq!(
        Vec::from_iter(failed.map(|entry| &entry.name)),
        ["test_ring_buffer"]
    );
    assert!(project.read("all.html").contains("<html"));

    let failed_job = codes.iter().position(|code| *code == 1).unwrap();
    project.shell(&format!("rm -r results/{failed_job}"));
    project.exits(1, "report results");
    project.exits(0, "report results --partial");
    let lost = project.command("report results --plan plan.json").finish();
    assert_ne!(lost.says("its result is missing").code, Some(0));
}
