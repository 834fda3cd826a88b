//! What `plan` gives GitHub and Buildkite.

use serde_json::{Value, json};
use test_support::repository;

use crate::project::{IMAGES, Project};

/// What goes to `buildkite-agent pipeline upload`.
fn pipeline(project: &Project, options: &str) -> Value {
    let line = format!("plan {IMAGES} --out plan.json --buildkite steps.yml {options}");
    let output = project.command(&line).command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_saphyr::from_str(&String::from_utf8(output.stdout).unwrap()).unwrap()
}

#[test]
fn githubs_outputs_are_appended_and_name_the_jobs_with_work() {
    let project = Project::new();
    project.write("outputs", "earlier=1\n");
    project.plan("crc motor --parallelism 3 --id a --github-output outputs");
    project.plan("crc --select-command true --id b --github-output outputs");
    assert_eq!(
        project.read("outputs"),
        "earlier=1\nplan_id=a\njobs=2\n\
         matrix={\"include\":[{\"job\":1,\"shard\":\"1/3\"},{\"job\":2,\"shard\":\"2/3\"}]}\n\
         plan_id=b\njobs=0\nmatrix={\"include\":[]}\n"
    );
}

#[test]
fn the_example_template_becomes_a_pipeline_or_no_step_at_all() {
    let project = Project::new();
    project.write(
        "steps.yml",
        std::fs::read(repository().join("examples/ci/buildkite/tests.yml")).unwrap(),
    );
    let steps = &pipeline(&project, "--parallelism 3 --id 0042")["steps"];
    assert_eq!(steps[0]["parallelism"], 3);
    assert_eq!(steps[0]["env"]["PLAN_ID"], "0042");
    assert_eq!(
        pipeline(&project, "--parallelism 3 --select-command true"),
        json!({"steps": []})
    );
}

#[test]
fn a_template_may_come_from_windows_and_keeps_buildkites_own_placeholders() {
    let project = Project::new();
    project.write("steps.yml", "\u{feff}- label: \"{{matrix.os}} {{matrix}} {{ plan_id }}\"\r\n  parallelism: {{ parallelism }}\r\n  key: {{plan_id}} # text\r\n");
    assert_eq!(
        pipeline(&project, "--id 1e3"),
        json!([{"label": "{{matrix.os}} {{matrix}} 1e3", "parallelism": 1, "key": "1e3"}])
    );
}

#[test]
fn a_template_or_an_identifier_that_cannot_work_is_refused() {
    let project = Project::new();
    for (template, why) in [
        (
            "- parallelism: {{parallelism}}\n\tkey: a\n",
            "steps.yml:2: ",
        ),
        (
            "- command: x\n# parallelism: {{parallelism}}\n",
            "has no {{parallelism}}",
        ),
        (
            "- parallelism: {{parallelism}}\n  key: {{plan-id}}\n",
            "has {{plan-id}}, but only",
        ),
    ] {
        project.write("steps.yml", template);
        project
            .exits(2, "plan crc --out plan.json --buildkite steps.yml")
            .says(why);
    }
    project
        .exits(2, "plan crc --id 'a: $(b)'")
        .says("give up to 128 letters");
}
