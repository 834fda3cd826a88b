//! The command line of a native program. An option that its build lacks would be fatal.

use std::ffi::OsString;
use std::path::Path;

use ztest_core::catalog::Catalog;
use ztest_zephyr::image::Image;

/// Linux allows 128 KiB in one argument.
const MAX_SELECTION: usize = 120 * 1024;

/// Zephyr's pty UART discards unread output when the program exits. The program runs this command
/// as it opens the pty; `sleep` inherits the pty's master and keeps it open until we kill the group.
pub const KEEP_PTY_OPEN: &str = "-attach_uart_cmd=sleep 2147483647 >/dev/null 2>&1 &";

/// Simulated memories that would otherwise be files in the working directory, shared between
/// images and left over for the next run: the Kconfig option, the default file and the option.
const STORAGE: [(&str, &str, &str); 2] = [
    ("FLASH_SIMULATOR", "flash.bin", "-flash="),
    ("EEPROM_SIMULATOR", "eeprom.bin", "-eeprom="),
];

pub fn can_select(image: &Image) -> bool {
    image.holds_text("suite::test")
}

pub fn takes_seed(image: &Image) -> bool {
    image.config.has("FAKE_ENTROPY_NATIVE_SIM") || image.config.has("FAKE_ENTROPY_NATIVE_POSIX")
}

fn storage_of(image: &Image) -> impl Iterator<Item = (&str, &str)> {
    let is_built =
        |(option, file, _): &(&str, &str, &str)| image.config.has(option) && image.holds_text(file);
    STORAGE
        .into_iter()
        .filter(is_built)
        .map(|(_, file, option)| (file, option))
}

pub fn needs_scratch_dir(image: &Image) -> bool {
    storage_of(image).next().is_some()
}

/// The options that bring the console to us and keep the program's files apart.
pub fn for_image(image: &Image, scratch_dir: Option<&Path>) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = Vec::new();
    let is_on_uart = image.config.has("UART_CONSOLE") || image.settings.takes_input();
    let is_on_pty = is_on_uart && !image.config.has("UART_NATIVE_PTY_0_ON_STDINOUT");
    if is_on_pty && image.holds_text("uart_stdinout") {
        arguments.push("-uart_stdinout".into());
    }
    if image.holds_text("attach_uart_cmd") {
        arguments.push(KEEP_PTY_OPEN.into());
    }
    for ((file, option), dir) in storage_of(image).zip(scratch_dir.into_iter().cycle()) {
        arguments.push(
            [option.as_ref(), dir.join(file).as_os_str()]
                .into_iter()
                .collect(),
        );
    }
    arguments
}

/// As many of `pending` as one `-test=` can name, and that option.
pub fn next_batch(pending: &Catalog, known: &Catalog) -> (Catalog, OsString) {
    let (mut batch, mut names) = (Vec::new(), String::new());
    for suite in pending.suites().filter(|suite| pending.count_in(suite) > 0) {
        let is_whole = pending.count_in(suite) == known.count_in(suite);
        if is_whole && names.len() < MAX_SELECTION {
            names += &format!(",{suite}::*");
            batch.extend(pending.cases_in(suite).map(|case| (suite, case)));
            continue;
        }
        for case in pending.cases_in(suite) {
            if names.len() < MAX_SELECTION {
                names += &format!(",{suite}::{case}");
                batch.push((suite, case));
            }
        }
    }
    (
        batch.into_iter().collect(),
        format!("-test={}", names.trim_start_matches(',')).into(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_suites_are_named_by_a_star() {
        let known: Catalog = [("a", "x"), ("a", "y"), ("b", "x"), ("b", "y")]
            .into_iter()
            .collect();
        let pending: Catalog = known.iter().skip(1).collect();
        assert_eq!(
            next_batch(&pending, &known),
            (pending, "-test=a::y,b::*".into())
        );
    }

    #[test]
    fn a_selection_too_long_for_one_argument_is_split() {
        let names: Vec<_> = (0..20_000)
            .map(|number| format!("test_{number:05}"))
            .collect();
        let known: Catalog = names.iter().map(|name| ("suite", name.as_str())).collect();
        let (batch, option) = next_batch(&known.iter().skip(1).collect(), &known);
        let option = option.into_string().unwrap();
        assert!(option.len() < 128 * 1024);
        assert_eq!(option.split(',').count(), batch.len());
        assert!(batch.len() > 6000 && batch.contains("suite", "test_00001"));
    }
}
