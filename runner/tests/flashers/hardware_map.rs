//! twister's hardware map, in a run and when it is wrong. Its spellings are tested beside its reader.

use std::fs;

use insta::assert_snapshot;

use crate::build::{Build, write};
use crate::lab::{Lab, runner};

const ENTRY: &str = "- connected: true\n  id: lab-1\n  platform: demo\n";

#[track_caller]
fn refusal(text: impl AsRef<[u8]>) -> String {
    let list = runner("bench").args("list --hardware-map map.yaml --lock-dir locks");
    write(list.dir.path().join("map.yaml"), text);
    let outcome = list.finish();
    assert_eq!(outcome.code, Some(2), "{}", outcome.said);
    outcome.said
}

#[test]
fn one_board_may_stand_under_several_platforms() {
    let lab = Lab::new();
    let build = lab.build(Build::of("nrfutil"));
    lab.map("id: lab-1");
    let entry = fs::read_to_string(lab.path("map.yaml")).unwrap();
    let maps = [
        entry.replace("demo", "other demo"),
        entry.replace("demo", "[other, demo]"),
        format!("{}\n{entry}", entry.replace("demo", "other, runner: jlink")),
    ];
    for map in maps {
        write(lab.path("map.yaml"), &map);
        assert!(lab.flash(&build, &[]).starts_with("nrfutil "), "{map}");
    }
}

#[test]
fn a_wrong_map_gets_file_line_and_cause() {
    let second = |keys: &str| format!("{ENTRY}{ENTRY}  {keys}\n");
    let without = |line: &str| format!("{ENTRY}{}", ENTRY.replace(line, ""));
    let maps = [
        second("serail: /lab/tty"),
        second("quantity: 2"),
        second("baud: fast"),
        second("baud: -1"),
        second("baud: 0"),
        second("flash_timeout: 0"),
        second("flash_before: maybe"),
        second("fixtures: loopback"),
        second("runner_params: --erase"),
        second("runner_params: [[a]]"),
        second("script_param: {pre_timeout: 1}"),
        second("serial: rfc2217://lab:1"),
        second("id: lab-2"),
        second("notes: 'open"),
        second("notes: *nowhere"),
        second("notes: a: b"),
        format!("{ENTRY}\tbaud: 9600\n"),
        without("  id: lab-1\n"),
        without("lab-1"),
        without("demo"),
        without("connected: true"),
        ENTRY.replace("demo", "{a: b}"),
        ENTRY.replace("- ", "  "),
        format!("{ENTRY}---\n{ENTRY}"),
        ENTRY.replacen(": ", ":\u{a0}", 1),
        second("baud:\u{a0}9600"),
        "just words".to_owned(),
        ENTRY.replace("  ", "\t"),
        format!("```yaml\n{ENTRY}```\n"),
    ];
    assert_snapshot!(maps.map(refusal).concat());
}

#[test]
fn huge_and_deep_files_are_refused_at_once() {
    let long = format!("{ENTRY}{}", "# filler\n".repeat(600_000));
    let long_utf16 = format!("\u{feff}{long}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let deep = format!("- platform: {}{}", "[".repeat(100_000), "]".repeat(100_000));
    let doubling: String = (1..40)
        .map(|n| format!("    - &a{n} [*a{0}, *a{0}]\n", n - 1))
        .collect();
    let maps: [Vec<u8>; 4] = [
        long.into(),
        long_utf16,
        deep.into(),
        format!("- platform:\n    - &a0 [x]\n{doubling}").into(),
    ];
    assert_snapshot!(maps.map(refusal).concat());
}
