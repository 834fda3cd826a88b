//! The description of one board. Nothing here opens a probe or a port.

use std::collections::BTreeSet;
use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ztest_zephyr::platform::same_platform;

#[derive(Clone, Debug, Default)]
pub struct Board {
    pub id: String,
    /// Empty for a board that is not in a map. Such a board takes any image.
    pub platforms: Vec<String>,
    /// A serial number, or probe-rs's `VID:PID:SERIAL`.
    pub probe: Option<String>,
    pub port: Option<Port>,
    /// Further ports, any of which may turn out to be the console.
    pub other_ports: Vec<Port>,
    pub baud: u32,
    pub dtr: Option<bool>,
    pub rts: Option<bool>,
    pub rtt: bool,
    pub fixtures: Vec<String>,
    pub run_with_fixture_only: bool,
    pub flashing: Flashing,
    pub scripts: Scripts,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Port {
    Serial(PathBuf),
    Tcp(String),
    /// A command whose standard streams are the console.
    Command(Vec<String>),
}

/// Identifies a device file. It changes when a port re-enumerates, even under the same name.
#[derive(Clone, Copy, PartialEq)]
pub struct DeviceNode {
    inode: u64,
    changed: (i64, i64),
}

#[derive(Clone, Debug, Default)]
pub struct Flashing {
    pub runner: Option<String>,
    /// Arguments for the west runner, after the build's own.
    pub runner_params: Vec<String>,
    pub command: Option<String>,
    pub west_params: Vec<String>,
    pub west_subcommand: Option<String>,
    pub chip: Option<String>,
    pub address: Option<u64>,
    pub erase: bool,
    pub recover: bool,
    pub always: bool,
    pub timeout: Option<Duration>,
    /// The port is opened only after flashing.
    pub before_console: bool,
    /// The flasher keeps running until the test ends.
    pub with_test: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Scripts {
    pub pre: Option<Script>,
    pub post_flash: Option<Script>,
    pub post: Option<Script>,
    pub failure: Option<Script>,
    pub recovery: Option<Script>,
}

#[derive(Clone, Debug)]
pub struct Script {
    pub path: PathBuf,
    pub timeout: Duration,
}

pub const DEFAULT_BAUD: u32 = 115_200;

impl Flashing {
    /// Keeps what the user wrote for the flasher out of published files.
    pub fn withhold_arguments(&self) {
        self.command
            .iter()
            .for_each(|line| ztest_core::withheld::command(line));
        ztest_core::withheld::arguments(&self.runner_params);
        ztest_core::withheld::arguments(&self.west_params);
    }
}

impl Port {
    pub fn from_serial(text: &str) -> Result<Self, String> {
        match text.split_once("://") {
            None => Ok(Self::Serial(text.into())),
            Some(("tcp" | "socket", address))
                if address
                    .rsplit_once(':')
                    .is_some_and(|(_, port)| port.parse::<u16>().is_ok()) =>
            {
                Ok(Self::Tcp(address.to_owned()))
            }
            Some(_) => Err(format!(
                "`{text}` is neither a device path nor tcp://HOST:PORT"
            )),
        }
    }

    /// Split on commas and spaces, as twister does.
    pub fn from_command(text: &str) -> Self {
        let words = text.split([',', ' ']).filter(|word| !word.is_empty());
        let words: Vec<_> = words.map(str::to_owned).collect();
        ztest_core::withheld::command(&words.join(" "));
        Self::Command(words)
    }

    pub fn device_node(&self) -> Option<DeviceNode> {
        let Self::Serial(path) = self else {
            return None;
        };
        let file = path.metadata().ok()?;
        Some(DeviceNode {
            inode: file.ino(),
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }

    /// Makes an id for a board that has only a port. A command is hashed, because every user can
    /// read ids in the lock directory.
    pub fn as_board_id(&self) -> String {
        match self {
            Self::Command(words) => {
                let digest = format!("{:x}", Sha256::digest(words.join("\0")));
                format!("console-{digest:.12}")
            }
            _ => self.to_string(),
        }
    }

    /// Locks both the path and the device behind it. A link outlives a re-enumeration, and two
    /// links may point to one device.
    pub fn lock_keys(&self) -> Vec<String> {
        match self {
            Self::Serial(path) => {
                let names = [std::path::absolute(path), path.canonicalize()];
                names
                    .into_iter()
                    .flatten()
                    .map(|name| format!("port-{}", name.display()))
                    .collect()
            }
            // Boards may share a command, since it is told the board's id. So it needs no lock.
            Self::Command(_) => Vec::new(),
            Self::Tcp(address) => vec![format!("port-{address}")],
        }
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Serial(path) => write!(f, "{}", path.display()),
            Self::Tcp(address) => write!(f, "tcp://{address}"),
            Self::Command(words) => write!(f, "`{}`", words.join(" ")),
        }
    }
}

/// Splits `VID:PID[-INTERFACE][:SERIAL]`; anything else is a serial number alone.
pub fn split_selector(probe: &str) -> (Option<&str>, &str) {
    let is_usb_id = |part: &str| part.len() == 4 && u16::from_str_radix(part, 16).is_ok();
    let parts: Vec<_> = probe.splitn(3, ':').collect();
    match parts[..] {
        [vendor, product, ..]
            if is_usb_id(vendor) && product.split('-').next().is_some_and(is_usb_id) =>
        {
            (
                Some(&probe[..vendor.len() + 1 + product.len()]),
                parts.get(2).copied().unwrap_or(""),
            )
        }
        _ => (None, probe),
    }
}

/// A probe without a serial number is known by its `VID:PID`.
pub fn probe_name(probe: &str) -> &str {
    match split_selector(probe) {
        (Some(usb_id), "") => usb_id,
        (_, serial) => serial,
    }
}

/// Normalises a serial number for comparison, since tools differ in case and in leading zeros.
pub fn canonical_serial(probe: &str) -> String {
    probe_name(probe).trim_start_matches('0').to_lowercase()
}

fn key_of(name: &str) -> String {
    format!("board-{}", canonical_serial(name))
}

impl Board {
    pub fn ports(&self) -> impl Iterator<Item = &Port> {
        self.port.iter().chain(&self.other_ports)
    }

    pub fn probe_serial(&self) -> Option<&str> {
        self.probe
            .as_deref()
            .map(|probe| split_selector(probe).1)
            .filter(|serial| !serial.is_empty())
    }

    /// The key of its health file.
    /// The probe is preferred, since it is the same however the board was named.
    pub fn key(&self) -> String {
        key_of(self.probe.as_ref().unwrap_or(&self.id))
    }

    /// The keys of its probe and its id. Unlike a port's name, these never pass to another board.
    pub fn own_keys(&self) -> BTreeSet<String> {
        [self.key(), key_of(&self.id)].into()
    }

    pub fn is_named(&self, id_or_probe: &str) -> bool {
        self.own_keys().contains(&key_of(id_or_probe))
    }

    /// The keys of its probe, its id and its ports.
    /// Someone else could reach the board by any of them.
    pub fn lock_keys(&self) -> BTreeSet<String> {
        let port_keys = self.ports().flat_map(Port::lock_keys);
        self.own_keys().into_iter().chain(port_keys).collect()
    }

    /// `target` is a platform, such as `nrf52840dk/nrf52840`.
    pub fn is_platform(&self, target: &str) -> bool {
        self.platforms.is_empty()
            || self
                .platforms
                .iter()
                .any(|platform| same_platform(platform, target))
    }
}

/// A fixture may have its configuration after a colon.
pub fn offers(fixtures: &[String], wanted: &str) -> bool {
    let mut names = fixtures.iter().map(|fixture| fixture.split(':').next());
    names.any(|name| name == Some(wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_board_that_is_named_by_its_console_command_does_not_show_the_arguments() {
        let id = |token: &str| Port::Command(vec!["console".into(), token.into()]).as_board_id();
        assert!(!id("secret-1").contains("secret"));
        assert_ne!(id("secret-1"), id("secret-2"));
    }

    #[test]
    fn a_probe_has_one_key_however_it_is_named() {
        for name in [
            "000683AB59",
            "683ab59",
            "1366:1015:000683AB59",
            "1366:1015-2:683AB59",
        ] {
            assert_eq!(canonical_serial(name), "683ab59");
        }
        assert_eq!(canonical_serial("F4:12:FA:00:11:22"), "f4:12:fa:00:11:22");
        assert_eq!(canonical_serial("1366:1015"), "1366:1015");
        assert_eq!(canonical_serial("1366:1015:"), "1366:1015");
    }
}
