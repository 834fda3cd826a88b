//! The few Kconfig options that matter when an image runs.

use std::collections::BTreeMap;
use std::path::Path;

use crate::file::{BUILD_FILE, ReadError, if_present};

/// Keeping all of a build's options would cost 50 kB an image.
const KEPT: &[&str] = &[
    "ARCH",
    "ARM64",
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
    "KERNEL_BIN_NAME",
    "LTO",
    "NATIVE_SIM_SLOWDOWN_TO_REAL_TIME",
    "QEMU_ICOUNT",
    "QEMU_ICOUNT_SLEEP",
    "QEMU_TARGET",
    "RISCV",
    "RTT_CONSOLE",
    "SHELL_PROMPT_UART",
    "SOC",
    "UART_CONSOLE",
    "UART_NATIVE_PTY_0_ON_STDINOUT",
    "X86",
    "ZTEST",
    "ZTEST_BENCHMARK",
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

    /// An ELF symbol shows that an option is set, but not its value.
    pub fn add_symbol(&mut self, name: &str) {
        if !self.values.contains_key(name) {
            self.set(name, "");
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
        ztest_core::text::parse_number(self.get(name)?)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn shell_prompt(&self) -> &str {
        self.get("SHELL_PROMPT_UART").unwrap_or("uart:~$")
    }

    pub fn board(&self) -> &str {
        self.get("BOARD_TARGET")
            .filter(|name| !name.is_empty())
            .or(self.get("BOARD"))
            .unwrap_or("")
    }

    /// The name of the build's output files, without an extension.
    pub fn output_name(&self) -> &str {
        match self.get("KERNEL_BIN_NAME") {
            None | Some("") => "zephyr",
            Some(name) => name,
        }
    }

    /// Whether the image is known to run with no operating system under it.
    pub fn is_bare_metal(&self) -> bool {
        match self.get("ARCH") {
            // Zephyr 4.x gives this host program the architecture `x86`.
            _ if self.board().starts_with("unit_testing") => false,
            // A lone ELF file has no values. These are the architectures that a host may share.
            None | Some("") => self.has("X86") || self.has("ARM64") || self.has("RISCV"),
            Some(architecture) => !["posix", "unit"].contains(&architecture),
        }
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
