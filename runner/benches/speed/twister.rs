//! Zephyr's own suites, beside `twister --test-only`. Needs `ZEPHYR_BASE`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use test_support::timing::{compare, compare_times, print_header, time};

use crate::images::{bare_in_parallel, program};
use crate::runner;

/// Under `tests/`.
const SUITES: &str = "kernel/condvar/condvar_api kernel/context kernel/events/event_api kernel/fifo/fifo_api \
    kernel/lifo/lifo_api kernel/mbox/mbox_api kernel/mem_slab/mslab_api kernel/msgq/msgq_api kernel/mutex/mutex_api \
    kernel/poll kernel/queue kernel/semaphore/semaphore kernel/stack/stack kernel/timer/timer_api \
    lib/json lib/notify lib/onoff lib/ringbuffer";

fn first_scenario(suite: &Path) -> String {
    let files = ["testcase.yaml", "tests.yaml"].map(|name| fs::read_to_string(suite.join(name)));
    let text = files
        .into_iter()
        .flatten()
        .next()
        .expect("Zephyr has this suite");
    let mut scenarios = text.lines().skip_while(|line| *line != "tests:").skip(1);
    let first = scenarios.find_map(|line| Some(line.split('#').next()?.trim().split_once(':')?.0));
    first.expect("it has a scenario").to_owned()
}

fn twister(zephyr: &Path, platform: &str, out: &Path) -> Command {
    let mut twister = Command::new("python3");
    twister.current_dir(zephyr).stderr(Stdio::null());
    twister
        .args(["scripts/twister", "-p", platform, "-O"])
        .arg(out);
    twister.args(SUITES.split_whitespace().flat_map(|suite| {
        [
            format!("-Ttests/{suite}"),
            format!(
                "-stests/{suite}/{}",
                first_scenario(&zephyr.join("tests").join(suite))
            ),
        ]
    }));
    twister.args(
        env::var("TWISTER_ARGS")
            .unwrap_or_default()
            .split_whitespace(),
    );
    twister
}

/// The build directories, which each release of twister puts in another place.
fn builds_in(out: &Path) -> Vec<PathBuf> {
    let found = walkdir::WalkDir::new(out)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let programs = found.filter(|file| file.path().ends_with("zephyr/zephyr.exe"));
    programs
        .map(|file| file.path().ancestors().nth(2).unwrap().to_owned())
        .collect()
}

pub fn all(scratch: &Path) {
    let Some(zephyr) = env::var_os("ZEPHYR_BASE").map(PathBuf::from) else {
        return println!("Not run: ZEPHYR_BASE is not set.");
    };
    let platforms = env::var("TWISTER_PLATFORMS").unwrap_or("native_sim qemu_cortex_m3".to_owned());
    print_header();
    for platform in platforms.split_whitespace() {
        let out = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("twister")
            .join(platform.replace('/', "_"));
        if !out.join("twister.json").exists() {
            time(twister(&zephyr, platform, &out).arg("--build-only"));
        }
        let list: Value =
            serde_json::from_slice(&fs::read(out.join("twister.json")).unwrap()).unwrap();
        let images = format!(
            "{} images for {platform}",
            list["testsuites"].as_array().unwrap().len()
        );
        let mut run = runner("run", [&out], scratch);
        compare(
            &format!("{images}, against twister"),
            3,
            twister(&zephyr, platform, &out).arg("--test-only"),
            &mut run,
        );

        let builds = builds_in(&out);
        if let Some(first) = builds
            .iter()
            .find(|dir| dir.to_string_lossy().contains("fifo_api"))
        {
            let floor = || bare_in_parallel(builds.iter().map(|dir| program(dir)));
            compare_times(
                &format!("{images}, against the bare programs"),
                21,
                floor,
                || time(&mut run),
            );
            compare(
                "`fifo_api` alone, against the bare program",
                200,
                &mut program(first),
                &mut runner("run", [first], scratch),
            );
        }
    }
}
