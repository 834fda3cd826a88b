//! Locks between those who share little but the lock directory: other users, and containers.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use hil_tests::lab::images::*;
use hil_tests::lab::{Lab, RUNNER, Runner, hanging, waiting};
use nix::sys::signal::Signal;

const NAMESPACES: &str = "--map-root-user --mount --pid --fork --kill-child --mount-proc";

/// Past the harness, which would keep it to itself.
fn say_not_tested(why: &str) {
    let test = std::thread::current().name().unwrap_or("").to_owned();
    let notice = format!("\nNOT TESTED: {test} {why}\n");
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// For users who may neither read the checkout nor open our pty. `pty.yaml` is the usual map.
fn public_lab() -> Lab {
    let lab = Lab::new(1);
    set_mode(&lab.path(""), 0o777);
    let copy = Command::new("cp")
        .args([&RUNNER, &lab.path("runner")])
        .status();
    assert!(copy.unwrap().success());
    for (name, build) in [("passing.elf", &PASSING), ("hanging.elf", &HANGING)] {
        fs::copy(build.join("zephyr/zephyr.elf"), lab.path(name)).unwrap();
    }
    fs::copy(lab.path("map.yaml"), lab.path("pty.yaml")).unwrap();
    let tcp = format!("tcp://{}", lab.board().uart_tcp_address());
    lab.write_map(
        &lab.read("map.yaml")
            .replace(lab.board().uart().to_str().unwrap(), &tcp),
    );
    lab
}

/// `stranger` gives a subcommand as the first or the second of them.
fn assert_they_share_the_board(
    lab: &Lab,
    stranger: impl Fn(usize, &str) -> Runner,
    holder_is: &str,
) {
    let command =
        |who, subcommand| stranger(who, subcommand).env("ZTEST_HARDWARE_MAP", lab.path("map.yaml"));
    let run = |who, image| {
        command(who, "run")
            .arg(lab.path(image))
            .args("--xml test.xml --chip nRF51822_xxAA")
    };
    let bench = |who, words| command(who, "bench").args(words).finish();

    let holder = hanging(run(0, "hanging.elf"));
    let impatient = run(1, "passing.elf").args("--lock-timeout 100ms");
    impatient.finish().is_bench_fault(holder_is);
    let [dead, next, last] = [0, 1, 0].map(|who| waiting(run(who, "passing.elf")));
    for killed in [dead, holder] {
        killed.signal(Signal::SIGKILL);
        killed.finish();
    }
    next.finish().is(0, PASSED);
    last.finish().is(0, PASSED);
    assert_eq!(lab.board().peak_probe_clients(), 1);

    bench(0, "disable b-1 --reason smoke").is(0, "");
    run(1, "passing.elf").finish().is_bench_fault("smoke");
    bench(1, "enable b-1").is(0, "");
    bench(0, "list").says(" 2 ").says("free");
}

#[test]
fn two_users_share_a_board() {
    if !nix::unistd::getuid().is_root() {
        return say_not_tested("needs root, to become two other users");
    }
    let lab = public_lab();
    fs::create_dir(lab.path("sticky")).unwrap();
    set_mode(&lab.path("sticky"), 0o1777);
    let as_user = |who: usize, subcommand: &str, locks: &str| {
        let mut runner = Runner::of("sh", "-c").arg("umask 077; exec \"$0\" \"$@\"");
        set_mode(runner.dir.path(), 0o777);
        let id = 60001 + who as u32;
        runner.command.uid(id).gid(id);
        runner
            .arg(lab.path("runner"))
            .arg(subcommand)
            .env("ZTEST_LOCK_DIR", lab.path(locks))
    };
    for locks in ["new/parent/locks", "sticky"] {
        assert_they_share_the_board(
            &lab,
            |who, words| as_user(who, words, locks),
            "held by 60001@",
        );
    }

    // Only its lock on the port shows another user's terminal program.
    let script = lab.script(
        "terminal",
        "exec flock b-1/uart sh -c 'echo > opened; read line'",
    );
    let mut terminal = Command::new(script).stdin(Stdio::piped()).spawn().unwrap();
    lab.wait_for_line_in("opened");
    let list = as_user(1, "bench", "sticky").args("list --hardware-map");
    list.arg(lab.path("pty.yaml"))
        .finish()
        .says("in use: flock (pid ");
    terminal.wait().unwrap();
}

#[test]
fn containers_that_mount_the_lock_directory_in_different_places_share_a_board() {
    let trial = Command::new("unshare")
        .args(NAMESPACES.split(' '))
        .arg("true")
        .output();
    if !trial.is_ok_and(|trial| trial.status.success()) {
        return say_not_tested("needs `unshare`, and the right to make namespaces");
    }
    let lab = public_lab();
    fs::create_dir(lab.path("locks")).unwrap();
    let enter = "mkdir $ZTEST_LOCK_DIR && mount --bind \"$0\" $ZTEST_LOCK_DIR && exec \"$@\"";
    let contained = |who: usize, subcommand: &str| {
        let runner = Runner::of("unshare", "--mount")
            .args(NAMESPACES)
            .args("sh -c")
            .arg(enter);
        let mount_point = runner.dir.path().join(format!("locks-{who}"));
        let runner = runner
            .arg(lab.path("locks"))
            .arg(lab.path("runner"))
            .arg(subcommand);
        runner.env("ZTEST_LOCK_DIR", mount_point)
    };
    assert_they_share_the_board(&lab, contained, "(pid 1) for hanging.elf");
}
