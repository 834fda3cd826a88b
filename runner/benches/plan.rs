//! Shows how even a plan's jobs are, beside an equal-count split, and times planning beside `list`.
//!
//!     cargo bench --workspace --bench plan

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use test_support::firmware::Firmware;
use test_support::timing::{compare, median, print_header, time};
use test_support::workloads::{DISTRIBUTIONS, Draws, Workload, excess, longest_job};
use ztest_plan::draft::Jobs;

fn main() {
    print_balance();
    print_splitting_alone();
    print_whole_command();
}

fn print_balance() {
    println!(
        "Longest job over its floor, at 20 tests a job: 50 draws each for 4, 8, 16 and 32 jobs\n"
    );
    println!(
        "| Durations | Plan, median | Plan, worst | Equal counts, median | Equal counts, worst |"
    );
    println!("|---|--:|--:|--:|--:|");
    for (name, distribution) in DISTRIBUTIONS {
        let draws = (0..200).map(|seed| {
            let jobs = 4 << (seed % 4);
            excess(distribution, seed, 20 * jobs, jobs)
        });
        let draws = Vec::from_iter(draws);
        let columns = [0, 1].map(|split| {
            let mut percents = Vec::from_iter(draws.iter().map(|draw| (draw[split] - 1.0) * 100.0));
            percents.sort_by(f64::total_cmp);
            format!(
                "{:.2}% | {:.2}%",
                percents[percents.len() / 2],
                percents[percents.len() - 1]
            )
        });
        println!("| {name} | {} |", columns.join(" | "));
    }
}

fn print_splitting_alone() {
    println!(
        "\n| Images x cases, estimated and split for up to 256 jobs | Time | Jobs | Longest |\n|---|--:|--:|--:|"
    );
    for (images, cases) in [
        (1, 100_000),
        (100, 1_000),
        (5_000, 20),
        (100_000, 1),
        (10_000, 100),
    ] {
        let (mut workload, mut draws) = (Workload::default(), Draws(1));
        for _ in 0..images {
            workload.add(
                1.0,
                &Vec::from_iter((0..cases).map(|_| draws.log_normal(0.2, 1.2))),
            );
        }
        let plan = || {
            workload.plan(Jobs::Fewest {
                most: 256,
                target: Duration::from_secs(300),
            })
        };
        let timed = |_| {
            let started = Instant::now();
            std::hint::black_box(plan());
            started.elapsed()
        };
        let (took, plan) = (median((0..5).map(timed).collect()).as_millis(), plan());
        println!(
            "| {images} x {cases} | {took} ms | {} | {:.0} s |",
            plan.jobs.len(),
            longest_job(&plan)
        );
    }
}

fn print_whole_command() {
    let scratch = tempfile::tempdir().unwrap();
    let suite = |suite| {
        let cases = (0..10).map(|case| format!("ZTEST(suite_{suite}, test_{case}) {{}}\n"));
        format!(
            "ZTEST_SUITE(suite_{suite}, NULL, NULL, NULL, NULL, NULL);\n{}",
            String::from_iter(cases)
        )
    };
    let program = Firmware::from_code("hundred", &String::from_iter((0..10).map(suite)))
        .build()
        .join("zephyr/zephyr.exe");
    let images = Vec::from_iter((0..1000).map(|image| format!("image_{image}")));
    for image in &images {
        std::os::unix::fs::symlink(&program, scratch.path().join(image)).unwrap();
    }
    let selectors =
        (0..10_000).map(|at| format!("image_{}.suite_{}.test_{}\n", at / 10, at % 7, at % 10));
    std::fs::write(
        scratch.path().join("selectors"),
        String::from_iter(selectors),
    )
    .unwrap();
    let runner = |line: &str| command(line, &images, scratch.path());
    time(&mut runner("run --out history"));

    println!("\n100,000 cases in 1,000 images; the floor is `list`\n");
    print_header();
    for options in [
        "--parallelism 32",
        "--max-parallelism 256 --target-time 1s --timings history",
        "--parallelism 32 --timings history --select-file selectors",
        "--parallelism 32 --changed-since history",
    ] {
        let name = format!("`plan {options}`");
        compare(
            &name,
            9,
            &mut runner("list"),
            &mut runner(&format!("plan --out plan.json {options}")),
        );
    }
}

fn command(line: &str, images: &[String], dir: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ztest-runner"));
    command
        .args(line.split(' '))
        .args(images)
        .current_dir(dir)
        .stderr(Stdio::null());
    command
}
