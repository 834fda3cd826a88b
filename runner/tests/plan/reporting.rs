//! `report` on what plans, shards and selections have left.

use crate::project::{IMAGES, Project, firmware};

#[test]
fn a_result_of_another_image_does_not_count_for_a_planned_test() {
    let project = Project::new();
    project.exits(0, &format!("run {IMAGES} --out old"));
    project.add("radio", firmware("changed", "link.test_pair link.test_new"));
    project.plan(&format!(
        "{IMAGES} --changed-since old --filter link.test_pair"
    ));
    project
        .exits(1, "report old --plan plan.json")
        .says("is of another image");
    for options in ["", "--ignore-faults"] {
        project.exits(0, &format!("run --plan plan.json --out new {options}"));
        project.exits(0, "report old new --plan plan.json");
    }
}

#[test]
fn a_lost_shard_fails_unless_one_shard_reports_on_itself() {
    let project = Project::new();
    let run = |images: &str, number: u32, out: &str| {
        project.exits(
            0,
            &format!("run {images} --shard {number}/3 --out {out}/{number} --html a.html"),
        );
    };
    run(IMAGES, 1, "s");
    project
        .exits(0, "report s --partial")
        .says("lack --shard 2/3, 3/3");
    project.exits(1, "report s").says("lack --shard 2/3, 3/3");
    run(IMAGES, 3, "s");
    project.exits(1, "report s").says("lack --shard 2/3");
    run("crc", 2, "other");
    project.exits(1, "report s other").says("lack --shard 2/3");
    run("radio motor crc", 2, "s");
    project.exits(0, "report s --strict");
    project.exits(0, "run --rerun-failed s/2 --out s/2");
    project.exits(0, "report s");
}

#[test]
fn a_run_with_nothing_to_do_passes_in_a_report_too() {
    let project = Project::new();
    project.exits(0, "run crc --out old");
    for (code, options) in [
        (0, "--changed-since old"),
        (0, "--select-command true"),
        (4, "--filter absent"),
        (4, "--changed-since old --filter absent"),
    ] {
        project.exits(
            code,
            &format!("run crc {options} --out new --xml new/test.xml"),
        );
        project.exits(code, "report new");
    }
}
