//! Describes a board in twister's hardware map.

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
        let (runner, probe) = match flasher {
            Flasher::ProbeRs => (
                "probe-rs",
                format!("probe_id: {}", quoted(self.probe_rs_selector())),
            ),
            Flasher::Pyocd => ("pyocd", format!("probe_id: {}", quoted(self.pyocd_uid()))),
            Flasher::Openocd => {
                let option = format!("--config={}", self.openocd_config().display());
                ("openocd", format!("runner_params: [{}]", quoted(&option)))
            }
        };
        let keys = [
            "connected: true",
            &format!("id: {}", quoted(self.id())),
            "platform: bbc_microbit",
            "product: Virtual nRF51822",
            &format!("runner: {runner}"),
            &probe,
            &format!("serial: {}", quoted(&self.uart().to_string_lossy())),
        ];
        format!("- {}\n", keys.join("\n  "))
    }
}

/// A JSON string is also a YAML string.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
