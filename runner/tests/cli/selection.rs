//! `list`, `--filter` and `--shard`.

use std::path::Path;

use test_support::firmware::Firmware;
use test_support::runner::script;

use crate::{ALL_PASS, NONE_RUN, recorded, run, runner};

fn listed(image: &Path, options: &str) -> String {
    let outcome = runner("list").arg(image).args(options).finish();
    assert_eq!(outcome.code, Some(0), "{}", outcome.said);
    outcome.said
}

#[test]
fn cases_come_from_the_elf_file_of_any_target() {
    let code = "ZTEST_SUITE(two__parts, NULL, NULL, NULL, NULL, NULL); ZTEST(two__parts, latest__test_x) {} ZTEST(two__parts, b) {}";
    let firmware = Firmware::from_code("names", code);
    for board in [
        "native_sim",
        "native_sim/native/64",
        "unit_testing",
        "bbc_microbit",
    ] {
        assert_eq!(
            listed(&firmware.clone().board(board).build(), ""),
            "two__parts.b\ntwo__parts.latest__test_x\n",
            "{board}"
        );
    }
}

#[test]
fn cpp_cases_are_found_inside_namespaces_too() {
    let code = "#include <zephyr/ztest.h>\nZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL); ZTEST(s, test_b) {} namespace n { ZTEST(s, test_aE) {} }";
    let image = Firmware::from_file("cpp", "main.cpp", code)
        .define("CONFIG_CPP=y")
        .build();
    assert_eq!(listed(&image, ""), "s.test_aE\ns.test_b\n");
    run(image)
        .args("--filter s.test_aE")
        .finish()
        .is(0, "test_aE=pass");
}

#[test]
fn a_filter_runs_and_reports_only_its_cases() {
    let image = recorded("same-names").build();
    run(&image)
        .args("--filter i2c")
        .finish()
        .is(0, "test_init=pass, test_read=pass");
    run(&image)
        .args("--filter -spi::test_init")
        .finish()
        .is(0, "test_init=pass, test_read=pass, test_read=pass");
    run(&image)
        .args("--filter *.test_init")
        .finish()
        .is(1, "test_init=pass, test_init=assertion");
    run(&image)
        .args("--filter i2c.test_read --filter uart")
        .finish()
        .is(0, "test_read=pass")
        .says("`uart` matches no case");
    assert_eq!(
        listed(&image, "--filter *.test_read"),
        "i2c.test_read\nspi.test_read\n"
    );
}

#[test]
fn a_filter_that_matches_nothing_is_no_pass() {
    run(recorded("all-pass").build())
        .args("--filter test_wrap")
        .finish()
        .is(4, "(run)=no_tests")
        .says("the case is `ring.test_wrap`");
}

#[test]
fn shards_share_out_every_case_once_whatever_the_order_of_the_paths() {
    let (a, b) = (
        recorded("all-pass").build(),
        recorded("all-skipped").build(),
    );
    let shard = |first: &Path, second: &Path, number| {
        let outcome = run(first)
            .arg(second)
            .args(&format!("--shard {number}/4"))
            .finish();
        assert_eq!(outcome.code, Some(0));
        outcome
            .entries
            .into_iter()
            .map(|entry| entry.name)
            .collect::<Vec<_>>()
            .join(" ")
    };
    let shards = [
        shard(&a, &b, 1),
        shard(&b, &a, 2),
        shard(&a, &b, 3),
        shard(&b, &a, 4),
    ];
    assert_eq!(
        shards,
        [
            "test_empty test_known_vector",
            "test_put_get",
            "test_wrap test_rx",
            "test_tx"
        ]
    );
}

#[test]
fn an_empty_shard_passes() {
    run(recorded("all-skipped").build())
        .args("--shard 2/9")
        .finish()
        .is(0, "")
        .says("this shard holds no case");
}

#[test]
fn an_image_that_cannot_choose_cases_is_never_run_in_their_place() {
    let unit = recorded("all-pass").board("unit_testing").build();
    run(&unit)
        .args("--filter crc")
        .finish()
        .is(4, &format!("{NONE_RUN}, (run)=unsupported"))
        .says("it can only run all of its cases");
    run(&unit)
        .args("--filter crc,ring")
        .finish()
        .is(0, ALL_PASS);
    run(&unit).args("--shard 1/2").finish().is(0, ALL_PASS);
    run(&unit).args("--shard 2/2").finish().is(0, "");
}

#[test]
fn a_wrapper_script_is_asked_for_its_cases_only_to_filter_them() {
    let dir = tempfile::tempdir().unwrap();
    let exe = recorded("all-pass").build().join("zephyr/zephyr.exe");
    let forwarding = script(
        dir.path(),
        "forwarding",
        &format!("exec {} \"$@\"", exe.display()),
    );
    let dropping = script(dir.path(), "dropping", &format!("exec {}", exe.display()));
    run(&forwarding)
        .args("--filter ring.test_put_get")
        .finish()
        .is(0, "test_put_get=pass");
    run(&dropping).finish().is(0, ALL_PASS);
    run(&dropping)
        .args("--filter ring")
        .finish()
        .is(4, "(run)=unsupported");
    runner("list")
        .arg(&forwarding)
        .finish()
        .is(4, "")
        .says("lists no case");
}
