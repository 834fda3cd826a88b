//! The firmware that is run, each built once, and the results that it must give.

use std::path::PathBuf;
use std::sync::LazyLock;

use super::firmware::Firmware;

type Build = LazyLock<PathBuf>;

pub static PASSING: Build = Build::new(|| example("ring_buffer"));
pub static FAILING: Build = Build::new(|| example("failing"));
pub static CRASHING: Build = Build::new(|| example("crashing"));
pub static HANGING: Build = Build::new(|| example("hanging"));
pub static PASSING_RTT: Build = Build::new(|| with_rtt("ring_buffer"));
pub static HANGING_RTT: Build = Build::new(|| with_rtt("hanging"));

pub const PASSED: &str = "test_keeps_order=pass, test_rejects_overflow=pass, test_starts_empty=pass, test_wraps_at_capacity=pass";
pub const FAILED: &str =
    "test_empty_cell=pass, test_overcharged_cell=assertion, test_partly_charged_cell=pass";
/// What the hanging images print once they hang.
pub const HANGS: &str = "START - test_read_without_power";

pub fn build(firmware: Firmware) -> PathBuf {
    firmware.board("bbc_microbit").build()
}

pub fn example(name: &str) -> PathBuf {
    build(Firmware::example(name))
}

pub fn with_rtt(example: &str) -> PathBuf {
    build(
        Firmware::example(example)
            .define("CONFIG_USE_SEGGER_RTT=y")
            .define("CONFIG_RTT_CONSOLE=y"),
    )
}

/// One case, `test_it`, with this body.
pub fn one_case(name: &str, body: &str) -> Firmware {
    let code =
        format!("ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);\nZTEST(s, test_it) {{ {body} }}\n");
    Firmware::from_code(name, &code)
}
