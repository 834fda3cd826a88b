//! Serial ports, TCP and commands as consoles, and the ways in which they fail.

use std::net::TcpListener;
use std::thread;

use hil_tests::Wire;
use hil_tests::lab::images::*;
use hil_tests::lab::{Lab, Runner, eventually, is_alive};

fn run_with_console(lab: &Lab, option: &str, console: impl ToString) -> Runner {
    let run = lab
        .run_without_map(&*PASSING)
        .args("--runner probe-rs --probe");
    run.arg(lab.board().probe_rs_selector())
        .arg(option)
        .arg(console.to_string())
}

fn run_with_command(lab: &Lab, body: &str) -> Runner {
    run_with_console(lab, "--serial-pty", lab.script("console", body).display())
}

#[test]
fn a_probe_and_a_port_need_no_map() {
    let lab = Lab::new(1);
    run_with_console(&lab, "--serial", lab.board().uart().display())
        .finish()
        .is(0, PASSED);
}

#[test]
fn a_console_is_read_over_tcp() {
    let lab = Lab::new(1);
    let address = format!("tcp://{}", lab.board().uart_tcp_address());
    run_with_console(&lab, "--serial", &address)
        .finish()
        .is(0, PASSED);
    lab.board().unplug_uart();
    run_with_console(&lab, "--serial", &address)
        .finish()
        .is_bench_fault("cannot open the console tcp://");
}

#[test]
fn a_tcp_server_that_hangs_up_on_every_client_is_a_bench_fault() {
    let lab = Lab::new(1);
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}", server.local_addr().unwrap());
    thread::spawn(move || server.incoming().for_each(drop));
    let run = run_with_console(&lab, "--serial", address).args("--boot-timeout 1s");
    run.finish().is_bench_fault("does not stay connected");
}

#[test]
fn children_of_a_console_command_neither_outlive_the_test_nor_block_its_end() {
    let lab = Lab::new(1);
    let body = "trap '' TERM HUP; sleep 600 & echo $! $ZTEST_BOARD_ID > child; cat b-1/uart";
    run_with_command(&lab, body).finish().is(0, PASSED);
    let child = lab.read("child");
    let (pid, id) = child.trim().split_once(' ').unwrap();
    assert!(lab.board().probe_rs_selector().ends_with(id));
    eventually("the child's end", || !is_alive(pid));
}

#[test]
fn a_console_command_that_exits_at_once_is_reported_with_its_last_words() {
    let lab = Lab::new(1);
    for before in ["", "sleep 600 &"] {
        let run = run_with_command(&lab, &format!("{before}\necho no such adapter >&2; exit 7"));
        let outcome = run.args("--boot-timeout 1h --timeout 1h").finish();
        outcome.is_bench_fault("exited with status 7: no such adapter");
    }
    run_with_console(&lab, "--serial-pty", "no-such-program")
        .finish()
        .is_bench_fault("no-such-program");
}

#[test]
fn a_console_that_returns_under_another_name_after_each_reset_is_followed() {
    let lab = Lab::new(1);
    lab.board().set_uart_reenumerates_on_reset(true);
    let passed = lab.run(&*PASSING).finish();
    assert!(passed.is(0, PASSED).console().starts_with("*** Booting"));
    lab.run(&*FAILING)
        .args("--flash-before")
        .finish()
        .is(1, FAILED);
}

#[test]
fn a_console_that_is_absent_just_after_flashing_is_waited_for() {
    let lab = Lab::new(1);
    lab.board().unplug_uart();
    lab.add_to_map("flash_before: true\npost_flash_script: after");
    lab.script("after", "echo > flashed");
    let running = lab.run(&*PASSING).spawn();
    lab.wait_for_line_in("flashed");
    lab.board().replug_uart().unwrap();
    lab.board().power_cycle().unwrap();
    running.finish().is(0, PASSED);
}

#[test]
fn a_flasher_that_shares_the_port_has_it_to_itself() {
    let lab = Lab::after_a_pass();
    let flash = lab.script("flash", "flock --nonblock \"$1\" b-1/power-cycle");
    let run = lab.run(&*PASSING).arg("--flash-command");
    run.arg(format!("{} {{serial}}", flash.display()))
        .finish()
        .is(0, PASSED);
}

#[test]
fn a_port_that_is_opened_late_still_hears_the_first_line_when_we_can_reset() {
    let lab = Lab::after_a_pass();
    let failed = lab.run(&*FAILING).args("--flash-before").finish();
    assert!(failed.is(1, FAILED).console().starts_with("*** Booting"));
}

#[test]
fn total_silence_is_its_own_failure_with_likely_causes() {
    let lab = Lab::new(1);
    lab.add_to_map("dtr: false\nrts: false");
    lab.board().set_uart_wire(Wire::Cut);
    for options in ["--boot-timeout 500ms --timeout 1h", "--timeout 500ms"] {
        let outcome = lab.run(&*PASSING).args(options).finish();
        outcome
            .only_fails(1, "timeout", "silent after a good flash")
            .says("DTR or RTS");
    }
}

#[test]
fn a_wrong_baud_rate_is_a_bench_fault_that_names_the_rate() {
    let lab = Lab::new(1);
    lab.board().set_uart_wire(Wire::WrongBaudRate);
    let outcome = lab
        .run(&*PASSING)
        .args("--baud 230400 --boot-timeout 1h --timeout 1h")
        .finish();
    outcome
        .is_bench_fault("wrong baud rate")
        .says("read at 230400 baud");
}

#[test]
fn an_unplugged_port_is_a_bench_fault_and_nothing_is_flashed() {
    let lab = Lab::new(1);
    lab.board().unplug_uart();
    lab.run(&*PASSING).finish().is_bench_fault("is unplugged");
    assert_eq!(lab.board().flash_routine_calls(), 0);
}

#[test]
fn a_port_that_stays_away_during_a_test_is_a_bench_fault_and_no_timeout() {
    let lab = Lab::new(1);
    let running = lab.hang();
    lab.board().unplug_uart();
    let entries = "test_read_at_room_temperature=pass, test_read_without_power=bench, test_subzero_reading=not run";
    running.finish().is(3, entries).says("is unplugged");
}

#[test]
fn a_fault_behind_a_timestamp_after_the_verdict_withdraws_the_pass() {
    let lab = Lab::new(1);
    let running = lab
        .run(&*PASSING)
        .args("--verbose --quiet-period 3s")
        .spawn();
    running.wait_until_it_says("PROJECT EXECUTION SUCCESSFUL");
    let fault = b"[00:00:01.000,000] <err> os: >>> ZEPHYR FATAL ERROR 4: Kernel panic on CPU 0\r\n";
    lab.board().write_stale_uart_bytes(fault);
    assert_eq!(running.finish().says("after the verdict").code, Some(1));
}
