//! The firmware that the tests flash, each built once.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use test_support::firmware::Firmware;

use super::tools::run;

pub const BANNER: &str = "*** Booting";
pub const SUCCESS: &str = "PROJECT EXECUTION SUCCESSFUL";
pub const KEEPS_ORDER_CASE: &str = "_ring_buffer_test_keeps_order_wrapper";
pub const KEYS_PROMPT: &str = "r resets, l locks up";

pub static RING_BUFFER: LazyLock<Image> =
    LazyLock::new(|| Image::build(Firmware::example("ring_buffer")));
pub static RING_BUFFER_RTT: LazyLock<Image> = LazyLock::new(|| {
    Image::build(
        Firmware::example("ring_buffer")
            .define("CONFIG_USE_SEGGER_RTT=y")
            .define("CONFIG_RTT_CONSOLE=y"),
    )
});
pub static KEYS: LazyLock<Image> = LazyLock::new(|| {
    Image::build(
        Firmware::from_file("keys", "main.c", include_str!("keys.c"))
            .define("CONFIG_ZTEST=n")
            .define("CONFIG_REBOOT=y"),
    )
});

pub struct Image {
    pub elf: PathBuf,
    pub hex: PathBuf,
    pub bytes: Vec<u8>,
}

impl Image {
    fn build(firmware: Firmware) -> Self {
        let dir = firmware.board("bbc_microbit").build();
        Self {
            elf: dir.join("zephyr/zephyr.elf"),
            hex: dir.join("zephyr/zephyr.hex"),
            bytes: fs::read(dir.join("zephyr/zephyr.bin")).unwrap(),
        }
    }

    pub fn address_of(&self, symbol: &str) -> u64 {
        let symbols = run(Command::new("arm-none-eabi-nm").arg(&self.elf));
        let line = symbols
            .lines()
            .find(|line| line.ends_with(&format!(" {symbol}")));
        u64::from_str_radix(&line.expect("the image has the symbol")[..8], 16).unwrap()
    }
}
