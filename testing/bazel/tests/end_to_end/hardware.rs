//! `bazel test` on the examples, with a virtual board.

use bazel_tests::{Bench, Outcome, Status, Workspace};
use hil_tests::Flasher;

use crate::main_job::{CASES, HW, SIM};

tests![
    shards_and_filter_choose_cases_on_qemu_and_on_a_board,
    examples_pass_over_uart_with_each_flasher,
    pass_is_cached_unless_tagged_no_cache,
    failure_prints_a_command_that_reruns_it,
    bench_fault_is_an_error_and_is_not_cached,
    held_board_serves_the_holders_bazel,
    bench_may_be_named_in_bazelrc,
    relative_lock_directory_is_refused,
    examples_pass_over_rtt_with_each_flasher,
    board_that_the_stand_in_lacks_asks_for_a_zephyr,
];

const MICROBIT: &str = "--platforms=//boards:bbc_microbit";
const RING_BUFFER: &str = "test //examples/ring_buffer:test --platforms=//boards:bbc_microbit";
const RESULTS: &str = "examples/ring_buffer/test_hw";

fn examples_pass(workspace: &Workspace, bench: &Bench, options: &str) {
    let mut outcome = bench
        .bazel(
            workspace,
            &format!("test //examples/... {MICROBIT} {options}"),
        )
        .succeeds()
        .reports(SIM, "SKIPPED");
    for name in ["frame_parser", "moving_average", "ring_buffer"] {
        outcome = outcome.reports(&format!("//examples/{name}:test_hw"), "PASSED");
        for case in workspace.cases(&format!("examples/{name}/test_hw")) {
            assert!(case.classname.starts_with("bbc_microbit"), "{case:?}");
            assert_eq!(case.board_id.as_deref(), Some(Bench::BOARD_ID));
        }
    }
    let cases = workspace.cases(RESULTS);
    let passed = cases.iter().filter(|case| case.status == Status::Passed);
    assert_eq!(passed.map(|case| &case.name).collect::<Vec<_>>(), CASES);
}

fn examples_pass_over_uart_with_each_flasher(workspace: &mut Workspace) {
    for flasher in [Flasher::ProbeRs, Flasher::Openocd, Flasher::Pyocd] {
        let bench = Bench::flashed_by(flasher);
        examples_pass(workspace, &bench, "");
    }
}

fn examples_pass_over_rtt_with_each_flasher(workspace: &mut Workspace) {
    let options = "--//bazel_overlay:cmake_arg=-DCONFIG_USE_SEGGER_RTT=y \
        --//bazel_overlay:cmake_arg=-DCONFIG_RTT_CONSOLE=y";
    for runner in ["probe-rs", "openocd", "pyocd"] {
        // probe-rs reads RTT whoever flashes, and the others have their own names for a virtual probe.
        let bench = Bench::without_a_flasher();
        let argument = match runner {
            "openocd" => format!("--config={}", bench.board.openocd_config().display()),
            "pyocd" => format!("--tool-opt=--uid={}", bench.board.pyocd_uid()),
            _ => String::new(),
        };
        bench.add_to_map(&format!("runner: {runner}"));
        bench.add_to_map(&format!("runner_params: [{argument}]"));
        bench.board.unplug_uart();
        examples_pass(workspace, &bench, options);
    }
}

fn pass_is_cached_unless_tagged_no_cache(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    let run = |workspace: &Workspace| bench.bazel(workspace, RING_BUFFER);
    run(workspace).reports(HW, "PASSED");
    run(workspace).reports(HW, "(cached) PASSED");

    let build_file = "examples/ring_buffer/BUILD.bazel";
    workspace.replace(build_file, "size =", r#"tags = ["no-cache"], size ="#);
    run(workspace).succeeds();
    run(workspace).reports(HW, "PASSED");
}

fn failure_prints_a_command_that_reruns_it(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    let first = bench
        .bazel(
            workspace,
            &format!("test //examples/failing:test {MICROBIT}"),
        )
        .fails_a_test()
        .says(&format!("on {}", Bench::BOARD_ID));
    bench
        .bazel(workspace, &first.rerun_arguments())
        .reports("//examples/failing:test_hw", "FAILED")
        .says("examples/failing/src/main.c:25:");
}

fn bench_fault_is_an_error_and_is_not_cached(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    bench.board.unplug_probe();
    bench
        .bazel(workspace, RING_BUFFER)
        .fails_a_test()
        .says("is not connected");
    let mut cases = workspace.cases(RESULTS);
    cases.retain(|case| case.status != Status::Skipped);
    assert_eq!(cases.len(), 1, "{cases:?}");
    assert_eq!(cases[0].status, Status::Error);
    assert!(cases[0].details.starts_with("bench"), "{cases:?}");

    bench.board.replug_probe().unwrap();
    bench.bazel(workspace, RING_BUFFER).reports(HW, "PASSED");
}

fn held_board_serves_the_holders_bazel(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    // A server that the holder started would outlive it.
    workspace.bazel("info release").succeeds();
    let bazel = workspace.bazel_command(&format!("{RING_BUFFER} --test_arg=--lock-timeout=2s"));
    let mut hold = workspace.runner_command();
    hold.args(["bench", "hold", "--"])
        .arg(bazel.get_program())
        .args(bazel.get_args());
    bench.run(&mut hold).succeeds().reports(HW, "PASSED");
}

fn bench_may_be_named_in_bazelrc(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    let setting = format!(
        "test --test_env=ZTEST_HARDWARE_MAP={}\n",
        bench.map().display()
    );
    workspace.write("user.bazelrc", &setting);
    let mut bazel = workspace.bazel_command(RING_BUFFER);
    Outcome::of(bench.name_in(&mut bazel).env_remove("ZTEST_HARDWARE_MAP")).reports(HW, "PASSED");
}

fn relative_lock_directory_is_refused(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    let mut bazel = workspace.bazel_command(RING_BUFFER);
    Outcome::of(bench.name_in(&mut bazel).env("ZTEST_LOCK_DIR", "locks"))
        .fails_a_test()
        .says("the lock directory `locks` is relative");
    assert_eq!(bench.board.peak_probe_clients(), 0);
}

fn board_that_the_stand_in_lacks_asks_for_a_zephyr(workspace: &mut Workspace) {
    for (platform, board) in [
        ("frdm_k64f", "frdm_k64f"),
        ("nrf52840dk", "nrf52840dk/nrf52840"),
        ("nucleo_f401re", "nucleo_f401re"),
        ("rpi_pico", "rpi_pico"),
    ] {
        workspace
            .bazel(&format!(
                "build //examples/ring_buffer:test_hw --platforms=//boards:{platform}"
            ))
            .fails_to_build()
            .says(&format!("The Zephyr stand-in has no board '{board}'"))
            .says("Set ZEPHYR_BASE to a real Zephyr");
    }
}

fn shards_and_filter_choose_cases_on_qemu_and_on_a_board(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    workspace.replace(
        "examples/ring_buffer/BUILD.bazel",
        "ztest(",
        "ztest(shard_count = 2,",
    );
    for (platform, test) in [("qemu_cortex_m0", "test_sim"), ("bbc_microbit", "test_hw")] {
        let names_with = |options: &str| {
            let job = format!(
                "test //examples/ring_buffer:test --platforms=//boards:{platform} {options}"
            );
            bench.bazel(workspace, &job).succeeds();
            let shard = |number| {
                workspace.cases(&format!("examples/ring_buffer/{test}/shard_{number}_of_2"))
            };
            Vec::from_iter([1, 2].into_iter().flat_map(shard).map(|case| case.name))
        };
        assert_eq!(names_with(""), CASES);
        assert_eq!(
            names_with(&format!("--test_filter=*.{}", CASES[2])),
            [CASES[2]]
        );
    }
}
