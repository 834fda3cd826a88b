//! The map as people type and save it.

use super::*;

const ENTRY: &str = "- connected: true\n  id: lab-1\n  platform: demo\n";

fn boards(text: impl AsRef<[u8]>) -> Vec<Board> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let map = Map::read(file.path()).unwrap();
    map.entries.into_iter().map(|(_, board)| board).collect()
}

fn described(text: impl AsRef<[u8]>) -> String {
    format!("{:?}", boards(text))
}

#[test]
fn every_key_of_twisters_is_read() {
    let map = "\
- available: true
  base_params: [--domain, app]
  baud: 9600
  connected: true
  failure_script: /lab/failure
  fixtures: [gpio_loopback, 'sensor:bme280']
  flash_before: true
  flash_timeout: 120
  flash_with_test: true
  id: 000683759358
  notes: |
    On the top shelf
  platform: nrf52840dk/nrf52840
  post_flash_script: /lab/post-flash
  post_script: /lab/post
  pre_script: /lab/pre
  probe_id: 1366:1015:000683759358
  product: J-Link
  run_with_fixture_only: true
  runner: jlink
  runner_params: [--speed, 4000]
  script_param: {pre_script_timeout: 1, post_flash_timeout: 2, post_script_timeout: 3, failure_script_timeout: 4}
  serial: /lab/tty
  serial_baud: 1000000
  serial_pty: ./console.py,--fast now
  west_flash_cmd: my-flash
";
    let board = &boards(map)[0];
    assert_eq!(
        (&*board.id, board.probe_serial(), board.baud),
        ("000683759358", Some("000683759358"), 1_000_000)
    );
    assert_eq!(
        board.port,
        Some(Port::from_command("./console.py --fast now"))
    );
    assert!(
        board.is_platform("nrf52840dk")
            && crate::bench::board::offers(&board.fixtures, "sensor")
            && board.run_with_fixture_only
    );

    let flashing = &board.flashing;
    assert_eq!(
        (
            flashing.runner.as_deref(),
            flashing.west_subcommand.as_deref()
        ),
        (Some("jlink"), Some("my-flash"))
    );
    assert_eq!(flashing.runner_params, ["--speed", "4000"]);
    assert_eq!(flashing.west_params, ["--domain", "app"]);
    assert_eq!(flashing.timeout, Some(Duration::from_secs(120)));
    assert!(flashing.before_console && flashing.with_test);

    let Scripts {
        pre,
        post_flash,
        post,
        failure,
        ..
    } = board.scripts.clone();
    let scripts = [pre, post_flash, post, failure].map(Option::unwrap);
    assert_eq!(
        scripts.map(|script| format!("{} {:?}", script.path.display(), script.timeout)),
        [
            "/lab/pre 1s",
            "/lab/post-flash 2s",
            "/lab/post 3s",
            "/lab/failure 4s"
        ]
    );
}

#[test]
fn unquoted_serial_numbers_stay_as_they_are_written() {
    let ids = [
        "000683759358",
        "0123",
        "0089",
        "0o17",
        "0x1F",
        "0b11",
        "1e10",
        "066E00",
        "12.50",
        "1_000",
        "12:34:56",
        "no",
        "9900360140124e4500",
        "004400173438510834313939004400173438510834313939",
    ];
    for id in ids {
        let board = &boards(
            ENTRY.replace("lab-1", id) + &format!("  probe_id: {id}\n  runner_params: [{id}]"),
        )[0];
        let found = [
            &board.id,
            board.probe.as_ref().unwrap(),
            &board.flashing.runner_params[0],
        ];
        assert_eq!(found, [id; 3]);
    }
}

#[test]
fn ways_of_saving_and_spelling_make_no_difference() {
    let plain = format!("# Café\n{ENTRY}  baud: 9600\n  flash_before: true\n  erase: false\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{plain}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let nulls = "  serial: null\n  product: ~\n  runner:\n  fixtures:\n  script_param:\n  pre_script: ''\n  probe_id: unknown\n";
    let variants: [(&str, Vec<u8>); 11] = [
        ("CRLF", plain.replace('\n', "\r\n").into()),
        ("BOM", format!("\u{feff}{plain}").into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("Latin-1", plain.chars().map(|c| c as u8).collect()),
        ("quoted numbers", plain.replace("9600", "'9600'").into()),
        (
            "yes and no",
            plain.replace("true", "yes").replace("false", "no").into(),
        ),
        (
            "Python's booleans",
            plain
                .replace("true", "True")
                .replace("false", "False")
                .into(),
        ),
        ("nulls", format!("{plain}{nulls}").into()),
        ("document marks", format!("---\n{plain}...\n").into()),
        (
            "what a scan leaves behind",
            format!("{plain}- {{connected: false, id: null, platform: unknown, serial: null}}")
                .into(),
        ),
    ];
    for (name, text) in variants {
        assert_eq!(described(text), described(&plain), "{name}");
    }
}

#[test]
fn entries_may_share_keys_through_anchors() {
    let map = "- &first {connected: true, id: lab-1, platform: demo, fixtures: &wired [loop], baud: 9600}\n\
               - {<<: *first, id: 0007}\n\
               - {connected: true, id: lab-3, platform: demo, fixtures: *wired}";
    let found: Vec<_> = (boards(map).iter())
        .map(|board| format!("{} {} {}", board.id, board.baud, board.fixtures[0]))
        .collect();
    assert_eq!(
        found,
        ["lab-1 9600 loop", "0007 9600 loop", "lab-3 115200 loop"]
    );
}

#[test]
fn a_map_may_be_empty() {
    for text in ["", "\n", "# none yet\n", "[]", "---\n"] {
        assert!(boards(text).is_empty(), "{text:?}");
    }
}
