//! Writes the CMakeLists.txt of a Bazel target.
//!
//! CMake is shown numbered stubs for the sources and their flags, and the real ones are put into
//! its commands afterwards. So targets with as many sources share one run of CMake.

use std::fmt::Write;
use std::fs;
use std::io;

use serde::Deserialize;
use ztest_core::text::shell_line;

use super::Action;

const START: &str = r#"# BAZEL_ROOT holds a copy of the declared inputs, and nothing else.
cmake_minimum_required(VERSION 3.20.0)

# Both directories are temporary, so their names must stay out of the image.
set(bazel_path_maps "-ffile-prefix-map=${BAZEL_ROOT}/=" "-ffile-prefix-map=${CMAKE_BINARY_DIR}=.")
add_compile_options(${bazel_path_maps})

set(EXTRA_CONF_FILE @EXTRA_CONF@)
set(EXTRA_DTC_OVERLAY_FILE @OVERLAYS@)

find_package(Zephyr REQUIRED PATHS "$ENV{ZEPHYR_BASE}" NO_DEFAULT_PATH)
project(app)

# The host side of native_sim is compiled by a makefile of its own.
if(TARGET native_simulator)
  target_compile_options(native_simulator INTERFACE ${bazel_path_maps})
endif()
"#;

/// One target's sources.
#[derive(Deserialize)]
pub struct Unit {
    srcs: Vec<String>,
    includes: Vec<String>,
    options: Vec<String>,
}

fn quoted(words: &[String]) -> String {
    let escaped = |word: &String| {
        let escape = |text: String, special| text.replace(special, &format!("\\{special}"));
        format!(
            "\"{}\"",
            ['\\', '"', '$', ';'].into_iter().fold(word.clone(), escape)
        )
    };
    words.iter().map(escaped).collect::<Vec<_>>().join(" ")
}

/// Returns what has to be replaced in the build's commands.
pub fn write_application(
    action: &Action,
    application: &str,
    root: &str,
) -> io::Result<Vec<(String, String)>> {
    let in_root = |paths: &[String]| -> Vec<String> {
        let absolute = |path| format!("{root}/{path}").trim_end_matches("/.").to_owned();
        paths.iter().map(absolute).collect()
    };
    let mut text = START
        .replace("@EXTRA_CONF@", &quoted(&in_root(&action.extra_conf)))
        .replace("@OVERLAYS@", &quoted(&in_root(&action.overlays)));
    // The last matching map wins, and a file's own options follow Zephyr's. So __FILE__ becomes
    // relative to the workspace instead of starting with CMAKE_SOURCE_DIR.
    let file_map = format!("-fmacro-prefix-map={root}/=");
    let mut substitutions = Vec::new();
    for unit in &action.units {
        for mut source in in_root(&unit.srcs) {
            let mut includes = in_root(&unit.includes);
            let mut options = [std::slice::from_ref(&file_map), &unit.options].concat();
            // The user's own CMake code may name the sources.
            if action.cmake_files.is_empty() {
                let (number, extension) = (substitutions.len() / 3, source.rsplit('.').next());
                let stub = format!("{application}/source_{number}.{}", extension.unwrap_or("c"));
                let [include, option] =
                    ["/ztest_includes", "-ztest_options"].map(|it| format!("{it}_{number}_"));
                fs::write(&stub, "")?;
                let flags = includes.iter().map(|dir| format!("-I{dir}"));
                substitutions.extend([
                    (
                        format!("-c {}", shell_line([&stub])),
                        shell_line(["-c", &source]),
                    ),
                    (format!("-I{include}"), shell_line(flags)),
                    (option.clone(), shell_line(&options)),
                ]);
                (source, includes, options) = (stub, vec![include], vec![option]);
            }
            let (source, includes, options) =
                (quoted(&[source]), quoted(&includes), quoted(&options));
            let _ = write!(
                text,
                "\ntarget_sources(app PRIVATE {source})\n\
                 set_property(SOURCE {source} PROPERTY INCLUDE_DIRECTORIES {includes})\n\
                 set_property(SOURCE {source} PROPERTY COMPILE_OPTIONS {options})\n"
            );
        }
    }
    for file in in_root(&action.cmake_files) {
        let _ = writeln!(text, "include({})", quoted(&[file]));
    }
    let lists = format!("{application}/CMakeLists.txt");
    let _ = fs::remove_file(&lists);
    fs::write(lists, text)?;
    Ok(substitutions)
}
