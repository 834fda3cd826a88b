//! One clear message, the right exit code, and nothing lost.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::{recorded, recorded_file, run, runner};

/// A copy of a 32-bit program, changed by `edit`.
fn edited_program(mode: u32, edit: impl FnOnce(&mut Vec<u8>)) -> (PathBuf, TempDir) {
    let mut bytes = fs::read(recorded("all-skipped").build().join("zephyr/zephyr.exe")).unwrap();
    edit(&mut bytes);
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("program");
    fs::write(&path, bytes).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
    (path, dir)
}

#[test]
fn a_wrong_path_stops_the_run_before_it_begins() {
    run("nowhere")
        .arg(recorded("all-pass").build())
        .finish()
        .is(2, "(run)=usage")
        .says("cannot read nowhere: No such file")
        .says("hint: ");
    run(".")
        .finish()
        .is(2, "(run)=usage")
        .says(". holds no image");
    run("/dev/null").finish().is(2, "(run)=usage");
    run(recorded_file("native--all-pass.log"))
        .finish()
        .is(2, "(run)=usage")
        .says("use `ztest-runner replay`");
    runner("replay")
        .args("nowhere --xml test.xml")
        .finish()
        .is(2, "(run)=usage")
        .says("cannot read nowhere");
    runner("replay")
        .args(". --xml test.xml")
        .finish()
        .is(2, "(run)=usage")
        .says("Is a directory");
}

#[test]
fn a_damaged_or_unusable_program_is_explained() {
    let not_started = "test_rx=not run, test_tx=not run";
    let (cut, _dir) = edited_program(0o755, |bytes| bytes.truncate(5000));
    run(cut)
        .finish()
        .is(2, "(run)=usage")
        .says("is a damaged ELF file");
    let (from_an_archive, _dir) = edited_program(0o644, |_| {});
    run(from_an_archive)
        .finish()
        .is(2, &format!("{not_started}, (run)=usage"))
        .says("chmod +x");

    let (no_loader, _dir) = edited_program(0o755, |bytes| {
        let at = memchr::memmem::find(bytes, b"/lib/ld-linux.so.2").unwrap();
        bytes[at..at + 4].copy_from_slice(b"/non");
    });
    run(no_loader)
        .finish()
        .is(4, &format!("{not_started}, (run)=unsupported"))
        .says("needs the loader /non/ld-linux.so.2")
        .says("libc6-i386");

    const RISC_V: u8 = 243;
    let (foreign, _dir) = edited_program(0o755, |bytes| bytes[18] = RISC_V);
    run(foreign)
        .finish()
        .is(4, &format!("{not_started}, (run)=unsupported"))
        .says("is built for Riscv32");
}

#[test]
fn a_script_saved_with_crlf_is_explained() {
    let dir = TempDir::new().unwrap();
    let path = test_support::runner::script(dir.path(), "wrapper", "");
    assert!(
        std::process::Command::new("sed")
            .args(["-i", "s/$/\r/"])
            .arg(&path)
            .status()
            .unwrap()
            .success()
    );
    run(path).finish().is(2, "(run)=usage").says("CRLF");
}

#[test]
fn an_unwritable_result_path_is_refused_before_any_test_runs() {
    let image = recorded("all-pass").build();
    for option in ["--xml said/test.xml", "--xml .", "--out said"] {
        let outcome = runner("run")
            .arg(&image)
            .args("--verbose")
            .args(option)
            .finish();
        assert!(
            !outcome
                .is(2, "")
                .says("cannot write")
                .said
                .contains("START")
        );
    }
}

#[test]
fn a_full_disk_is_no_pass() {
    runner("run")
        .arg(recorded("all-pass").build())
        .args("--xml /dev/full")
        .finish()
        .is(2, "")
        .says("No space left");
}

#[test]
fn results_never_overwrite_an_input() {
    let replay = runner("replay").args("console.log --xml ./console.log");
    fs::write(replay.dir.path().join("console.log"), "precious").unwrap();
    assert_eq!(
        replay
            .finish()
            .is(2, "")
            .says("would be overwritten")
            .read("console.log"),
        "precious"
    );
}

#[test]
fn wrong_options_name_their_form() {
    let image = recorded("all-pass").build();
    for (option, says) in [
        ("--shard 0/2", "with I from 1 to N"),
        ("--timeout soon", "such as 500ms"),
        ("--timeout 0", "above zero"),
        ("--timeout 1e30", "up to a year"),
        ("--jobs 0", "--jobs"),
        ("--filter a:b", "`a:b` is not `suite`"),
        ("-- -test=crc::*", "use --filter"),
    ] {
        assert_eq!(run(&image).args(option).finish().says(says).code, Some(2));
    }
}
