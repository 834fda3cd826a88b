//! A gcov dump on the console.

use std::fs;
use std::process::Command;

use test_support::firmware::Firmware;

use crate::{copy, run};

#[test]
fn a_late_and_slow_dump_becomes_files_that_gcov_reads() {
    let dir = tempfile::tempdir().unwrap();
    let shell = |line: &str| {
        let output = Command::new("sh")
            .args(["-c", line])
            .current_dir(&dir)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    // Real counters, from a program for this machine, which the firmware then prints as its own.
    fs::write(
        dir.path().join("m.c"),
        "int main(int n, char **v)\n{\nif (n > 5)\nreturn 1;\nreturn 0;\n}\n",
    )
    .unwrap();
    let hex = shell(
        "gcc --coverage -frandom-seed=1 -c m.c && gcc --coverage m.o && ./a.out && od -An -v -tx1 m.gcda | tr -d '\\n' && rm m.gcda",
    );
    let code = format!(
        r#"#include <zephyr/kernel.h>
        int main(void) {{
            printk("PROJECT EXECUTION SUCCESSFUL\n"); k_msleep(300);
            printk("\nGCOV_COVERAGE_DUMP_START\n*/gone/build/obj/m.gcda<"); k_msleep(1200);
            printk("{hex}\nGCOV_COVERAGE_DUMP_END\n"); return 0;
        }}"#
    );
    let firmware = [
        "CONFIG_ZTEST=n",
        "CONFIG_COVERAGE_GCOV=y",
        "CONFIG_COVERAGE_DUMP=y",
    ]
    .iter()
    .fold(
        Firmware::from_file("covered", "main.c", &code),
        |firmware, option| firmware.define(option),
    );
    copy(
        &firmware.board("qemu_cortex_m0").build(),
        &dir.path().join("build"),
    );
    shell("mkdir build/obj && mv m.gcno build/obj");

    run(dir.path().join("build"))
        .args("--timeout 1s")
        .finish()
        .is(0, "build=pass")
        .says("coverage: wrote 1 .gcda file");
    assert!(shell("gcov -n build/obj/m.gcda").contains("Lines executed:75.00% of 4"));
}

#[test]
fn a_build_without_gcov_is_not_kept_waiting_for_a_dump() {
    // The closing line is followed by a silence that only a wait for a dump would outlast.
    let code = r#"#include <zephyr/kernel.h>
        int main(void) {
            printk("PROJECT EXECUTION SUCCESSFUL\n"); k_msleep(8000);
            printk("PROJECT EXECUTION FAILED\n"); return 0;
        }"#;
    let build = Firmware::from_file("uncovered", "main.c", code)
        .define("CONFIG_ZTEST=n")
        .board("qemu_cortex_m0")
        .build();
    let config = fs::read_to_string(build.join("zephyr/.config")).unwrap();
    assert!(config.contains("CONFIG_COVERAGE_DUMP=y"));
    run(build).finish().is(0, "uncovered=pass");
}
