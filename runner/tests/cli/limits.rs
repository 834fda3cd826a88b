//! What docs/limits.md says of files that are too large, too deep or no files, and of endless output.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;
use nix::sys::stat::Mode;
use nix::unistd::mkfifo;
use tempfile::TempDir;
use test_support::runner::{Runner, eventually, script};
use zip::write::SimpleFileOptions;

use crate::twister_out::TwisterOut;
use crate::{ALL_PASS, recorded, run, runner};

const IMAGE: (u64, &str) = (2 << 30, "2 GiB, the limit for an image");
const BUILD_FILE: (u64, &str) = (256 << 20, "256 MiB, the limit for a build's file");
const YAML: (u64, &str) = (4 << 20, "4 MiB, the limit for a YAML file");
const JSON: (u64, &str) = (1 << 30, "1 GiB, the limit for a JSON file");

/// A twister-out with one image for `platform`, and that image's build directory.
fn built_for(platform: &str) -> (TwisterOut, PathBuf) {
    let mut out = TwisterOut::new("tests: {app.it: {}}");
    let build = out.add("app.it", platform, recorded("all-pass"));
    (out, build)
}

/// With a board that is never reached, since planning comes first.
fn run_with_a_board(out: &TwisterOut) -> Runner {
    let run = run(out.path()).args("--hardware-map map.yaml --lock-dir locks");
    let map = "- {connected: true, id: b-1, platform: bbc_microbit, serial: uart}";
    fs::write(run.dir.path().join("map.yaml"), map).unwrap();
    run
}

/// Sparse, so it takes no room.
fn grow_past(limit: u64, path: &Path) {
    let file = File::options().append(true).create(true).open(path);
    file.unwrap().set_len(limit + 1).unwrap();
}

#[track_caller]
fn assert_refused(run: Runner, file: &str, cause: &str) {
    let outcome = run.finish();
    let name = file.rsplit('/').next().unwrap();
    let outcome = outcome.says(&format!("{name}: it is {cause}"));
    assert_eq!(outcome.code, Some(2), "{}", outcome.said);
}

/// Puts a file that is too large, a pipe and a device at `path`, in turn.
#[track_caller]
fn assert_limited(path: &Path, (bytes, limit): (u64, &str), run: impl Fn() -> Runner) {
    let name = path.to_str().unwrap();
    grow_past(bytes, path);
    assert_refused(run(), name, &format!("larger than {limit}"));
    fs::remove_file(path).unwrap();
    mkfifo(path, Mode::S_IRWXU).unwrap();
    assert_refused(run(), name, "not a regular file");
    fs::remove_file(path).unwrap();
    symlink("/dev/zero", path).unwrap();
    assert_refused(run(), name, "not a regular file");
}

#[test]
fn each_file_of_a_build_has_its_limit() {
    for (platform, file, limit) in [
        ("native_sim", "zephyr/.config", BUILD_FILE),
        ("native_sim", "CMakeCache.txt", BUILD_FILE),
        ("native_sim", "run_id.txt", BUILD_FILE),
        ("native_sim", "domains.yaml", YAML),
        ("qemu_cortex_m0", "build.ninja", BUILD_FILE),
        ("bbc_microbit", "zephyr/runners.yaml", YAML),
    ] {
        let (out, build) = built_for(platform);
        assert_limited(&build.join(file), limit, || run_with_a_board(&out));
    }
}

#[test]
fn each_file_that_an_option_names_has_its_limit() {
    let image = recorded("all-pass").board("bbc_microbit").build();
    for (option, limit) in [
        ("--hardware-map", YAML),
        ("--quarantine-list", YAML),
        ("--rerun-failed", JSON),
    ] {
        let dir = TempDir::new().unwrap();
        let file = dir.path().join("given");
        assert_limited(&file, limit, || run(&image).arg(option).arg(&file));
    }
}

/// A pipe or a device under one of these names is not found in the first place.
#[test]
fn each_file_that_is_sought_has_its_limit() {
    for (platform, file, (bytes, limit)) in [
        ("native_sim", "zephyr/zephyr.exe", IMAGE),
        ("bbc_microbit", "zephyr/zephyr.hex", IMAGE),
        ("native_sim", "../../../../twister.json", JSON),
        (
            "native_sim",
            "../../../../../src/tests/app/testcase.yaml",
            YAML,
        ),
    ] {
        let (out, build) = built_for(platform);
        grow_past(bytes, &build.join(file));
        let cause = format!("larger than {limit}");
        assert_refused(run_with_a_board(&out), file, &cause);
    }
}

#[test]
fn deep_nesting_in_json_is_refused() {
    let (open, close) = ("[".repeat(1_000_000), "]".repeat(1_000_000));
    let record =
        format!(r#"{{"format_version": 1, "images": [{{"cases": [{{"x": {open}{close}}}]}}]}}"#);
    let run = runner("run").args("--rerun-failed record.json");
    fs::write(run.dir.path().join("record.json"), record).unwrap();
    run.finish()
        .is(2, "")
        .says("record.json: recursion limit exceeded");
}

#[test]
fn links_that_loop_in_a_twister_out_are_followed_once() {
    let (out, build) = built_for("native_sim");
    for name in ["a", "b", "c"] {
        symlink(".", build.with_file_name(name)).unwrap();
    }
    run(out.path()).finish().is(0, ALL_PASS);
}

#[test]
fn a_bundle_that_was_written_as_a_stream_has_the_same_limit() {
    let mut zip = zip::ZipWriter::new_stream(Vec::new());
    for name in ["bundle.json", "1/a", "1/b", "1/c", "1/d"] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(b"{}").unwrap();
    }
    let mut bytes = zip.finish().unwrap().into_inner();
    const UNPACKED_SIZE: usize = 24;
    for entry in Vec::from_iter(memchr::memmem::find_iter(&bytes, b"PK\x01\x02")) {
        bytes[entry + UNPACKED_SIZE..][..4].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    }
    let run = run("bomb.zip");
    fs::write(run.dir.path().join("bomb.zip"), bytes).unwrap();
    run.finish().is(2, "(run)=usage").says("more than 16 GiB");
}

#[test]
fn a_saved_console_may_be_a_pipe_and_a_signal_ends_the_wait_for_it() {
    let replay = || {
        let replay = runner("replay").args("pipe --xml test.xml --out out");
        mkfifo(&replay.dir.path().join("pipe"), Mode::S_IRWXU).unwrap();
        replay.spawn()
    };
    let (fed, starved) = (replay(), replay());
    let console = fs::read(crate::recorded_file("native--all-pass.log")).unwrap();
    fs::write(fed.dir.path().join("pipe"), console).unwrap();
    fed.finish().is(0, ALL_PASS);

    eventually("the start", || starved.dir.path().join("out").exists());
    starved.signal(Signal::SIGTERM);
    starved.finish().is(143, "(run)=interrupted");
}

#[test]
fn verbose_output_stops_at_its_limit_and_the_rest_is_still_judged() {
    let dir = TempDir::new().unwrap();
    let exe = recorded("all-pass").build().join("zephyr/zephyr.exe");
    let body = format!("yes '' | head -n 3000000; exec {}", exe.display());
    let mut run = run(script(dir.path(), "chatty", &body)).args("--verbose --timeout 1h");
    let said = run.command.output().unwrap();
    let text = String::from_utf8_lossy(said.stdout.trim_ascii());
    assert!(said.status.success() && text.contains("4 cases"), "{text}");
    assert!(
        text.starts_with("[ztest-runner: the console has reached its limit"),
        "{text}"
    );
    assert!(!text.contains("START"), "{text}");
}
