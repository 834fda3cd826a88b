//! Images beside the bare programs.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, thread};

use test_support::firmware::Firmware;
use test_support::timing::{compare, compare_times, print_header, time};

use crate::{runner, shell};

pub fn program(build_dir: &Path) -> Command {
    Command::new(build_dir.join("zephyr/zephyr.exe"))
}

fn qemu(build_dir: &Path) -> Command {
    let mut qemu = Command::new("qemu-system-arm");
    qemu.args("-machine microbit -nographic -vga none -net none -kernel".split(' '));
    qemu.arg(build_dir.join("zephyr/zephyr.elf"));
    qemu
}

/// The least that any runner does: one program on each core, each ended at its closing line.
pub fn bare_in_parallel(commands: impl Iterator<Item = Command> + Send) -> Duration {
    let (commands, started) = (Mutex::new(commands), Instant::now());
    let work = || {
        while let Some(mut command) = { commands.lock().unwrap().next() } {
            let mut child = command
                .stdin(Stdio::null())
                .stderr(Stdio::null())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).split(b'\n');
            assert!(lines.any(|line| line.unwrap().starts_with(b"PROJECT EXECUTION SUCCESSFUL")));
            child.kill().unwrap();
            child.wait().unwrap();
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(work);
        }
    });
    started.elapsed()
}

/// Build directories that share the files of one.
pub fn copies(build_dir: &Path, count: usize, scratch: &Path) -> Vec<PathBuf> {
    let copy = |number| {
        let copy = scratch.join(format!("{count}-{number}"));
        fs::create_dir(&copy).unwrap();
        for name in ["zephyr", "build.ninja"] {
            std::os::unix::fs::symlink(build_dir.join(name), copy.join(name)).unwrap();
        }
        copy
    };
    (0..count).map(copy).collect()
}

/// What `ZTEST` makes, but with one function and one section for all: a toolchain takes many
/// minutes over 100,000 of either.
pub fn with_cases(count: usize) -> PathBuf {
    let mut code = format!(
        r#"static void nothing(void *fixture) {{}}
        static struct ztest_unit_test_stats stats[{count}];
        #define CASE(suite, test, number) \
            static const struct ztest_unit_test z_ztest_unit_test__##suite##__##test __used __aligned(4) \
            __attribute__((section("._ztest_unit_test.static.all"))) = {{#suite, #test, nothing, 0, stats + number}};
        "#
    );
    for suite in 0..10 {
        code += &format!("ZTEST_SUITE(suite_{suite}, NULL, NULL, NULL, NULL, NULL);\n");
    }
    for number in 0..count {
        code += &format!("CASE(suite_{}, test_{number}, {number})\n", number % 10);
    }
    Firmware::from_code("many_cases", &code).build()
}

pub fn one(scratch: &Path) {
    print_header();
    let image = Firmware::example("ring_buffer").build();
    let (mut bare, mut run) = (program(&image), runner("run", [&image], scratch));
    compare("`run`, four cases", 500, &mut bare, &mut run);
    compare(
        "The same with `--out`",
        500,
        &mut bare,
        run.arg("--out=out"),
    );
    compare(
        "`list`",
        500,
        &mut bare,
        &mut runner("list", [&image], scratch),
    );
}

pub fn many(scratch: &Path) {
    print_header();
    let native = Firmware::example("ring_buffer").build();
    let emulated = Firmware::example("ring_buffer")
        .board("qemu_cortex_m0")
        .build();
    for (kind, image, bare, count) in [
        ("native", &native, program as fn(&Path) -> Command, 1000),
        ("native", &native, program, 10_000),
        ("QEMU", &emulated, qemu, 100),
    ] {
        let dirs = copies(image, count, scratch);
        let mut run = runner("run", &dirs, scratch);
        let floor = || bare_in_parallel(dirs.iter().map(|dir| bare(dir)));
        compare_times(&format!("`run`, {count} {kind} images"), 3, floor, || {
            time(&mut run)
        });
    }

    let dirs = copies(&native, 500, scratch);
    let files = dirs.iter().map(|dir| dir.join("zephyr/zephyr.exe"));
    let mut gzip = shell(r#"cat "$0" "$@" | gzip"#);
    let mut bundle = runner("bundle", &dirs, scratch);
    compare(
        "`bundle`, 500 images, against `gzip`",
        3,
        gzip.args(files),
        bundle.arg("--out=bundle.zip"),
    );
}

pub fn many_cases(scratch: &Path) {
    print_header();
    for count in [10_000, 100_000] {
        let image = with_cases(count);
        let mut piped = shell(&format!("{}/zephyr/zephyr.exe | cat", image.display()));
        compare(
            &format!("`run`, {count} cases in one image"),
            5,
            &mut piped,
            &mut runner("run", [&image], scratch),
        );
    }
}
