//! The few Kconfig options that matter when an image runs.

use std::collections::BTreeMap;
use std::path::Path;

use crate::file::{BUILD_FILE, ReadError, if_present};

/// Keeping all of a build's options would cost 50 kB an image.
const KEPT: &[&str] = &[
    "ARCH",
    "BIG_ENDIAN",
    "BOARD",
    "BOARD_TARGET",
    "COVERAGE_DUMP",
    "COVERAGE_GCOV",
    "EEPROM_SIMULATOR",
    "FAKE_ENTROPY_NATIVE_POSIX",
    "FAKE_ENTROPY_NATIVE_SIM",
    "FLASH_BASE_ADDRESS",
    "FLASH_LOAD_OFFSET",
    "FLASH_SIMULATOR",
    "HAS_FLASH_LOAD_OFFSET",
    "LTO",
    "QEMU_TARGET",
    "RTT_CONSOLE",
    "SOC",
    "UART_CONSOLE",
    "UART_NATIVE_PTY_0_ON_STDINOUT",
    "ZTEST",
    "ZTEST_SHELL",
    "ZTEST_VERBOSE_OUTPUT",
];

#[derive(Debug, Default)]
pub struct Config {
    values: BTreeMap<&'static str, String>,
}

impl Config {
    /// `name` has no `CONFIG_` prefix.
    pub fn set(&mut self, name: &str, value: &str) {
        if let Some(kept) = KEPT.iter().find(|kept| **kept == name) {
            self.values.insert(kept, value.to_owned());
        }
    }

    pub fn add_build(&mut self, build_dir: &Path) -> Result<(), ReadError> {
        let path = build_dir.join("zephyr/.config");
        let bytes = if_present(BUILD_FILE.read(&path))?.unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        for (name, value) in text
            .lines()
            .filter_map(|line| line.strip_prefix("CONFIG_")?.split_once('='))
        {
            if value.trim() != "n" {
                self.set(name, value.trim().trim_matches('"'));
            }
        }
        Ok(())
    }

    /// Empty for an option that is known only from its ELF symbol.
    pub fn get(&self, name: &str) -> Option<&str> {
        debug_assert!(KEPT.contains(&name), "CONFIG_{name} is not kept");
        self.values.get(name).map(String::as_str)
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        crate::text::parse_number(self.get(name)?)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn board(&self) -> &str {
        self.get("BOARD_TARGET")
            .filter(|name| !name.is_empty())
            .or(self.get("BOARD"))
            .unwrap_or("")
    }

    /// Zephyr 4.x sets `COVERAGE_DUMP` in every build. Only a gcov build has something to dump.
    pub fn dumps_coverage(&self) -> bool {
        self.has("COVERAGE_GCOV") && self.has("COVERAGE_DUMP")
    }

    /// Every Zephyr build has a board, so without one nothing is known.
    pub fn lacks_ztest(&self) -> bool {
        self.has("BOARD") && !self.has("ZTEST")
    }
}
