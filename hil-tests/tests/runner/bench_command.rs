//! `ztest-runner bench`.

use hil_tests::lab::images::*;
use hil_tests::lab::{Lab, RUNNER, Runner, entry_with};
use nix::sys::signal::Signal;

fn holding(lab: &Lab, boards: &str, body: &str) -> Runner {
    let hold = lab
        .bench(&format!("hold {boards} --"))
        .arg(lab.script("held", body));
    hold.env("RUNNER", &*RUNNER).env("IMAGE", &*PASSING)
}

#[test]
fn list_shows_who_has_what_and_how_often_each_board_failed() {
    let lab = Lab::new(2);
    lab.run(&*PASSING).finish().ran_on("b-1");
    lab.run(&*FAILING).finish().ran_on("b-1");
    let _holder = lab.hold("b-2");
    let listed = lab.bench("list").finish();
    let rows: Vec<_> = listed
        .is(0, "")
        .said
        .lines()
        .map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        rows[1],
        "b-1 bbc_microbit qemu_cortex_m0 2 1 (50%) 0 (0%) free"
    );
    assert!(
        rows[2].contains("held by") && rows[2].contains("for `cat`"),
        "{}",
        rows[2]
    );
}

#[test]
fn check_passes_a_sound_bench_without_touching_its_boards() {
    let lab = Lab::new(1);
    lab.bench("check")
        .finish()
        .is(0, "")
        .says("ok       b-1: console");
    assert_eq!(lab.board().peak_probe_clients(), 0);
}

#[test]
fn check_names_each_problem_with_its_fix() {
    let lab = Lab::new(2);
    lab.write_map(
        &(entry_with(lab.board(), "pre_script: no-script")
            + &entry_with(&lab.boards[1], "flash_command: no-flasher")),
    );
    lab.board().unplug_uart();
    lab.bench("disable b-2 --reason smoke").finish().is(0, "");
    let checked = lab.bench("check").finish();
    checked
        .is(3, "")
        .says("uart does not exist")
        .says("script no-script cannot be run");
    checked
        .says("flasher no-flasher is not installed")
        .says("bench enable b-2");
    assert_eq!(checked.said.matches("fix: ").count(), 4, "{}", checked.said);
}

#[test]
fn a_disabled_board_is_not_used_until_it_is_enabled() {
    let lab = Lab::new(2);
    lab.bench("disable b-1 --reason smoke").finish().is(0, "");
    lab.run(&*PASSING).finish().is(0, PASSED).ran_on("b-2");
    lab.bench("list").finish().says("disabled by").says("smoke");
    let run = || {
        lab.run(&*PASSING)
            .args("--probe b-1 --lock-timeout 1h")
            .finish()
    };
    run()
        .is_bench_fault("every suitable board is disabled")
        .says("smoke");
    lab.bench("enable b-1").finish().is(0, "");
    run().is(0, PASSED);
    lab.bench("enable b-9")
        .finish()
        .is(2, "")
        .says("the bench has: b-1, b-2");
}

#[test]
fn a_board_is_disabled_under_each_of_its_names() {
    let lab = Lab::new(1);
    lab.bench("disable b-1 --reason smoke").finish().is(0, "");
    lab.write_map(&lab.board().map_entry(hil_tests::Flasher::Pyocd));
    lab.run(&*PASSING).finish().is_bench_fault("smoke");
}

#[test]
fn hold_hands_its_command_a_map_of_the_held_boards_and_returns_its_status() {
    let lab = Lab::new(3);
    let _other = lab.hold("b-1");
    let held = holding(
        &lab,
        "--count 2",
        "cp \"$1\" given; echo \"$2\" > port; exit 42",
    );
    held.args("{map} {serial}")
        .finish()
        .is(42, "")
        .says("holding b-2, b-3");
    let given = lab.read("given");
    assert!(
        given.contains("\"b-2\"") && given.contains("\"b-3\"") && !given.contains("b-1"),
        "{given}"
    );
    assert!(!given.contains("chip:"), "twister would refuse:\n{given}");
    assert!(lab.read("port").ends_with("b-2/uart\n"));
    lab.bench("hold --count 4 -- true")
        .finish()
        .is(3, "")
        .says("has 3 such boards");
    lab.bench("hold -- no-such-program")
        .finish()
        .is(2, "")
        .says("cannot run no-such-program");
}

#[test]
fn runs_inside_a_hold_take_turns_on_its_board_ahead_of_those_who_wait_outside() {
    let lab = Lab::new(2);
    let body = "read line; $RUNNER run $IMAGE & $RUNNER run $IMAGE && wait $!";
    let holder = holding(&lab, "b-2", body).spawn();
    holder.wait_until_it_says("holding");
    let outsider = lab.run(&*FAILING).args("--probe b-2").spawn();
    outsider.wait_until_it_says("is waiting");
    assert_eq!(holder.finish().is(0, "").said.matches("PASSED").count(), 2);
    outsider.finish().is(1, FAILED);
    assert_eq!(
        lab.boards
            .iter()
            .map(|board| board.peak_probe_clients())
            .collect::<Vec<_>>(),
        [0, 1]
    );
}

#[test]
fn whoever_holds_a_disabled_board_can_run_tests_on_it() {
    let lab = Lab::new(1);
    lab.bench("disable b-1 --reason smoke").finish().is(0, "");
    holding(&lab, "b-1", "$RUNNER run $IMAGE")
        .finish()
        .is(0, "")
        .says("PASSED");
}

#[test]
fn a_server_that_the_held_command_started_does_not_keep_the_board() {
    let lab = Lab::new(1);
    holding(&lab, "b-1", "while [ -e held ]; do sleep 0.05; done &")
        .finish()
        .is(0, "");
    lab.assert_free();
}

#[test]
fn a_hold_that_is_killed_lasts_as_long_as_its_command() {
    let lab = Lab::new(1);
    let mut holder = holding(&lab, "b-1", "echo started; read line").spawn();
    holder.wait_until_it_says("started");
    let input = holder.child.stdin.take();
    holder.signal(Signal::SIGKILL);
    holder.finish();
    lab.bench("list").finish().says("held by");
    drop(input);
    lab.assert_free();
}

#[test]
fn hold_passes_sigterm_on_to_its_command() {
    let lab = Lab::new(1);
    let mut holder = holding(&lab, "b-1", "echo started; read line").spawn();
    holder.wait_until_it_says("started");
    let _input = holder.child.stdin.take();
    holder.signal(Signal::SIGTERM);
    holder.finish().is(143, "");
}

#[test]
fn hold_runs_its_command_when_nobody_reads_its_notes() {
    let lab = Lab::new(1);
    let (_, closed) = std::io::pipe().unwrap();
    let mut hold = lab.bench("hold -- sh -c").arg("exit 7");
    assert_eq!(
        hold.command.stderr(closed).status().unwrap().code(),
        Some(7)
    );
}

#[test]
fn a_health_file_that_is_huge_damaged_or_a_pipe_counts_as_absent() {
    let lab = Lab::after_a_pass();
    let files = lab.path("locks").read_dir().unwrap();
    let mut files = files.map(|file| file.unwrap().path());
    let health = files
        .find(|file| file.extension() == Some("health".as_ref()))
        .unwrap();
    let runs = || {
        let said = lab.bench("list").finish().said;
        let words = Vec::from_iter(said.split_whitespace());
        words[words
            .iter()
            .position(|word| *word == "qemu_cortex_m0")
            .unwrap()
            + 1]
        .to_owned()
    };
    assert_eq!(runs(), "1");
    for text in [
        format!("{{\"runs\": 7}}{}", " ".repeat(1 << 20)),
        "[".repeat(100_000),
    ] {
        std::fs::write(&health, text).unwrap();
        assert_eq!(runs(), "0");
    }
    std::fs::remove_file(&health).unwrap();
    nix::unistd::mkfifo(&health, nix::sys::stat::Mode::S_IRWXU).unwrap();
    lab.run(&*PASSING).finish().is(0, PASSED);
    assert_eq!(runs(), "1");
}
