//! The bench settings from the command line, which override the hardware map.

use std::path::PathBuf;
use std::time::Duration;

use ztest_core::error::Error;

use super::board::{Board, DEFAULT_BAUD, Flashing, Port, probe_name, split_selector};
use super::map::Map;
use super::{probe, usb};

#[derive(Clone, Default)]
pub struct Settings {
    pub map: Option<PathBuf>,
    pub lock_dir: Option<PathBuf>,
    pub lock_timeout: Duration,
    pub boot_timeout: Duration,
    pub probe: Option<String>,
    pub port: Option<Port>,
    pub baud: Option<u32>,
    pub rtt: bool,
    pub fixtures: Vec<String>,
    /// These override each board's own settings.
    pub flashing: Flashing,
    /// The flasher that Bazel's platform names. It replaces the one in the build's `runners.yaml`.
    pub default_runner: Option<String>,
    pub default_runner_params: Vec<String>,
    pub default_chip: Option<String>,
    pub tool_dirs: Vec<PathBuf>,
    /// The program that zephyr-bazel builds to flash the image.
    pub launcher: Option<PathBuf>,
}

impl Settings {
    pub fn names_a_board(&self) -> bool {
        self.map.is_some()
            || self.probe.is_some()
            || self.port.is_some()
            || self.flashing.chip.is_some()
            || self.flashing.command.is_some()
            || self.default_runner.is_some()
            || self.default_chip.is_some()
    }

    pub fn read_map(&self) -> Result<Option<Map>, Error> {
        Ok(self
            .map
            .clone()
            .or_else(Map::default_path)
            .map(|path| Map::read(&path))
            .transpose()?)
    }

    pub fn is_named(&self, board: &Board) -> bool {
        let shares_key = |port: &Port| {
            board.port.as_ref() == Some(port)
                || port
                    .lock_keys()
                    .iter()
                    .any(|key| board.lock_keys().contains(key))
        };
        match (&self.probe, &self.port) {
            (Some(probe), _) => board.is_named(probe),
            (None, port) => port.as_ref().is_none_or(shares_key),
        }
    }

    pub fn applied_to(&self, board: Board) -> Board {
        let (ours, theirs) = (self.flashing.clone(), board.flashing);
        // The map's arguments are for the map's flasher, so drop them if the
        // command line chooses another.
        let keeps_runner = ours.command.is_none()
            && (ours.runner.is_none()
                || theirs.runner.is_none()
                || ours.runner == theirs.runner
                || ours.runner.as_deref() == Some("west"));
        let flashing = Flashing {
            command: ours
                .command
                .or(theirs.command.filter(|_| ours.runner.is_none())),
            runner: match (ours.runner, theirs.runner) {
                (Some(west), Some(runner)) if west == "west" && !runner.starts_with("west") => {
                    Some(format!("west:{runner}"))
                }
                (ours, theirs) => ours.or(theirs),
            },
            runner_params: [
                if keeps_runner {
                    theirs.runner_params
                } else {
                    Vec::new()
                },
                ours.runner_params,
            ]
            .concat(),
            chip: ours.chip.or(theirs.chip),
            address: ours.address,
            erase: ours.erase || theirs.erase,
            recover: ours.recover || theirs.recover,
            always: ours.always || theirs.always,
            timeout: ours.timeout.or(theirs.timeout),
            before_console: ours.before_console || theirs.before_console,
            ..theirs
        };
        Board {
            port: self.port.clone().or(board.port),
            baud: self.baud.unwrap_or(board.baud),
            rtt: self.rtt || board.rtt,
            flashing,
            ..board
        }
    }

    /// The board that `--probe` and `--serial` name, or the only one that is plugged in.
    pub async fn unmapped_board(&self) -> Result<Board, Error> {
        let is_complete = self
            .probe
            .as_ref()
            .is_some_and(|probe| !split_selector(probe).1.is_empty())
            && (self.port.is_some() || self.rtt);
        let (probes, ports) = if is_complete {
            Default::default()
        } else {
            (probe::list().await?, usb::ports())
        };
        let path = self.port.as_ref().and_then(|port| {
            if let Port::Serial(path) = port {
                Some(path.as_path())
            } else {
                None
            }
        });
        let (probe, path) = usb::complete(self.probe.as_deref(), path, &probes, &ports)?;
        // Kits differ in which of their probe's ports is the console.
        let other_ports = match (&self.port, &path) {
            (None, Some(path)) => usb::siblings(path, &ports),
            _ => Vec::new(),
        };
        let other_ports = other_ports
            .iter()
            .map(|port| Port::Serial(port.path.clone()));
        let port = self.port.clone().or(path.map(Port::Serial));
        let serial = probe.as_deref().map(|probe| probe_name(probe).to_owned());
        let id = serial.or(port.as_ref().map(Port::as_board_id)).ok_or(Error::bench("no board was found").with_hint("plug one in, or name it with --probe and --serial, or with --hardware-map; `ztest-runner bench check` shows what is missing"))?;
        Ok(Board {
            id,
            probe,
            port,
            other_ports: other_ports.collect(),
            baud: DEFAULT_BAUD,
            ..Board::default()
        })
    }
}
