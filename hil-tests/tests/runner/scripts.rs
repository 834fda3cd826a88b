//! The hardware map's scripts.

use hil_tests::lab::images::*;
use hil_tests::lab::{Lab, eventually, is_alive};

/// Each script notes its name and its board, and then does `rest`.
fn lab_with_scripts(rest: &str) -> Lab {
    let lab = Lab::new(1);
    let key = |name: &str| {
        lab.script(
            name,
            &format!("printf '{name} %s, ' $ZTEST_BOARD_ID >> ran; {rest}"),
        );
        format!("{name}_script: {name}\n")
    };
    lab.add_to_map(&["pre", "post_flash", "failure", "post"].map(key).concat());
    lab
}

#[test]
fn scripts_run_in_twisters_order() {
    let lab = lab_with_scripts("");
    lab.run(&*PASSING).finish().is(0, PASSED);
    assert_eq!(lab.read("ran"), "pre b-1, post_flash b-1, post b-1, ");
}

#[test]
fn a_failing_script_neither_skips_the_others_nor_hides_the_verdict_nor_keeps_the_board() {
    let lab = lab_with_scripts("exit 4");
    lab.run(&*FAILING)
        .finish()
        .is(1, FAILED)
        .says("script post exited with status 4");
    assert_eq!(
        lab.read("ran"),
        "pre b-1, post_flash b-1, failure b-1, post b-1, "
    );
    lab.assert_free();
}

#[test]
fn clean_up_runs_after_a_bench_fault_too() {
    let lab = lab_with_scripts("");
    lab.board().unplug_probe();
    lab.run(&*PASSING)
        .finish()
        .is_bench_fault("is not connected");
    assert_eq!(lab.read("ran"), "pre b-1, failure b-1, post b-1, ");
}

#[test]
fn a_script_that_hangs_is_ended_at_its_limit() {
    let lab = Lab::new(1);
    lab.script("post", "echo $$ > pid; sleep 600");
    lab.add_to_map("post_script: post\nscript_param: {post_script_timeout: 1}");
    lab.run(&*PASSING)
        .finish()
        .is(0, PASSED)
        .says("did not end in 1s");
    eventually("the script's end", || !is_alive(&lab.read("pid")));
}

#[test]
fn a_post_flash_script_may_reset_the_board() {
    let lab = Lab::new(1);
    lab.script("reset", "sleep 0.2; b-1/power-cycle");
    lab.add_to_map("post_flash_script: reset");
    lab.run(&*PASSING).finish().is(0, PASSED);
}

#[test]
fn a_port_that_a_script_has_just_powered_is_waited_for() {
    let lab = Lab::new(1);
    lab.board().unplug_uart();
    lab.script("power-on", "echo > powered");
    lab.add_to_map("pre_script: power-on");
    let running = lab.run(&*PASSING).spawn();
    lab.wait_for_line_in("powered");
    std::thread::sleep(std::time::Duration::from_millis(300));
    lab.board().replug_uart().unwrap();
    running.finish().is(0, PASSED);
}
