//! What twister's own options and rarer scenario keys change about a run.

use std::fs;

use serde_json::json;
use test_support::firmware::Firmware;

use crate::twister_out::{TwisterOut, sample, single};
use crate::{ALL_PASS, recorded, run, runner};

fn looking_for(pattern: &str) -> String {
    format!("harness: console, harness_config: {{type: one_line, regex: [{pattern}]}}")
}

#[test]
fn the_scenario_file_under_an_alt_config_root_is_the_one_that_judges() {
    let mut out = TwisterOut::new("tests: {app.it: {}}");
    let build = out.add("app.it", "native_sim", recorded("all-pass"));
    let alt = out.dir.path().join("src/alt");
    fs::create_dir_all(alt.join("app")).unwrap();
    let text = format!("tests: {{app.it: {{{}}}}}", looking_for("never"));
    fs::write(alt.join("app/testcase.yaml"), text).unwrap();
    let with_roots = |tests: &str, alt: &str| {
        let options = json!({"testsuite_root": ["samples", tests], "alt_config_root": [alt]});
        out.edit_list(|list| list["environment"] = json!({"options": options}));
    };

    // twister may have run beside its output, in the source tree, or anywhere.
    let tests = out.dir.path().join("src/tests");
    for (tests, alt) in [
        ("src/tests", "src/alt"),
        ("tests", "alt"),
        (".", "../alt"),
        (tests.to_str().unwrap(), alt.to_str().unwrap()),
    ] {
        with_roots(tests, alt);
        out.run().finish().is(1, "app.it=incomplete");
        run(&build).finish().is(1, "app.it=incomplete");
    }
    fs::remove_file(alt.join("app/testcase.yaml")).unwrap();
    out.run().finish().is(0, ALL_PASS);
    with_roots("tests", "gone");
    out.run()
        .finish()
        .is(2, "(run)=usage")
        .says("--alt-config-root gone");
}

#[test]
fn the_run_id_in_twisters_list_counts_when_its_file_is_gone() {
    let mut out = TwisterOut::new("tests: {app.it: {}}");
    let build = out.add(
        "app.it",
        "native_sim",
        recorded("all-pass").define("TC_RUNID=0123abcd"),
    );
    fs::remove_file(build.join("run_id.txt")).unwrap();
    let cache = fs::read_to_string(build.join("CMakeCache.txt")).unwrap();
    fs::write(
        build.join("CMakeCache.txt"),
        cache + "TC_RUNID:UNINITIALIZED=0123abcd\n",
    )
    .unwrap();

    out.edit_list(|list| list["testsuites"][0]["run_id"] = json!("0123abcd"));
    out.run().finish().is(0, ALL_PASS);

    out.edit_list(|list| list["testsuites"][0]["run_id"] = json!("4567cdef"));
    let bundle = out.dir.path().join("tests.zip");
    let bundled = runner("bundle").arg(out.path()).arg("--out").arg(&bundle);
    assert_eq!(bundled.finish().code, Some(0));
    for path in [out.path(), build, bundle] {
        assert_eq!(run(path).finish().says("4567cdef").code, Some(1));
    }
}

#[test]
fn leaks_are_checked_unless_twister_was_asked_for_asan_alone() {
    let code = "#include <stdlib.h>
        ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_a) { for (int i = 0; i < 9; i++) { void *volatile lost = malloc(99); (void)lost; } }";
    let leaking = Firmware::from_code("leaking", code).define("CONFIG_ASAN=y");
    let out = single("", "native_sim/native/64", leaking);
    for (options, code) in [
        (json!({}), 1),
        (json!({"enable_asan": true, "enable_lsan": true}), 1),
        (json!({"enable_asan": true}), 0),
    ] {
        out.edit_list(|list| list["environment"] = json!({"options": options}));
        assert_eq!(out.run().finish().code, Some(code), "{options}");
    }
    let asked = out.run().env("ASAN_OPTIONS", "detect_leaks=1").finish();
    assert_eq!(asked.code, Some(1));
}

#[test]
fn a_program_that_twister_built_runs_in_its_build_directory() {
    let code = r#"#include <unistd.h>
        ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_a) { zassert_ok(access("zephyr/.config", R_OK)); }"#;
    let firmware = Firmware::from_code("relative", code);
    run(firmware.build()).finish().is(1, "test_a=assertion");
    single("", "native_sim", firmware)
        .run()
        .finish()
        .is(0, "test_a=pass");
}

#[test]
fn paths_that_twister_made_relative_are_found_under_zephyr_base() {
    let mut out = TwisterOut::new("tests: {app.it: {}}");
    let build = out.add("app.it", "native_sim", recorded("all-pass"));
    let cache = "# CMake\nAPPLICATION_SOURCE_DIR:PATH=tests/app\n";
    fs::write(build.join("CMakeCache.txt"), cache).unwrap();
    let zephyr_base = out.dir.path().join("src");
    out.run()
        .env("ZEPHYR_BASE", zephyr_base)
        .finish()
        .is(0, ALL_PASS);
}

#[test]
fn a_scenario_that_needs_twisters_help_is_refused_and_not_failed() {
    let with_sidecar = single("sidecar: virtiofs", "native_sim", sample());
    let mut borrowing = TwisterOut::new("tests: {app.it: {build: false, harness: pytest}}");
    borrowing.list("app.it", "native_sim", "not run", "");
    for out in [with_sidecar, borrowing] {
        let run = || {
            out.run()
                .arg("--source-root")
                .arg(out.dir.path().join("src"))
        };
        run()
            .finish()
            .is(4, "app.it=unsupported")
            .says("twister --test-only");
        run()
            .args("--allow-unsupported")
            .finish()
            .is(0, "app.it=not run");
    }
}

#[test]
fn a_scenario_that_excludes_qemu_is_only_built() {
    let mut out = TwisterOut::new(&format!(
        "common: {{simulation_exclude: [qemu], {}}}\ntests: {{app.it: {{simulation_exclude: [renode]}}}}",
        looking_for("Hello")
    ));
    out.add("app.it", "native_sim", sample());
    out.add("app.it", "qemu_cortex_m0", sample());
    out.run()
        .finish()
        .is(0, "app.it=pass, app.it=skip")
        .says("simulation_exclude");
}
