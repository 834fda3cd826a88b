//! Bazel's variables and files, without Bazel.

use test_support::firmware::Firmware;
use test_support::runner::Runner;

use crate::{ALL_PASS, recorded, runner};

fn under_bazel(firmware: Firmware) -> Runner {
    let variables = [
        ("TEST_TARGET", "//pkg:t_sim"),
        ("XML_OUTPUT_FILE", "test.xml"),
        ("TEST_UNDECLARED_OUTPUTS_DIR", "outputs"),
        ("TEST_PREMATURE_EXIT_FILE", "premature"),
        ("TEST_TIMEOUT", "300"),
    ];
    variables.iter().fold(
        runner("run").arg(firmware.build()),
        |runner, (name, value)| runner.env(name, value),
    )
}

#[test]
fn results_go_where_bazel_looks_and_bear_the_label() {
    let outcome = under_bazel(recorded("all-pass")).finish();
    assert_eq!(
        outcome.is(0, ALL_PASS).entries[0].class,
        "native_sim/native.//pkg:t_sim.crc"
    );
    assert!(
        outcome
            .read("outputs/consoles/1-native_sim-native-pkg-t_sim.log")
            .ends_with("PROJECT EXECUTION SUCCESSFUL\n")
    );
    assert!(!outcome.dir.path().join("premature").exists());
}

#[test]
fn a_killed_runner_leaves_the_premature_exit_file() {
    let running = under_bazel(recorded("hang")).args("--verbose").spawn();
    running.wait_until_it_says("waiting for the encoder");
    running.signal(nix::sys::signal::Signal::SIGKILL);
    assert!(running.finish().dir.path().join("premature").exists());
}

#[test]
fn bazels_time_limit_outranks_a_longer_one() {
    let outcome = under_bazel(recorded("hang"))
        .env("TEST_TIMEOUT", "2")
        .args("--timeout 1h")
        .finish();
    outcome.is(
        1,
        "test_a_start=pass, test_b_ramp=timeout, test_c_stop=not run",
    );
}

#[test]
fn a_test_filter_with_no_match_in_this_target_passes_and_says_so() {
    under_bazel(recorded("all-pass"))
        .env("TESTBRIDGE_TEST_ONLY", "crc.test_e*")
        .finish()
        .is(0, "test_empty=pass");
    under_bazel(recorded("all-pass"))
        .env("TESTBRIDGE_TEST_ONLY", "uart")
        .finish()
        .is(0, "")
        .says("matches no case");
    under_bazel(recorded("all-pass"))
        .args("--filter uart")
        .finish()
        .is(4, "(run)=no_tests");
}

#[test]
fn every_shard_leaves_its_status_file() {
    for (index, entries) in [("0", "test_empty=pass"), ("4", "")] {
        let sharded = under_bazel(recorded("all-pass"))
            .env("TEST_TOTAL_SHARDS", "5")
            .env("TEST_SHARD_INDEX", index);
        assert_eq!(
            sharded
                .env("TEST_SHARD_STATUS_FILE", "status")
                .finish()
                .is(0, entries)
                .read("status"),
            ""
        );
    }
}

#[test]
fn fail_fast_does_not_start_the_image_again() {
    let outcome = under_bazel(recorded("bad-pointer"))
        .env("TESTBRIDGE_TEST_RUNNER_FAIL_FAST", "1")
        .finish();
    outcome.is(
        1,
        "test_a_start=pass, test_b_ramp=crash, test_c_stop=not run",
    );
}

#[test]
fn the_seed_goes_only_to_an_image_that_takes_one() {
    under_bazel(recorded("all-pass"))
        .env("TEST_RANDOM_SEED", "7")
        .finish()
        .is(0, ALL_PASS);

    let code = "#include <zephyr/random/random.h>\nZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL); ZTEST(s, test_a) { zassert_true(0, \"%u\", sys_rand32_get()); }";
    let seeded = |seed| {
        under_bazel(Firmware::from_code("random", code).define("CONFIG_ENTROPY_GENERATOR=y"))
            .env("TEST_RANDOM_SEED", seed)
            .finish()
    };
    assert_ne!(
        seeded("7").entries[0].message,
        seeded("8").entries[0].message
    );
    seeded("7").says(
        "rerun: bazel test //pkg:t_sim --test_filter=s.test_a --test_arg=-- --test_arg=-seed=7",
    );
}

#[test]
fn a_wrong_argument_still_leaves_xml() {
    under_bazel(recorded("all-pass"))
        .args("--bogus")
        .finish()
        .is(2, "(run)=usage")
        .says("--bogus");
}
