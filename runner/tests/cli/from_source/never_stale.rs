//! After any series of edits, an image is the one that a clean build gives.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use test_support::runner::script;

use super::{PYTHON_HOME, Project, case};

const MAIN: &str = r#"#include <zephyr/kernel.h>
#include <shadowed.h>
#include "own.h"
#include "generated.h"
#include "linked/value.h"
#define PASTED(a, b) a##b
#if __has_include("optional.h")
#include "optional.h"
#else
#define OPTIONAL 0
#endif
__asm__(".pushsection .rodata\nblob: .incbin \"" BLOB "\"\n.popsection");
extern const char blob[];
int pasted(void);
"#;

/// It is a file apart, because `.incbin` makes every option count.
const PASTING: &str = "#include <zephyr/sys/util.h>
#define ON(name) IS_ENABLED(CONFIG_##name##_WANTED)
int pasted(void) { return ON(PEAR); }
";

const MORE_LISTS: &str = r#"
file(STRINGS ${CMAKE_SOURCE_DIR}/../../outside.txt outside)
execute_process(COMMAND ${Python3_EXECUTABLE} ${CMAKE_SOURCE_DIR}/tools/say.py OUTPUT_VARIABLE said)
add_custom_command(OUTPUT generated.h
  COMMAND cat ${CMAKE_SOURCE_DIR}/undeclared.txt > generated.h)
target_sources(app PRIVATE generated.h)
target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR} early late)
target_compile_definitions(app PRIVATE
  OUTSIDE=${outside} SAID=${said} BLOB="${CMAKE_SOURCE_DIR}/blob.bin")
"#;

const PRINT: &str = r#"printk("%d %d %d %d %d %d %d %d %d %s\n", OWN, SHADOWED, OPTIONAL, GENERATED,
    OUTSIDE, SAID, LINKED, COMPILER, pasted(), blob);"#;

fn main_c(number: u32) -> String {
    MAIN.to_owned() + &case(&format!("{PRINT} printk(\"{number}\\n\");"))
}

fn toggle(project: &Project, path: &str, text: &str) {
    if fs::remove_file(project.path(path)).is_err() {
        project.write(path, text);
    }
}

/// Each is given a number that it has not had before, and changes the image.
const EDITS: [fn(&Project, u32); 13] = [
    |it, n| it.write("tests/a/src/main.c", &main_c(n)),
    // The size and the time stay the same.
    |it, n| {
        let path = it.path("tests/a/src/own.h");
        let before = path.metadata().and_then(|file| file.modified());
        it.write("tests/a/src/own.h", &format!("#define OWN {n:6}\n"));
        before
            .iter()
            .for_each(|&time| File::open(&path).unwrap().set_modified(time).unwrap());
    },
    |it, n| {
        toggle(
            it,
            "tests/a/early/shadowed.h",
            &format!("#define SHADOWED {n}\n"),
        )
    },
    |it, n| {
        toggle(
            it,
            "tests/a/src/optional.h",
            &format!("#define OPTIONAL {n}\n"),
        )
    },
    |it, n| {
        toggle(
            it,
            "tests/a/src/globbed.c",
            &case("").replace("(s,", &format!("(s{n},")),
        )
    },
    |it, _| {
        toggle(
            it,
            "tests/a/boards/native_sim.conf",
            "CONFIG_PEAR_WANTED=y\n",
        )
    },
    |it, n| {
        it.write(
            "tests/a/undeclared.txt",
            &format!("#define GENERATED {n}\n"),
        )
    },
    |it, n| it.write("outside.txt", &n.to_string()),
    |it, n| it.write("tests/a/blob.bin", &format!("{n}\0")),
    // Python itself misses an edit within one second, unless the size changes.
    |it, n| {
        it.write(
            "tests/a/tools/package.py",
            &format!("value = {n} {}", "#".repeat(n as usize)),
        )
    },
    |it, n| {
        it.write(
            &format!("targets/{n}/value.h"),
            &format!("#define LINKED {n}\n"),
        );
        let _ = fs::remove_file(it.path("tests/a/src/linked"));
        symlink(
            it.path(&format!("targets/{n}")),
            it.path("tests/a/src/linked"),
        )
        .unwrap();
    },
    |it, n| {
        let banner = fs::read_to_string(it.path("zephyr/kernel/banner.c")).unwrap();
        it.write(
            "zephyr/kernel/banner.c",
            &banner.replace("Booting", &format!("Booting {n}")),
        );
    },
    // The compiler's driver stays the same, and a part behind it is upgraded.
    |it, n| {
        it.write(
            "bin/part",
            &format!("exec /usr/bin/gcc -DCOMPILER={n} \"$@\"\n"),
        )
    },
];

fn loadable_bytes(build: &Path) -> Vec<u8> {
    let flat = build.join("flat.bin");
    let mut objcopy = Command::new("objcopy");
    objcopy.args(["-O", "binary", "-R", ".note.gnu.build-id"]);
    assert!(
        objcopy
            .arg(build.join("zephyr/zephyr.exe"))
            .arg(&flat)
            .status()
            .unwrap()
            .success()
    );
    fs::read(flat).unwrap()
}

#[test]
fn each_image_in_a_seeded_series_of_edits_is_a_clean_builds() {
    let project = Project::with_one_test();
    project.append("tests/a/CMakeLists.txt", MORE_LISTS);
    project.write("tests/a/src/pasting.c", PASTING);
    project.write("tests/a/late/shadowed.h", "#define SHADOWED 0\n");
    project.write(
        "tests/a/tools/say.py",
        "import package\nprint(package.value, end='')",
    );
    EDITS.iter().for_each(|edit| edit(&project, 1));
    script(
        &project.path("bin"),
        "gcc",
        &format!(". {}", project.path("bin/part").display()),
    );

    // Each edit comes once and some come twice, which brings earlier states back.
    let mut series: Vec<_> = (0..EDITS.len()).chain(2..6).collect();
    fastrand::Rng::with_seed(14).shuffle(&mut series);
    let arguments = [
        format!("-DPython3_EXECUTABLE={}/bin/python3", PYTHON_HOME.display()),
        "-DCONFIG_COMPILER_WARNINGS_AS_ERRORS=y".to_owned(),
    ];
    let mut last = Vec::new();
    for (number, edit) in (2..).zip([None].into_iter().chain(series.into_iter().map(Some))) {
        edit.inspect(|&edit| EDITS[edit](&project, number));
        let outcome = project
            .runner("build", "tests")
            .arg("--out")
            .arg(project.path("ours"))
            .finish();
        assert!(
            outcome.code == Some(0) && !outcome.said.contains("cannot be reused"),
            "{}",
            outcome.said
        );
        let clean = project.path(&format!("clean/{number}"));
        project.build_plainly("tests/a", &clean, &arguments);
        let ours = loadable_bytes(&project.path("ours/native_sim_native/build_1/a"));
        assert!(
            ours == loadable_bytes(&clean),
            "edit {edit:?} left a stale image"
        );
        assert!(ours != last, "edit {edit:?} changed nothing");
        last = ours;
    }
}

#[test]
fn a_variable_that_cmake_reads_counts() {
    let project = Project::new();
    project.add("a", "a: {}", "zassert_equal(VALUE, 1);");
    project.append(
        "tests/a/CMakeLists.txt",
        "target_compile_definitions(app PRIVATE VALUE=$ENV{CI_VALUE})",
    );
    project
        .run("")
        .env("CI_VALUE", "1")
        .finish()
        .is(0, "test_it=pass");
    project
        .run("")
        .env("CI_VALUE", "2")
        .finish()
        .is(1, "test_it=assertion");
}

#[test]
fn a_source_that_two_applications_share_is_named_as_each_would_name_it() {
    let project = Project::new();
    project.add("a", "a: {}", "printk(\"in %s\\n\", __FILE__);");
    project.add("b", "b: {}", "");
    fs::remove_file(project.path("tests/b/src/main.c")).unwrap();
    let theirs = project.path("tests/a/src/main.c").display().to_string();
    project.write(
        "tests/b/CMakeLists.txt",
        &super::LISTS.replace("src/*.c", &theirs),
    );
    project
        .run("-v -s a")
        .finish()
        .says("in CMAKE_SOURCE_DIR/src/main.c");
    project
        .run("-v -s b")
        .finish()
        .says(&format!("in {theirs}"));
}

#[test]
fn a_tool_that_goes_by_a_sources_time_or_size_runs_again() {
    let by_make = "add_custom_target(made COMMAND make -C ${CMAKE_SOURCE_DIR})
        add_dependencies(app made)
        target_compile_options(app PRIVATE -include ${CMAKE_SOURCE_DIR}/made.h)";
    let by_size = "file(SIZE ${CMAKE_SOURCE_DIR}/from.h size)
        target_compile_definitions(app PRIVATE VALUE=${size})";
    for lists in [by_make, by_size] {
        let project = Project::new();
        project.add("a", "a: {}", "zassert_equal(VALUE, 17);");
        project.append("tests/a/CMakeLists.txt", lists);
        project.write("tests/a/Makefile", "made.h: from.h\n\tcp from.h made.h\n");
        project.write("tests/a/from.h", "#define VALUE 17\n");
        for _ in 0..3 {
            project.run("").finish().is(0, "test_it=pass");
        }
        project.write("tests/a/from.h", "#define VALUE 0\n");
        project.run("").finish().is(1, "test_it=assertion");
    }
}

#[test]
fn an_edit_in_the_middle_of_a_build_that_is_then_undone_leaves_no_mixed_image() {
    let project = Project::new();
    project.add(
        "a",
        "a: {}",
        "\n#include \"value.h\"\nzassert_equal(VALUE, 2);",
    );
    project.write("tests/a/src/value.h", "#define VALUE 1\n");
    let gate = project.path("gate");
    let lists = format!(
        "file(READ src/value.h unused)
         add_custom_target(gate COMMAND cat {})
         add_dependencies(app gate)",
        gate.display()
    );
    project.append("tests/a/CMakeLists.txt", &lists);
    assert!(
        Command::new("mkfifo")
            .arg(&gate)
            .status()
            .unwrap()
            .success()
    );
    let run_with = |text: &str| {
        let running = project.run("").spawn();
        // Opening the pipe waits until the build has reached it.
        let pipe = File::create(&gate).unwrap();
        project.write("tests/a/src/value.h", text);
        drop(pipe);
        running.finish()
    };
    run_with("#define VALUE 2\n")
        .is(0, "test_it=pass")
        .says("value.h changed during the build");
    project.write("tests/a/src/value.h", "#define VALUE 1\n");
    project.run("").finish().is(1, "test_it=assertion");
}
