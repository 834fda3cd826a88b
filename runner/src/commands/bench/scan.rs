//! `bench scan`.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use ztest_core::error::Error;
use ztest_device::bench::board::probe_name;
use ztest_device::bench::map::{self, Entry};
use ztest_device::bench::probe;
use ztest_device::bench::usb::{self, UsbPort, UsbProbe};

use crate::terminal::Terminal;

const HEADER: &str =
    "# Set each `platform` to Zephyr's name for the board, such as nrf52840dk/nrf52840.\n";

pub async fn plugged_in() -> Result<Vec<Entry>, Error> {
    Ok(entries_of(&probe::list().await?, &usb::ports()))
}

/// An entry for each port, as twister writes them, and one for each probe that has no port.
fn entries_of(probes: &[UsbProbe], ports: &[UsbPort]) -> Vec<Entry> {
    let entry = |id: &str, product: &str, port: Option<&UsbPort>| Entry {
        connected: true,
        id: id.to_owned(),
        product: Some(product.to_owned()),
        // twister requires this key. We read `unknown` as "use the build's flasher".
        runner: Some("unknown".to_owned()),
        serial: port.map(|port| port.stable_path().to_string_lossy().into_owned()),
        ..Entry::default()
    };
    let with_probe = probes.iter().flat_map(|probe| {
        let own_ports = ports.iter().filter(|port| port.belongs_to(&probe.selector));
        let mut own_ports: Vec<_> = own_ports.map(Some).collect();
        if own_ports.is_empty() {
            own_ports.push(None);
        }
        let entries = own_ports.into_iter();
        entries.map(|port| entry(probe_name(&probe.selector), &probe.product, port))
    });
    let adapters = ports
        .iter()
        .filter(|port| !probes.iter().any(|probe| port.belongs_to(&probe.selector)))
        .map(|port| {
            let is_unique = ports
                .iter()
                .filter(|other| other.serial == port.serial)
                .count()
                == 1;
            let id = port
                .serial
                .clone()
                .filter(|_| is_unique)
                .unwrap_or(port.stable_path().to_string_lossy().into_owned());
            entry(
                &id,
                port.product.as_deref().unwrap_or("unknown"),
                Some(port),
            )
        });
    with_probe.chain(adapters).collect()
}

pub async fn run(out: Option<&Path>, terminal: &Terminal) -> Result<(), Error> {
    let entries = plugged_in().await?;
    if entries.is_empty() {
        return Err(Error::bench(
            "no probe and no USB serial port is plugged in",
        ));
    }
    let text = HEADER.to_owned() + &map::render(&entries, &[]);
    let Some(path) = out else {
        terminal.print(&text);
        return Ok(());
    };
    // Never overwrite a map, since it may have been edited by hand.
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| Error::usage(format!("cannot write {}: {error}", path.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_is_a_map_that_reads_back() {
        let probes = [UsbProbe {
            selector: "1366:1015:000683".to_owned(),
            product: "J-Link".to_owned(),
            is_accessible: true,
        }];
        let port = |path: &str, serial: &str| UsbPort {
            path: path.into(),
            serial: Some(serial.to_owned()),
            interface: Some(0),
            product: None,
        };
        let ports = [
            port("/usb/a", "000683"),
            port("/usb/b", "000683"),
            port("/usb/c", "0001"),
            port("/usb/d", "0001"),
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, map::render(&entries_of(&probes, &ports), &[])).unwrap();
        let boards = map::Map::read(file.path())
            .unwrap()
            .entries
            .into_iter()
            .map(|(_, board)| format!("{} {}", board.id, board.port.unwrap()));
        assert_eq!(
            boards.collect::<Vec<_>>(),
            [
                "000683 /usb/a",
                "000683 /usb/b",
                "/usb/c /usb/c",
                "/usb/d /usb/d"
            ]
        );
    }
}
