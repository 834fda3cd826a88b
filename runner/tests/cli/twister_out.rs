//! A twister-out, and its scenarios' settings.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use test_support::firmware::Firmware;
use test_support::runner::Runner;

use crate::{ALL_PASS, copy, recorded, run, runner};

/// Builds laid out as twister does, from a source tree that holds only `tests/app/testcase.yaml`.
pub struct TwisterOut {
    pub dir: TempDir,
    instances: Vec<Value>,
    /// Since Zephyr 4.1: a toolchain level, and names without the test's path.
    is_recent: bool,
}

impl TwisterOut {
    pub fn new(testcase_yaml: &str) -> Self {
        let dir = TempDir::new().unwrap();
        fs::create_dir_all(dir.path().join("src/tests/app")).unwrap();
        fs::write(
            dir.path().join("src/tests/app/testcase.yaml"),
            testcase_yaml,
        )
        .unwrap();
        Self {
            dir,
            instances: Vec::new(),
            is_recent: false,
        }
    }

    pub fn path(&self) -> PathBuf {
        self.dir.path().join("twister-out")
    }

    /// Returns the build directory, not yet made.
    pub fn list(&mut self, scenario: &str, platform: &str, status: &str, reason: &str) -> PathBuf {
        let (name, toolchain) = if self.is_recent {
            (scenario.to_owned(), "host_gnu")
        } else {
            (format!("tests/app/{scenario}"), "")
        };
        self.instances.push(json!({"name": name, "platform": platform, "path": "tests/app", "status": status, "reason": reason}));
        let parent = self
            .path()
            .join(platform.replace('/', "_"))
            .join(toolchain)
            .join("tests/app");
        fs::create_dir_all(&parent).unwrap();
        fs::write(
            self.path().join("twister.json"),
            json!({"testsuites": self.instances}).to_string(),
        )
        .unwrap();
        parent.join(scenario)
    }

    pub fn add(&mut self, scenario: &str, platform: &str, firmware: Firmware) -> PathBuf {
        let build = self.list(scenario, platform, "not run", "");
        copy(&firmware.board(platform).build(), &build);
        let cache = format!(
            "# CMake\nAPPLICATION_SOURCE_DIR:PATH={}/src/tests/app\n",
            self.dir.path().display()
        );
        fs::write(build.join("CMakeCache.txt"), cache).unwrap();
        fs::write(build.join("run_id.txt"), "5f0c2a9e").unwrap();
        build
    }

    pub fn add_failed_build(&mut self, scenario: &str) {
        let build = self.list(scenario, "native_sim", "error", "Build failure");
        copy(&recorded("all-pass").build(), &build);
        fs::write(
            build.join("build.log"),
            "[1/9] Building\nsrc/main.c:7:2: error: 'motor' undeclared\nninja: build stopped\n",
        )
        .unwrap();
    }

    pub fn edit_list(&self, edit: impl FnOnce(&mut Value)) {
        let path = self.path().join("twister.json");
        let mut list = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        edit(&mut list);
        fs::write(path, list.to_string()).unwrap();
    }

    pub fn run(&self) -> Runner {
        run(self.path())
    }
}

/// One scenario, `app.it`, with `settings`.
pub fn single(settings: &str, platform: &str, firmware: Firmware) -> TwisterOut {
    let mut out = TwisterOut::new(&format!("tests:\n  app.it: {{{settings}}}\n"));
    out.add("app.it", platform, firmware);
    out
}

pub fn sample() -> Firmware {
    let code = r#"#include <zephyr/kernel.h>
        int main(void) { printk("Hello <board>\n\033[32mready\033[0m in 12 ms\n"); for (;;) k_msleep(1000); }"#;
    Firmware::from_file("sample", "main.c", code).define("CONFIG_ZTEST=n")
}

#[test]
fn old_and_new_layouts_run_with_native_and_qemu_images_together() {
    for is_recent in [false, true] {
        let mut out = TwisterOut {
            is_recent,
            ..TwisterOut::new("common:\ntests:\n  app.a:\n  app.b:\n    tags: x\n  app.c:\n")
        };
        out.add("app.a", "native_sim/native/64", recorded("all-pass"));
        out.add("app.a", "qemu_cortex_m0", recorded("all-pass"));
        out.add("app.b", "qemu_cortex_m0", recorded("all-skipped"));
        out.list("app.c", "qemu_cortex_m0", "filtered", "runtime filter");
        let outcome = out.run().finish();
        outcome.is(
            0,
            &format!("{ALL_PASS}, {ALL_PASS}, test_rx=skip, test_tx=skip"),
        );
        assert_eq!(
            [&outcome.entries[0].class, &outcome.entries[9].class],
            [
                "native_sim/native/64.app.a.crc",
                "qemu_cortex_m0.app.b.radio"
            ]
        );

        out.run()
            .args("-p qemu_cortex_m0 -s tests/app/*.a")
            .finish()
            .is(0, ALL_PASS);
        out.run()
            .args("-p native_sim --filter app.a.crc.known_vector")
            .finish()
            .is(0, "test_known_vector=pass");
        out.run()
            .args("--scenario app.z")
            .finish()
            .is(4, "(run)=no_tests");
        runner("list")
            .arg(out.path())
            .finish()
            .says("qemu_cortex_m0\tapp.b\tradio.test_rx\n");
    }
}

#[test]
fn a_failed_or_missing_build_is_a_failure_even_with_an_old_image_in_its_place() {
    let mut out = TwisterOut::new("tests: {app.broken: {}, app.lost: {}, app.big: {}}");
    out.add_failed_build("app.broken");
    out.list("app.lost", "native_sim", "not run", "");
    out.list("app.big", "native_sim", "skipped", "RAM overflow");
    let outcome = out.run().args("--retries 1").finish();
    outcome
        .is(1, "app.big=skip, app.broken=build, app.lost=build")
        .says("the build failed: src/main.c:7:2: error: 'motor' undeclared")
        .says("not built: RAM overflow");
}

#[test]
fn settings_that_cannot_be_found_are_asked_for() {
    let out = single("timeout: 1", "native_sim", recorded("hang"));
    let moved = out.dir.path().join("checkout");
    fs::rename(out.dir.path().join("src"), &moved).unwrap();
    out.run()
        .finish()
        .is(2, "(run)=usage")
        .says("--source-root");
    for root in [moved.clone(), moved.join("tests/app")] {
        out.run()
            .arg("--source-root")
            .arg(root)
            .finish()
            .says("timed out after 1s");
    }
    out.run()
        .arg("--source-root")
        .arg(&moved)
        .args("--timeout-multiplier 0.3")
        .finish()
        .says("timed out after 300ms");
}

#[test]
fn a_scenario_inherits_the_common_settings_and_may_replace_them() {
    let mut out = TwisterOut::new(
        "common: {build_only: true}\ntests:\n  app.built:\n  app.run: {build_only: false}\n",
    );
    out.add("app.built", "native_sim", recorded("unexpected-pass"));
    out.add("app.run", "native_sim", recorded("all-pass"));
    out.run()
        .finish()
        .is(
            0,
            &format!("test_a_mended=skip, test_b_fine=skip, {ALL_PASS}"),
        )
        .says("app.built on native_sim: build only");
    out.run()
        .args("-s app.built")
        .finish()
        .is(4, "test_a_mended=skip, test_b_fine=skip, (run)=no_tests");
}

#[test]
fn faults_and_resets_are_accepted_where_the_scenario_says_so() {
    let survives = "ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL); ZTEST(s, test_a) { printk(\">>> ZEPHYR FATAL ERROR 3: Kernel oops on CPU 0\\n\"); }";
    for (settings, code, entries) in [
        ("", 1, "test_a=crash"),
        ("ignore_faults: true", 0, "test_a=pass"),
        ("tags: kernel ignore_faults", 0, "test_a=pass"),
    ] {
        single(
            settings,
            "native_sim",
            Firmware::from_code("survives", survives),
        )
        .run()
        .finish()
        .is(code, entries);
    }
    let rebooting = single(
        "expect_reboot: true, timeout: 1",
        "qemu_cortex_m0",
        recorded("reboot-loop"),
    )
    .run()
    .finish();
    assert!(
        rebooting
            .entries
            .iter()
            .any(|entry| entry.status == "timeout")
            && !rebooting.said.contains("RESET"),
        "{}",
        rebooting.said
    );
}

#[test]
fn qemus_own_crash_is_accepted_only_where_the_scenario_says_so() {
    let code = "#include <zephyr/tc_util.h>\nint main(void) { printk(\"PROJECT EXECUTION SUCCESSFUL\\n\"); __asm__ volatile(\"ldr r0, =0x30000000; mov sp, r0; udf #0\"); }";
    let locking_up = Firmware::from_file("lockup", "main.c", code).define("CONFIG_ZTEST=n");
    single("", "qemu_cortex_m0", locking_up.clone())
        .run()
        .args("--quiet-period 30s")
        .finish()
        .is(1, "app.it=crash");
    single("ignore_qemu_crash: true", "qemu_cortex_m0", locking_up)
        .run()
        .args("--quiet-period 30s")
        .finish()
        .is(0, "app.it=pass");
}

#[test]
fn fixtures_and_slow_scenarios_run_when_offered() {
    for (settings, option) in [
        (
            "harness: ztest, harness_config: {fixture: loopback}",
            "--fixture loopback:pins",
        ),
        ("slow: true", "--enable-slow"),
    ] {
        let out = single(settings, "native_sim", recorded("all-pass"));
        assert_eq!(
            out.run()
                .finish()
                .says(option.split(':').next().unwrap())
                .code,
            Some(4)
        );
        out.run().args(option).finish().is(0, ALL_PASS);
    }
}

#[test]
fn the_console_harness_passes_at_its_last_match() {
    for platform in ["native_sim", "qemu_cortex_m0"] {
        let with = |config: &str| {
            single(
                &format!("timeout: 1, harness: console, harness_config: {{{config}}}"),
                platform,
                sample(),
            )
            .run()
            .finish()
        };
        with(r#"type: one_line, regex: ['Hello \<(?!x)[a-z]+\>', never]"#).is(0, "app.it=pass");
        with(r#"type: multi_line, regex: [Hello, '^ready in \d+ ms$']"#).is(0, "app.it=pass");
        with("type: multi_line, ordered: false, regex: [ready, Hello]").is(0, "app.it=pass");
        with("type: multi_line, regex: [ready, Hello]")
            .is(1, "app.it=timeout")
            .says("with no line matching `Hello`");
        with("type: one_line")
            .is(2, "app.it=usage")
            .says("has no `regex`");
    }
    let ztest = single(
        "harness: console, harness_config: {type: one_line, regex: [never]}",
        "native_sim",
        recorded("all-pass"),
    );
    ztest.run().finish().is(1, "app.it=incomplete");
}

#[test]
fn a_harness_that_we_do_not_run_is_listed_for_twister() {
    let out = single("harness: pytest", "native_sim", sample());
    let command = format!(
        "twister --test-only -O {} -p native_sim -s app.it",
        out.path().display()
    );
    out.run()
        .finish()
        .is(4, "app.it=unsupported")
        .says(&command);
    out.run()
        .args("--allow-unsupported")
        .finish()
        .is(0, "app.it=not run")
        .says(&command);
}

#[test]
fn the_rerun_command_picks_its_image_out_of_a_twister_out() {
    let out = single("", "qemu_cortex_m0", recorded("same-names"));
    let expected = format!(
        "run {} --filter spi.test_init --scenario=app.it --platform=qemu_cortex_m0\n",
        out.path().display()
    );
    out.run().args("-s app.*").finish().says(&expected);
}

#[test]
fn a_west_build_takes_its_applications_settings_and_says_when_they_are_in_doubt() {
    let west_build = |yaml: &str, options: &str| {
        let mut out = TwisterOut::new(yaml);
        let build = out.add("build", "native_sim", recorded("hang"));
        fs::remove_file(build.join("run_id.txt")).unwrap();
        run(Path::new(&build)).args(options).finish()
    };
    assert!(
        !west_build("tests: {a: {timeout: 1}, b: {timeout: 1}}", "")
            .says("timed out after 1s")
            .said
            .contains("note:")
    );
    let differing = "common: {timeout: 1}\ntests: {a: {}, b: {timeout: 2}}";
    west_build(differing, "")
        .says("--scenario says which it is: a, b")
        .says("timed out after 1s");
    west_build(differing, "-s b").says("timed out after 2s");
    west_build("tests:\n  a:\n    timeout: soon\n", "")
        .is(2, "(run)=usage")
        .says("testcase.yaml:3: ");
}

#[test]
fn a_ztest_image_under_the_console_harness_is_heard_to_its_closing_line() {
    let code = "#include <unistd.h>
        ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_a) { printk(\"Hello\\n\"); usleep(300000); zassert_true(false); }";
    let settings = "harness: console, harness_config: {type: one_line, regex: [Hello]}";
    let outcome = single(settings, "native_sim", Firmware::from_code("late", code))
        .run()
        .finish();
    assert_eq!(outcome.code, Some(1), "{}", outcome.said);
}

#[test]
fn a_slip_that_would_leave_tests_out_is_refused() {
    let out = single("", "native_sim", recorded("all-pass"));
    for (options, code, cause) in [
        ("-s app.it -s app.ti", 4, "`app.ti`"),
        ("-p native_sim -p qemu_cortex_m33", 4, "`qemu_cortex_m33`"),
        ("--source-root nowhere", 2, "nowhere is not a directory"),
    ] {
        assert_eq!(
            out.run().args(options).finish().says(cause).code,
            Some(code)
        );
    }
    let mistyped = single("harness: Consol", "native_sim", sample())
        .run()
        .finish();
    mistyped
        .is(2, "app.it=usage")
        .says("did you mean `console`?");

    let built = single("build_only: true", "native_sim", sample());
    for option in ["--shard 1/1", "--allow-unsupported"] {
        built
            .run()
            .args(option)
            .finish()
            .is(4, "app.it=skip, (run)=no_tests");
    }
}

#[test]
fn another_applications_settings_under_the_source_root_are_not_taken() {
    let (out, other) = (
        single("", "native_sim", recorded("all-pass")),
        TwisterOut::new("tests: {app.it: {build_only: true}}"),
    );
    let root = other.dir.path().join("blinky");
    fs::rename(other.dir.path().join("src/tests/app"), &root).unwrap();
    out.run()
        .arg("--source-root")
        .arg(root)
        .finish()
        .is(0, ALL_PASS);
}

#[test]
fn any_error_of_twisters_before_the_run_is_a_failed_build() {
    let mut out = TwisterOut::new("tests: {app.it: {}}");
    let build = out.list("app.it", "qemu_cortex_m0", "error", "Snippet foo not found");
    copy(&recorded("all-pass").build(), &build);
    let run = out.run().args("--quarantine-list list.yaml");
    fs::write(run.dir.path().join("list.yaml"), "- simulations: [native]").unwrap();
    run.finish()
        .is(1, "app.it=build")
        .says("Snippet foo not found");
}

#[test]
fn the_kconfig_warning_that_stopped_a_build_is_its_reason() {
    let mut out = TwisterOut::new("tests: {app.it: {}}");
    let build = out.list("app.it", "native_sim", "error", "Cmake build failure");
    fs::create_dir(&build).unwrap();
    let log =
        "prj.conf:2: warning: undefined symbol MOTOR\n\nerror: Aborting due to Kconfig warnings\n";
    fs::write(build.join("build.log"), log).unwrap();
    out.run()
        .finish()
        .says("the build failed: prj.conf:2: warning: undefined symbol MOTOR");
}

#[test]
fn results_do_not_replace_twisters_list() {
    let out = single("", "native_sim", recorded("all-pass"));
    let list = out.path().join("twister.json");
    runner("run")
        .arg(out.path())
        .arg("--xml")
        .arg(list)
        .finish()
        .says("is an input of this run");
    out.run().finish().is(0, ALL_PASS);
}

#[test]
fn a_scenario_that_two_outs_hold_is_still_known_by_its_name() {
    let [first, second] = [(); 2].map(|()| single("", "native_sim", recorded("all-pass")));
    let both = first
        .run()
        .arg(second.path())
        .args("--filter app.it")
        .finish();
    both.is(0, &format!("{ALL_PASS}, {ALL_PASS}"));
}

#[test]
fn a_failure_that_is_not_rerun_is_neither_passed_nor_forgotten() {
    let mut out = TwisterOut::new("tests: {app.it: {slow: true}}");
    out.add("app.it", "native_sim", recorded("same-names"));
    let record = out.dir.path().join("record");
    let run = |options: &str| out.run().arg("--out").arg(&record).args(options);
    let rerun = |options: &str| run(options).arg("--rerun-failed").arg(&record).finish();
    assert_eq!(run("--enable-slow").finish().code, Some(1));
    assert_eq!(
        rerun("--shard 1/1 --quarantine-list typo.yaml").code,
        Some(2)
    );
    assert_eq!(
        rerun("--allow-unsupported")
            .says("app.it on native_sim")
            .code,
        Some(4)
    );
    rerun("--enable-slow").is(1, "test_init=assertion");
}

#[test]
fn the_old_ignore_faults_tag_counts_in_a_file_saved_as_utf_16() {
    let code = r#"ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_it) { printk("E: >>> ZEPHYR FATAL ERROR 3: Kernel oops on CPU 0\n"); }"#;
    let out = single("", "native_sim", Firmware::from_code("survivor", code));
    let text = "\u{feff}tests:\r\n  app.it:\r\n    tags: kernel ignore_faults\r\n";
    let bytes = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    fs::write(out.dir.path().join("src/tests/app/testcase.yaml"), bytes).unwrap();
    out.run().finish().is(0, "test_it=pass");
}

#[test]
fn settings_that_were_saved_badly_get_their_cause() {
    let out = single("", "native_sim", recorded("all-pass"));
    let build = out.path().join("native_sim/tests/app/app.it");
    fs::remove_file(build.join("run_id.txt")).unwrap();
    for (text, cause) in [
        (
            "common:\n  timeout: '30'",
            "testcase.yaml:2: expected a whole number",
        ),
        ("\n", "testcase.yaml is empty"),
    ] {
        fs::write(out.dir.path().join("src/tests/app/testcase.yaml"), text).unwrap();
        run(&build).finish().is(2, "(run)=usage").says(cause);
    }
}
