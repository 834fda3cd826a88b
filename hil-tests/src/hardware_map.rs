//! Describes a board in a hardware map.

use crate::VirtualBoard;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Flasher {
    ProbeRs,
    Pyocd,
    Openocd,
}

impl VirtualBoard {
    /// One item of the map's YAML list. More keys can be appended, indented by two spaces.
    pub fn map_entry(&self, flasher: Flasher) -> String {
        let config = format!("--config={}", self.openocd_config().display());
        let (runner, probe, argument) = match flasher {
            Flasher::ProbeRs => ("probe-rs", self.probe_rs_selector(), None),
            // A qemu_cortex_m0 build has no arguments for any flasher.
            Flasher::Pyocd => ("pyocd", self.pyocd_uid(), Some("--target=nrf51822")),
            // OpenOCD ignores the probe's name here, and probe-rs needs it to read RTT.
            Flasher::Openocd => ("openocd", self.probe_rs_selector(), Some(config.as_str())),
        };
        let mut keys = vec![
            "connected: true".to_owned(),
            format!("id: {}", quoted(self.id())),
            "platform: bbc_microbit qemu_cortex_m0".to_owned(),
            "product: Virtual nRF51822".to_owned(),
            // Zephyr's name for the chip, nrf51822, matches several of probe-rs's.
            "chip: nRF51822_xxAA".to_owned(),
            format!("runner: {runner}"),
            format!("probe_id: {}", quoted(probe)),
            format!("serial: {}", quoted(&self.uart().to_string_lossy())),
        ];
        keys.extend(argument.map(|argument| format!("runner_params: [{}]", quoted(argument))));
        format!("- {}\n", keys.join("\n  "))
    }
}

/// A JSON string is also a YAML string.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
