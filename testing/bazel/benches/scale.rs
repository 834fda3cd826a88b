//! Times `bazel test` on a pool of boards, and with many targets.
//!
//!     cargo bench --workspace --bench scale [-- pool|analysis|edit]

use std::fs;
use std::time::Instant;

use bazel_tests::{Bench, Workspace};
use hil_tests::{Flasher, VirtualBoard};

const LOAD: &str = "load(\"@ztest_runner//bazel_overlay:cc_test.bzl\", \"ztest\")\n";

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

fn pool_beside_exclusive(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    let start = |id| VirtualBoard::start(bench.map().with_file_name(""), id).unwrap();
    let others = ["desk-1", "desk-2", "desk-3"].map(start);
    let entries = others
        .iter()
        .chain([&bench.board])
        .map(|board| board.map_entry(Flasher::ProbeRs));
    fs::write(bench.map(), entries.collect::<String>()).unwrap();

    workspace.replace(
        "minimal/main.c",
        "\tzassert_true",
        "\tk_msleep(4000);\n\tzassert_true",
    );
    let more = r#"[ztest(name = "again_%d" % n, image = "test_bin") for n in range(15)]"#;
    workspace.append("minimal/BUILD.bazel", more);
    let [exclusive, pool] = [0, 1].map(|is_pool| {
        let job = format!(
            "//minimal:all --platforms=@ztest_runner//boards:bbc_microbit --nocache_test_results \
             --repo_env=ZTEST_BOARD_POOL={is_pool} --local_resources=board=4 --jobs=6"
        );
        bench.bazel(workspace, &format!("build {job}")).succeeds();
        seconds(|| {
            bench
                .bazel(workspace, &format!("test {job}"))
                .succeeds()
                .says("Executed 16 out of")
        })
    });
    println!(
        "16 tests of 4 s on 4 boards: exclusive {exclusive:.1} s, pool {pool:.1} s, ratio {:.2}",
        exclusive / pool
    );
}

fn analysis(workspace: &mut Workspace) {
    // The first round warms the server.
    for (round, count) in [2000, 250, 500, 1000, 2000].into_iter().enumerate() {
        let targets = format!(
            r#"[ztest(name = "t{round}_%d" % n, srcs = ["main.c"]) for n in range({count})]"#
        );
        workspace.write("minimal/BUILD.bazel", &format!("{LOAD}{targets}\n"));
        let time = seconds(|| workspace.bazel("build --nobuild //minimal:all").succeeds());
        if round > 0 {
            println!("{count} ztest targets load and analyse in {time:.1} s");
        }
    }
}

fn one_edit_among_500(workspace: &mut Workspace) {
    let source = workspace.read("minimal/main.c");
    for number in 0..500 {
        workspace.write(&format!("minimal/case_{number}.c"), &source);
    }
    let targets = r#"[ztest(name = "t%d" % n, srcs = ["case_%d.c" % n]) for n in range(500)]"#;
    workspace.write("minimal/BUILD.bazel", &format!("{LOAD}{targets}\n"));
    let job = "test //minimal:all --execution_log_json_file=spawns.json";
    let all = seconds(|| workspace.bazel(job).succeeds());
    workspace.append("minimal/case_250.c", "int added = 1;");
    let one = seconds(|| workspace.bazel(job).succeeds().says("Executed 1 out of"));
    let builds = workspace.read("spawns.json").matches("ZephyrBuild").count();
    println!(
        "500 ztest targets build and run in {all:.0} s; after one edit, {builds} is built in {one:.1} s"
    );
}

fn main() {
    let mut workspace = Workspace::user_module();
    let only = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    let parts = [
        ("pool", pool_beside_exclusive as fn(&mut Workspace)),
        ("analysis", analysis),
        ("edit", one_edit_among_500),
    ];
    for (name, part) in parts {
        if only.as_ref().is_none_or(|only| only == name) {
            part(&mut workspace);
            workspace.restore();
        }
    }
}
