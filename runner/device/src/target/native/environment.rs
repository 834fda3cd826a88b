//! The working directory and the variables that a native program starts with.

use std::ffi::OsString;
use std::process::Command;
use std::{env, io};

use ztest_zephyr::image::Image;

/// Without any arguments.
pub fn command_for(image: &Image) -> io::Result<Command> {
    let mut command = Command::new(std::path::absolute(&image.file)?);
    if image.is_twisters() {
        // twister runs it there, so a test may open its files by relative paths.
        command.current_dir(image.top_dir());
    }
    let asan_defaults = if image.settings.ignore_leaks == Some(true) {
        "detect_leaks=0"
    } else {
        ""
    };
    for (variable, defaults) in [
        ("ASAN_OPTIONS", asan_defaults),
        // By itself UBSan prints one line and lets the program go on to pass.
        ("UBSAN_OPTIONS", "halt_on_error=1:print_stacktrace=1"),
    ] {
        // The last value of an option wins. A report in a file would never reach the judge.
        let mut options = OsString::from(format!("{defaults}:"));
        options.extend(env::var_os(variable));
        options.push(":log_path=stderr");
        command.env(variable, options);
    }
    Ok(command)
}
