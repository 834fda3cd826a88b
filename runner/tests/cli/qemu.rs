//! QEMU as a target.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use test_support::firmware::Firmware;

use crate::{ALL_PASS, NONE_RUN, copy, recorded, run};

fn on_qemu(name: &str) -> PathBuf {
    recorded(name).board("qemu_cortex_m0").build()
}

/// A copy of a build, with `from` replaced by `to` in its QEMU command.
fn with_command(from: &str, to: &str) -> (PathBuf, TempDir) {
    let dir = TempDir::new().unwrap();
    let build = dir.path().join("moved, with spaces");
    copy(&on_qemu("all-pass"), &build);
    let ninja = fs::read_to_string(build.join("build.ninja")).unwrap();
    assert!(ninja.contains(from));
    fs::write(build.join("build.ninja"), ninja.replace(from, to)).unwrap();
    (build, dir)
}

#[test]
fn a_whole_run_sets_no_breakpoint_and_the_record_says_when_one_was_set() {
    let whole = run(on_qemu("all-pass")).args("--out out").finish();
    assert!(
        whole
            .is(0, ALL_PASS)
            .read("out/record.json")
            .contains("\"used_breakpoints\": false")
    );
    let part = run(on_qemu("all-pass"))
        .args("--out out --filter crc.test_known_vector --verbose")
        .finish();
    assert!(
        part.is(0, "test_known_vector=pass")
            .read("out/record.json")
            .contains("\"used_breakpoints\": true")
    );
    assert_eq!(
        (
            part.said.matches("START - ").count(),
            part.said.matches("Running TESTSUITE").count()
        ),
        (1, 1)
    );
}

#[test]
fn cases_of_one_name_are_told_apart_by_their_suite() {
    run(on_qemu("same-names"))
        .args("--filter i2c.test_init,spi.test_read")
        .finish()
        .is(0, "test_init=pass, test_read=pass");
    run(on_qemu("same-names"))
        .args("--shard 2/2")
        .finish()
        .is(1, "test_init=assertion, test_read=pass");
}

#[test]
fn a_chosen_suites_predicate_still_decides() {
    run(on_qemu("predicate-off"))
        .args("--filter open")
        .finish()
        .is(0, "test_visible=pass");
    run(on_qemu("predicate-off"))
        .args("--filter gated")
        .finish()
        .is(1, "test_hidden=not run, (run)=assertion");
}

#[test]
fn the_cases_after_a_panic_or_a_reset_still_run() {
    for (name, status) in [("kernel-panic", "crash"), ("reboot-loop", "reset")] {
        run(on_qemu(name)).finish().is(
            1,
            &format!("test_a_start=pass, test_b_ramp={status}, test_c_stop=pass"),
        );
    }
}

#[test]
fn a_closing_line_inside_a_case_does_not_end_it() {
    run(on_qemu("early-signature")).finish().is(
        1,
        "test_a_start=pass, test_b_ramp=assertion, test_c_stop=pass",
    );
}

#[test]
fn where_there_is_no_route_to_single_cases_nothing_else_is_run() {
    let inlined = recorded("all-pass")
        .board("qemu_cortex_m0")
        .define("CONFIG_LTO=y")
        .build();
    run(inlined)
        .args("--filter crc")
        .finish()
        .is(4, &format!("{NONE_RUN}, (run)=unsupported"))
        .says("CONFIG_LTO");
}

#[test]
fn a_moved_build_that_was_made_for_twisters_fifo_runs() {
    let (build, _dir) = with_command(
        "stdio,id=con,mux=on",
        "pipe,id=con,mux=on,path=/gone/qemu-fifo",
    );
    run(&build).finish().is(0, ALL_PASS);
    fs::remove_file(build.join("build.ninja")).unwrap();
    assert_eq!(
        run(&build).finish().says("has no run_qemu command").code,
        Some(4)
    );
}

#[test]
fn a_qemu_that_does_not_start_is_the_benchs_fault_and_says_why() {
    let (build, _dir) = with_command("-machine microbit", "-machine nonesuch");
    assert_eq!(
        run(build)
            .finish()
            .says("as it started: qemu-system-arm: unsupported machine type")
            .code,
        Some(3)
    );
    let (build, _dir) = with_command("qemu-system-arm", "qemu-system-nonesuch");
    assert_eq!(
        run(build)
            .finish()
            .says("qemu-system-nonesuch is not installed")
            .code,
        Some(3)
    );
}

#[test]
fn a_lockup_is_the_firmwares_fault() {
    let code = "ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_a) { __asm__ volatile(\"ldr r0, =0x30000000; mov sp, r0; udf #0\"); } ZTEST(s, test_b) {}";
    run(Firmware::from_code("lockup", code)
        .board("qemu_cortex_m0")
        .build())
    .finish()
    .is(1, "test_a=crash, test_b=pass")
    .says("qemu: fatal: Lockup");
}

/// A multiboot kernel in `.locore` that prints a text from the rest of the image, laid out as qemu_x86_64's.
const X86_64_KERNEL: &str = r#"
    .section .locore, "ax"
    .code32
    .long 0x1badb002, 0, -0x1badb002
    .globl _start
    _start: mov $text, %esi; mov $(end - text), %ecx; mov $0x3f8, %dx; rep outsb
    1: hlt; jmp 1b
    .data
    text: .ascii "*** Booting Zephyr OS ***\nPROJECT EXECUTION SUCCESSFUL\n"
    end:
"#;

#[test]
fn the_files_that_only_ninja_run_makes_are_made_from_the_image_as_it_is_now() {
    let dir = TempDir::new().unwrap();
    let zephyr = dir.path().join("build, moved/zephyr");
    fs::create_dir_all(&zephyr).unwrap();
    let files = [
        ("kernel.s", X86_64_KERNEL),
        (
            "kernel.ld",
            "ENTRY(_start) PHDRS { low PT_LOAD; high PT_LOAD; } SECTIONS { .locore 0x1000 : { *(.locore) } :low .data 0x100000 : { *(.data) } :high }",
        ),
        (
            ".config",
            "CONFIG_BOARD=\"qemu_x86_64\"\nCONFIG_ARCH=\"x86\"\nCONFIG_QEMU_TARGET=y\n",
        ),
        ("zephyr-qemu-main.elf", "left by an earlier build"),
        (
            "../build.ninja",
            "build zephyr/CMakeFiles/run_qemu: CUSTOM_COMMAND\n  COMMAND = cd /b && qemu-system-x86_64 -machine q35 -nographic -net none \
             -chardev stdio,id=con,mux=on -serial chardev:con -mon chardev=con -device loader,file=/b/zephyr/zephyr-qemu-main.elf \
             -drive file=/b/zephyr/nvme_disk.img,if=none,id=nvm1 -device nvme,serial=deadbeef,drive=nvm1 -kernel /b/zephyr/zephyr-qemu-locore.elf\n",
        ),
    ];
    for (name, text) in files {
        fs::write(zephyr.join(name), text).unwrap();
    }
    let link = "-nostdlib -static -Wl,--build-id=none -T kernel.ld kernel.s -o zephyr.elf";
    let gcc = std::process::Command::new("gcc")
        .args(link.split(' '))
        .current_dir(&zephyr)
        .status();
    assert!(gcc.unwrap().success());
    run(zephyr.parent().unwrap())
        .finish()
        .is(0, "build, moved=pass");
    assert!(!zephyr.join("zephyr-qemu-locore.elf").exists());
}

#[test]
fn a_guest_with_a_fast_clock_is_still_heard_for_a_boards_quiet_period() {
    let with_fast_clock = |name: &str, after_verdict: &str| {
        let code = format!(
            "#include <zephyr/kernel.h>\nint main(void) {{ printk(\"PROJECT EXECUTION SUCCESSFUL\\n\"); {after_verdict} }}"
        );
        let firmware = Firmware::from_file(name, "main.c", &code).define("CONFIG_ZTEST=n");
        firmware
            .define("CONFIG_LOG=y")
            .define("CONFIG_QEMU_ICOUNT=y")
            .board("qemu_cortex_m0")
            .build()
    };
    let late = with_fast_clock("late", "k_msleep(900); k_panic();");
    run(late)
        .args("--quiet-period 1s")
        .finish()
        .is(1, "late=crash");
    let endless = with_fast_clock(
        "endless",
        "for (;;) { printk(\"tick\\n\"); k_msleep(1000); }",
    );
    run(endless).finish().is(0, "endless=pass");
}
