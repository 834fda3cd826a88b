//! Times `report` on one Bazel target with very many results, beside `tar | gzip -1` of its files.
//!
//!     cargo bench --workspace --bench report
//!
//! The pages are kept, for `npm run measure` in `testing/browser/`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use test_support::results::{Invocation, LABEL, failed, passed, record, write, write_out};
use test_support::timing;
use ztest_core::record::FailureKind;

const SHARDS: u32 = 3;
const ATTEMPTS: u32 = 5;
const CASES: u32 = 20;

/// No two results have the same times, log or record.
fn add_attempt(bazel: &mut Invocation, at: [u32; 3], random: &mut impl FnMut() -> u64) {
    let [shard, run, attempt] = at;
    let is_last = attempt == ATTEMPTS;
    let mut console = "*** Booting Zephyr OS ***\nRunning TESTSUITE suite\n".to_owned();
    let mut cases = Vec::new();
    for number in 0..CASES {
        let name = format!("test_transfer_{shard}_{number}");
        let message = format!("src/main.c:58: read {} of 128 bytes", random() % 128);
        let (word, mut case) = match !is_last && number == run % CASES {
            true => ("FAIL", failed(&name, FailureKind::Assertion, &message)),
            false => ("PASS", passed(&name)),
        };
        case.duration = Duration::from_millis(random() % 500);
        case.output = format!("<inf> dma: buffer at {:#010x}", random() as u32);
        let (rule, seconds) = ("=".repeat(67), case.duration.as_secs_f64());
        console += &format!(
            "{rule}\nSTART - {name}\n{}\n {word} - {name} in {seconds:.3} seconds\n",
            case.output
        );
        cases.push(case);
    }
    let mut record = record(LABEL, cases);
    let started =
        SystemTime::UNIX_EPOCH + Duration::from_secs((run * ATTEMPTS + attempt).into()) * 2;
    record.tests[0].started = Some(humantime::format_rfc3339_millis(started).to_string());
    let status = if is_last { "PASSED" } else { "FAILED" };
    let stem = bazel.attempt(at, status, is_last, &record);
    write(
        &stem.with_extension("log"),
        format!("Executing tests from {LABEL}\n{console}"),
    );
    write_out(&stem.with_extension("outputs"), &record, console);
}

fn main() {
    let mut state = 1u64;
    let mut random = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        state >> 32
    };
    let mut sizes = String::new();
    timing::print_header();
    for runs in [100, 1000] {
        let dir = tempfile::tempdir().unwrap();
        let mut bazel = Invocation::new(dir.path(), SHARDS, runs);
        for number in 0..SHARDS * runs * ATTEMPTS {
            let (shard, run) = (number / ATTEMPTS % SHARDS, number / ATTEMPTS / SHARDS);
            add_attempt(
                &mut bazel,
                [shard + 1, run + 1, number % ATTEMPTS + 1],
                &mut random,
            );
        }
        bazel.finish("FLAKY", 0);

        let results = SHARDS * runs * ATTEMPTS;
        let page = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("report-{results}.html"));
        let mut floor = Command::new("sh");
        floor.args(["-c", "tar -c . | gzip -1"]).current_dir(&dir);
        let mut report = Command::new(env!("CARGO_BIN_EXE_ztest-runner"));
        report.arg("report").arg(dir.path().join("bep.json"));
        let name = format!("{results} results of {CASES} cases");
        timing::compare(&name, 5, &mut floor, report.arg("--html").arg(&page));
        let megabytes = fs::metadata(&page).unwrap().len() as f64 / 1e6;
        sizes += &format!("\n{megabytes:.1} MB: {}", page.display());
    }
    println!("{sizes}");
}
