//! `bundle`, and running what it makes.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use test_support::repository;
use zip::write::SimpleFileOptions;

use crate::twister_out::{TwisterOut, sample};
use crate::{ALL_PASS, recorded, run, runner};

#[test]
fn a_bundle_runs_with_its_settings_after_the_builds_and_the_sources_are_gone() {
    let mut out = TwisterOut::new(
        "tests: {app.a: {}, app.broken: {}, app.sample: {harness: console, harness_config: {type: one_line, regex: [ready]}}}",
    );
    out.add("app.a", "native_sim", recorded("all-pass"));
    out.add("app.a", "qemu_cortex_m0", recorded("all-pass"));
    out.add("app.sample", "qemu_cortex_m0", sample());
    out.add_failed_build("app.broken");
    let lone = recorded("all-skipped")
        .board("unit_testing")
        .build()
        .join("testbinary");
    let made = runner("bundle")
        .arg(out.path())
        .arg(lone)
        .args("--out tests.zip")
        .finish();
    made.is(0, "").says("tests.zip: 5 images");
    drop(out);

    let bundle = made.dir.path().join("tests.zip");
    run(&bundle).finish().is(
        1,
        &format!(
            "test_rx=skip, test_tx=skip, {ALL_PASS}, app.broken=build, {ALL_PASS}, app.sample=pass"
        ),
    );
    run(&bundle)
        .args("-p qemu_cortex_m0 --filter crc.test_empty")
        .finish()
        .is(0, "test_empty=pass");
}

#[test]
fn a_bundle_holds_the_flashers_files_and_names_an_image_that_needs_west() {
    let mut out = TwisterOut::new("tests: {app.a: {}}");
    let runners = out
        .add("app.a", "bbc_microbit", recorded("all-pass"))
        .join("zephyr/runners.yaml");
    let (board, script) = (
        out.dir.path().join("my_board"),
        out.dir.path().join("init.jlink"),
    );
    fs::create_dir_all(board.join("support")).unwrap();
    fs::write(board.join("support/openocd.cfg"), "").unwrap();
    fs::write(&script, "").unwrap();
    let config = format!(
        "{{board_dir: {}, elf_file: zephyr.elf, hex_file: zephyr.hex}}",
        board.display()
    );
    fs::write(runners, format!("flash-runner: bossac\nconfig: {config}\nargs: {{jlink: ['--tool-opt=-JLinkScriptFile {}']}}", script.display())).unwrap();

    let made = runner("bundle")
        .arg(out.path())
        .args("--out tests.zip")
        .finish();
    made.is(0, "")
        .says("app.a on bbc_microbit is flashed by west's bossac runner");
    let zip = zip::ZipArchive::new(File::open(made.dir.path().join("tests.zip")).unwrap()).unwrap();
    let names: Vec<_> = (0..zip.len())
        .map(|index| zip.name_for_index(index).unwrap().unwrap().into_owned())
        .collect();
    assert_eq!(
        names.join(" "),
        "1/init.jlink 1/my_board/support/openocd.cfg 1/run_id.txt 1/zephyr/.config 1/zephyr/runners.yaml 1/zephyr/zephyr.elf 1/zephyr/zephyr.hex bundle.json"
    );
}

fn write_zip(path: &Path, entries: &[(&str, &str)]) {
    let mut zip = zip::ZipWriter::new(File::create(path).unwrap());
    for (name, text) in entries {
        zip.start_file(*name, SimpleFileOptions::default().unix_permissions(0o755))
            .unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
}

#[test]
fn a_bundle_of_format_1_opens_whole() {
    let dir = tempfile::tempdir().unwrap();
    let manifest =
        fs::read_to_string(repository().join("runner/tests/cli/bundle-v1.json")).unwrap();
    write_zip(
        &dir.path().join("v1.zip"),
        &[
            ("bundle.json", &manifest),
            ("1/greeter", "#!/bin/sh\necho ready\n"),
        ],
    );
    run(dir.path().join("v1.zip"))
        .finish()
        .is(1, "app.broken=build, app.greeter=pass");
}

#[test]
fn a_wrong_bundle_is_refused_and_writes_nothing_outside_its_directory() {
    let manifest = |version: u32, path: &str| {
        format!(
            r#"{{"format_version": {version}, "images": [{{"board": "", "scenario": "a", "path": "{path}", "settings": {{}}}}]}}"#
        )
    };
    for (entries, cause) in [
        (
            vec![
                ("bundle.json", manifest(1, "1")),
                ("1/../../escaped", String::new()),
            ],
            "leads outside it",
        ),
        (
            vec![("bundle.json", manifest(1, "../program"))],
            "names an image outside itself",
        ),
        (
            vec![("bundle.json", manifest(2, "1"))],
            "needs a newer ztest-runner",
        ),
        (vec![("photo.jpg", String::new())], "has no bundle.json"),
    ] {
        let runner = run("wrong.zip");
        write_zip(
            &runner.dir.path().join("wrong.zip"),
            &entries
                .iter()
                .map(|(name, text)| (*name, text.as_str()))
                .collect::<Vec<_>>(),
        );
        let temporary = runner.dir.path().to_owned();
        assert!(
            !runner
                .env("TMPDIR", temporary)
                .finish()
                .is(2, "(run)=usage")
                .says(cause)
                .dir
                .path()
                .join("escaped")
                .exists()
        );
    }
}
