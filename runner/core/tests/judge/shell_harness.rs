//! The shell harness, on consoles as Zephyr's shell prints them.

use std::sync::Arc;
use std::time::Duration;

use ztest_core::judge::{Ending, Expectations, HarnessChoice, Judge, ShellScript};

use crate::judged;

const PROMPT: &str = "\x1b[1;32muart:~$ \x1b[m";
/// How the shell wipes its prompt before it prints a log message.
const WIPE: &str = "\x1b[8D\x1b[J";

fn script(steps: &[(&str, Option<&str>)]) -> Expectations {
    let script = ShellScript::new("uart:~$ ", steps.iter().copied()).unwrap();
    Expectations {
        harness: HarnessChoice::Shell(Arc::new(script)),
        ..Expectations::default()
    }
}

/// `>` stands for the prompt. Returns the failure's message, or `passed`.
fn outcome(command: &str, expected: Option<&str>, console: &str) -> String {
    let console = console.replace("> ", PROMPT).replace('\n', "\r\n");
    let ending = Ending::TimedOut(Duration::from_secs(9));
    let verdict = judged(script(&[(command, expected)]), console, ending);
    let failure = verdict.cases.iter().find_map(|case| case.failure());
    failure.map_or("passed".to_owned(), |failure| failure.message.clone())
}

#[test]
fn each_command_is_typed_once_the_shell_is_ready_for_it() {
    let mut judge = Judge::new(script(&[("one", Some("1")), ("two", None)]));
    for (ms, output, input, is_enough) in [
        (0, "*** Booting Zephyr OS build v4.2.0 ***\r\n", None, false),
        (500, "", Some("\n"), false),
        (600, PROMPT, Some("\n"), false),
        (610, "", None, false),
        (620, "", Some("\n"), false),
        (630, &format!("\r\n{PROMPT}"), Some("one\n\n"), false),
        (700, &format!("one\r\n1\r\n{PROMPT}"), None, false),
        (700, &format!("\r\n{PROMPT}"), Some("two\n\n"), false),
        (700, &format!("two\r\n{PROMPT}\r\n"), None, true),
    ] {
        let now = Duration::from_millis(ms);
        judge.feed(output.as_bytes(), now);
        assert_eq!(judge.take_input(now).as_deref(), input, "{ms} {output:?}");
        assert_eq!(judge.enough_at().is_some(), is_enough, "{ms} {output:?}");
    }
    assert_eq!(judge.finish(Ending::Stopped, Duration::ZERO).cases, []);
}

#[test]
fn only_the_start_of_a_line_of_the_answer_counts() {
    let console = "> \n> led on\nthe led is on\n> \nled\n";
    assert_eq!(outcome("led on", Some("the led"), console), "passed");
    assert_eq!(outcome("led\u{a0}on", Some("the led"), console), "passed");
    for pattern in ["led", ".*led on"] {
        assert_eq!(
            outcome("led on", Some(pattern), console),
            format!("`led on` answered `the led is on`, with no line matching `{pattern}`")
        );
    }
}

#[test]
fn a_log_message_or_a_line_break_inside_the_echo_makes_no_difference() {
    for echo in [
        format!("> led{WIPE}[00:00:01] <inf>: up\n> led on\n"),
        format!("> led on{WIPE}[00:00:01] <inf>: up\n> led on\n"),
        "> led \non\n".to_owned(),
    ] {
        let console = format!("> \n{echo}done\n> \n");
        assert_eq!(
            outcome("led on", Some("done"), &console),
            "passed",
            "{echo:?}"
        );
    }
}

#[test]
fn a_command_that_the_shell_lacks_fails_unless_that_is_expected() {
    let console = "> \n> lde on\nlde: command not found\n> \n";
    assert_eq!(
        outcome("lde on", None, console),
        "`lde on` answered `lde: command not found`"
    );
    assert_eq!(outcome("lde on", Some(".*not found"), console), "passed");
}

#[test]
fn a_timeout_says_how_far_the_dialogue_came() {
    for (console, when) in [
        ("booted\n", "with no shell prompt `uart:~$`"),
        ("> ", "at a prompt that takes no input"),
        ("> \n", "before the shell took the command `go`"),
        ("> \n> go\ndone\n", "during the command `go`"),
    ] {
        assert_eq!(
            outcome("go", Some("done"), console),
            format!("timed out after 9s {when}")
        );
    }
}

#[test]
fn a_fault_outranks_the_answer() {
    let fault = "E: >>> ZEPHYR FATAL ERROR 4: Kernel panic on CPU 0\n";
    for answer in ["done", "wrong"] {
        let console = format!("{PROMPT}\n{PROMPT}go\n{fault}{answer}\n{PROMPT}\n");
        let verdict = judged(script(&[("go", Some("done"))]), console, Ending::Stopped);
        assert_eq!(verdict.cases[0].status.reason(), "Kernel panic", "{answer}");
    }
}

#[test]
fn a_command_that_cannot_be_typed_is_refused() {
    for command in ["", "one\ntwo", "\x01x", &"x".repeat(2000)] {
        let error = ShellScript::new("uart:~$", [(command, None)]).unwrap_err();
        assert!(error.contains("is not one line"), "{error}");
    }
}
