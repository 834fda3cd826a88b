//! The lab bench: which boards there are, who holds them, and how to flash and hear them.

pub mod board;
pub mod console;
pub mod flasher;
pub mod health;
pub mod locks;
pub mod map;
pub mod pool;
pub mod probe;
pub mod scripts;
pub mod usb;

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::OnceCell;

use self::board::{Board, DEFAULT_BAUD, Flashing, Port, probe_name, split_selector};
use self::map::Map;
use crate::record::{Failure, FailureKind};

/// A fault of the bench, which says nothing about the firmware.
pub fn fault(text: impl Display) -> Failure {
    Failure::new(FailureKind::Bench, text)
}

/// What the command line says about the bench.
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
    /// Outranks each board's.
    pub flashing: Flashing,
    /// What Bazel's platform says of the board. It stands in for the build's `runners.yaml`.
    pub default_runner: Option<String>,
    pub default_runner_params: Vec<String>,
    pub default_chip: Option<String>,
    pub tool_dirs: Vec<PathBuf>,
    /// The program that zephyr-bazel builds to flash the image.
    pub launcher: Option<PathBuf>,
}

#[derive(Default)]
pub struct Bench {
    pub settings: Settings,
    /// With the name of where they came from. Read only when an image needs a board.
    boards: OnceCell<Result<(Vec<Board>, String), Failure>>,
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

    pub fn read_map(&self) -> Result<Option<Map>, Failure> {
        Ok(self
            .map
            .clone()
            .or_else(Map::default_path)
            .map(|path| Map::read(&path))
            .transpose()?)
    }

    fn is_named(&self, board: &Board) -> bool {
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

    fn applied_to(&self, board: Board) -> Board {
        let (ours, theirs) = (self.flashing.clone(), board.flashing);
        // The map's arguments are for the map's runner.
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
    pub async fn unmapped_board(&self) -> Result<Board, Failure> {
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
        let (probe, path) =
            usb::complete(self.probe.as_deref(), path, &probes, &ports).map_err(fault)?;
        let port = self.port.clone().or(path.map(Port::Serial));
        let serial = probe.as_deref().map(|probe| probe_name(probe).to_owned());
        let id = serial.or(port.as_ref().map(Port::to_string)).ok_or(fault(
            "no board was found\nhint: plug one in, or name it with --probe and --serial, or with --hardware-map; `ztest-runner bench check` shows what is missing",
        ))?;
        Ok(Board {
            id,
            probe,
            port,
            baud: DEFAULT_BAUD,
            ..Board::default()
        })
    }
}

impl Bench {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            boards: OnceCell::new(),
        }
    }

    async fn find_boards(&self) -> Result<(Vec<Board>, String), Failure> {
        let settings = &self.settings;
        if let Some(map) = settings.read_map()? {
            let all: Vec<_> = map.entries.into_iter().map(|(_, board)| board).collect();
            let named: Vec<_> = all
                .iter()
                .filter(|board| settings.is_named(board))
                .cloned()
                .collect();
            let is_by_name = settings.probe.is_some() || settings.port.is_some();
            if !named.is_empty() || !is_by_name {
                return Ok((named, map.path.display().to_string()));
            }
            if settings.map.is_some() {
                return Err(fault(format!(
                    "no board in {} has that --probe or --serial{}",
                    map.path.display(),
                    describe(&all)
                )));
            }
        }
        Ok((
            vec![settings.unmapped_board().await?],
            "the bench".to_owned(),
        ))
    }

    /// The boards that can run an image built for `target`, which is empty when that is not known.
    pub async fn suitable(
        &self,
        target: &str,
        own_fixtures: Vec<String>,
        can_use_rtt: bool,
    ) -> Result<Vec<Board>, Failure> {
        let (boards, source) = self
            .boards
            .get_or_init(|| self.find_boards())
            .await
            .as_ref()
            .map_err(Failure::clone)?;
        let fixtures = [self.settings.fixtures.clone(), own_fixtures].concat();
        if target.is_empty()
            && self.settings.probe.is_none()
            && boards
                .iter()
                .any(|board| board.platforms != boards[0].platforms)
        {
            let text = format!(
                "the image does not say which board it is for, and {source} has several kinds{}",
                describe(boards)
            );
            return Err(Failure::usage(text)
                .with_detail("hint: give its build directory, or choose a board with --probe"));
        }
        let has_fixtures = |board: &Board| {
            board.platforms.is_empty() || fixtures.iter().all(|fixture| board.has_fixture(fixture))
        };
        let fits = |board: &&Board| {
            (target.is_empty() || board.is_platform(target))
                && has_fixtures(board)
                && !(board.run_with_fixture_only && fixtures.is_empty())
        };
        let fitting = boards
            .iter()
            .filter(fits)
            .map(|board| self.settings.applied_to(board.clone()));
        let (suitable, mute): (Vec<_>, Vec<_>) =
            fitting.partition(|board| board.port.is_some() || board.rtt || can_use_rtt);
        match (suitable.is_empty(), mute.first()) {
            (false, _) => Ok(suitable),
            (true, Some(board)) => Err(fault(format!(
                "board `{}` has no console\nhint: name its port with --serial, or with `serial` in the map",
                board.id
            ))),
            (true, None) => {
                let with = if fixtures.is_empty() {
                    String::new()
                } else {
                    format!(" with fixture {}", fixtures.join(" and "))
                };
                Err(fault(format!(
                    "{source} has no connected board for {}{with}{}",
                    if target.is_empty() {
                        "this image"
                    } else {
                        target
                    },
                    describe(boards)
                )))
            }
        }
    }
}

fn describe(boards: &[Board]) -> String {
    let line = |board: &Board| {
        let fixtures = if board.fixtures.is_empty() {
            String::new()
        } else {
            format!(", fixtures: {}", board.fixtures.join(" "))
        };
        format!(
            "\nit has `{}`: {}{fixtures}",
            board.id,
            board.platforms.join(" ")
        )
    };
    boards.iter().map(line).collect()
}
