//! The probes and serial ports that are plugged in, and which belong together.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serialport::SerialPortType;
use ztest_core::error::Error;

use super::board::{canonical_serial, split_selector};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UsbProbe {
    /// `VID:PID:SERIAL`
    pub selector: String,
    pub product: String,
    pub is_accessible: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UsbPort {
    pub path: PathBuf,
    pub serial: Option<String>,
    pub interface: Option<u8>,
    pub product: Option<String>,
}

/// In the order of their USB interfaces.
pub fn ports() -> Vec<UsbPort> {
    // The serialport crate panics if there is no /sys.
    let all = if can_list_ports() {
        serialport::available_ports().unwrap_or_default()
    } else {
        Vec::new()
    };
    let usb = all.into_iter().filter_map(|port| match port.port_type {
        SerialPortType::UsbPort(usb) => Some(UsbPort {
            path: port.port_name.into(),
            serial: usb.serial_number,
            interface: usb.interface,
            product: usb.product,
        }),
        _ => None,
    });
    let mut ports: Vec<_> = usb.collect();
    ports.sort_by_key(|port| (port.interface, port.path.clone()));
    ports
}

pub fn can_list_ports() -> bool {
    !cfg!(target_os = "linux") || Path::new("/sys/class/tty").is_dir()
}

impl UsbPort {
    pub fn at(path: &Path, ports: &[Self]) -> Option<Self> {
        let device = path.canonicalize().unwrap_or(path.to_owned());
        ports.iter().find(|port| port.path == device).cloned()
    }

    pub fn belongs_to(&self, probe: &str) -> bool {
        self.serial
            .as_ref()
            .is_some_and(|serial| canonical_serial(serial) == canonical_serial(probe))
    }

    /// The ports with this one's serial number and interface.
    /// Cheap adapters all have the same number.
    pub fn lookalikes<'a>(&self, ports: &'a [Self]) -> Vec<&'a Self> {
        ports
            .iter()
            .filter(|port| {
                self.serial.is_some()
                    && (&port.serial, port.interface) == (&self.serial, self.interface)
            })
            .collect()
    }

    /// A name that survives replugging, where udev has made one.
    pub fn stable_path(&self) -> PathBuf {
        let links = std::fs::read_dir("/dev/serial/by-id")
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        links
            .into_iter()
            .find(|link| link.canonicalize().is_ok_and(|device| device == self.path))
            .unwrap_or(self.path.clone())
    }
}

/// The other ports of the USB device that has the port at `path`.
pub fn siblings<'a>(path: &Path, ports: &'a [UsbPort]) -> Vec<&'a UsbPort> {
    let Some(own) = UsbPort::at(path, ports) else {
        return Vec::new();
    };
    let is_sibling = |port: &&UsbPort| {
        own.serial.is_some() && port.serial == own.serial && port.interface != own.interface
    };
    ports.iter().filter(is_sibling).collect()
}

impl UsbProbe {
    pub fn is_named(&self, name: &str) -> bool {
        match split_selector(name) {
            (Some(usb_id), "") => self.selector.starts_with(&usb_id.to_lowercase()),
            _ => canonical_serial(&self.selector) == canonical_serial(name),
        }
    }
}

/// Finds the missing probe or port of a board, given one of the two or neither.
pub fn complete(
    probe: Option<&str>,
    port: Option<&Path>,
    probes: &[UsbProbe],
    ports: &[UsbPort],
) -> Result<(Option<String>, Option<PathBuf>), Error> {
    let usb_port = port.and_then(|path| UsbPort::at(path, ports));
    let probe = match probe {
        Some(probe) if !split_selector(probe).1.is_empty() => Some(probe.to_owned()),
        _ => {
            let mut fitting: Vec<_> = probes
                .iter()
                .filter(|found| probe.is_none_or(|name| found.is_named(name)))
                .collect();
            if let Some(own) = fitting.iter().find(|found| {
                usb_port
                    .as_ref()
                    .is_some_and(|port| port.belongs_to(&found.selector))
            }) {
                fitting = vec![own];
            }
            match fitting[..] {
                [] => probe.map(str::to_owned),
                [only] => Some(only.selector.clone()),
                _ => {
                    let listed = fitting
                        .iter()
                        .map(|found| format!("{} ({})", found.selector, found.product));
                    let error = listed.fold(
                        Error::bench("several probes are plugged in"),
                        Error::with_detail,
                    );
                    let hint = "choose one with --probe, or write a hardware map with `ztest-runner bench scan`";
                    return Err(error.with_hint(hint));
                }
            }
        }
    };
    let own_port = ports
        .iter()
        .find(|port| probe.as_ref().is_some_and(|probe| port.belongs_to(probe)));
    // A lone adapter is taken as the console only if it cannot be another board's.
    let lone_port = ports.first().filter(|port| {
        ports.len() == 1
            && probes.len() <= 1
            && !probes.iter().any(|found| port.belongs_to(&found.selector))
    });
    Ok((
        probe,
        port.map(Path::to_owned)
            .or(own_port.or(lone_port).map(|port| port.path.clone())),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probe(serial: &str) -> UsbProbe {
        UsbProbe {
            selector: format!("1366:1015:{serial}"),
            product: "J-Link".to_owned(),
            is_accessible: true,
        }
    }

    fn port(path: &str, serial: &str, interface: u8) -> UsbPort {
        UsbPort {
            path: path.into(),
            serial: Some(serial.to_owned()),
            interface: Some(interface),
            product: None,
        }
    }

    fn board(probe: &str, port: &str) -> Result<(Option<String>, Option<PathBuf>), Error> {
        Ok((
            Some(probe.to_owned()).filter(|probe| !probe.is_empty()),
            Some(port.into()),
        ))
    }

    #[test]
    fn one_board_needs_no_name() {
        let own_ports = [port("/usb/a", "0001", 0), port("/usb/b", "0001", 2)];
        assert_eq!(
            complete(None, None, &[probe("0001")], &own_ports),
            board("1366:1015:0001", "/usb/a")
        );
        assert_eq!(
            complete(None, None, &[probe("0001")], &[port("/usb/ftdi", "A5", 0)]),
            board("1366:1015:0001", "/usb/ftdi")
        );
        assert_eq!(
            complete(None, None, &[], &[port("/usb/esp", "A5", 0)]),
            board("", "/usb/esp")
        );
    }

    #[test]
    fn among_several_boards_either_half_finds_the_other() {
        let (probes, ports) = (
            [probe("0001"), probe("0002")],
            [port("/usb/a", "0001", 0), port("/usb/b", "0002", 0)],
        );
        assert_eq!(
            complete(Some("2"), None, &probes, &ports),
            board("2", "/usb/b")
        );
        assert_eq!(
            complete(None, Some("/usb/b".as_ref()), &probes, &ports),
            board("1366:1015:0002", "/usb/b")
        );
        assert_eq!(
            complete(Some("2"), None, &probes, &ports[..1]),
            Ok((Some("2".to_owned()), None))
        );
    }

    #[test]
    fn a_choice_that_is_not_certain_is_refused_with_the_candidates() {
        for name in [None, Some("1366:1015")] {
            let error = complete(name, None, &[probe("0001"), probe("0002")], &[]).unwrap_err();
            assert!(
                error
                    .to_string()
                    .contains("\n1366:1015:0001 (J-Link)\n1366:1015:0002 (J-Link)\n"),
                "{error}"
            );
        }
    }

    #[test]
    fn a_port_is_found_again_by_serial_number_and_interface() {
        let now = [
            port("/usb/0", "other", 0),
            port("/usb/1", "mine", 2),
            port("/usb/2", "mine", 0),
        ];
        assert_eq!(port("/usb/0", "mine", 0).lookalikes(&now), [&now[2]]);
    }
}
