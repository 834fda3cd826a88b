//! The bench: which boards there are, who holds them, and how to flash them and
//! read their consoles.

pub mod board;
pub mod console;
pub mod flasher;
pub mod health;
pub mod locks;
pub mod map;
pub mod pool;
pub mod probe;
pub mod scripts;
mod settings;
pub mod usb;

use tokio::sync::OnceCell;
use ztest_core::error::Error;

use self::board::{Board, Port, offers};
pub use self::settings::Settings;

#[derive(Default)]
pub struct Bench {
    pub settings: Settings,
    /// The boards, and the name of their source for messages.
    /// They are read when an image first needs one.
    boards: OnceCell<Result<(Vec<Board>, String), Error>>,
}

impl Bench {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            boards: OnceCell::new(),
        }
    }

    async fn find_boards(&self) -> Result<(Vec<Board>, String), Error> {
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
                return Err(Error::bench(format!(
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

    /// The boards that can run an image for the platform `target`, which is empty if it is unknown.
    pub async fn suitable(
        &self,
        target: &str,
        own_fixtures: Vec<String>,
        can_use_rtt: bool,
    ) -> Result<Vec<Board>, Error> {
        let (boards, source) = self
            .boards
            .get_or_init(|| self.find_boards())
            .await
            .as_ref()
            .map_err(Error::clone)?;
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
            return Err(Error::usage(text)
                .with_hint("give its build directory, or choose a board with --probe"));
        }
        let has_fixtures = |board: &Board| {
            board.platforms.is_empty()
                || fixtures
                    .iter()
                    .all(|fixture| offers(&board.fixtures, fixture))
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
            (false, _) => Ok(join_ports(suitable)),
            (true, Some(board)) => {
                Err(Error::bench(format!("board `{}` has no console", board.id))
                    .with_hint("name its port with --serial, or with `serial` in the map"))
            }
            (true, None) => {
                let with = if fixtures.is_empty() {
                    String::new()
                } else {
                    format!(" with fixture {}", fixtures.join(" and "))
                };
                Err(Error::bench(format!(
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

/// A scan writes an entry for each of a probe's ports. They are one board, with one console.
fn join_ports(entries: Vec<Board>) -> Vec<Board> {
    let has_tty = |board: &Board| matches!(board.port, Some(Port::Serial(_)));
    let mut boards: Vec<Board> = Vec::new();
    for entry in entries {
        let is_same = |board: &&mut Board| {
            board.id == entry.id
                && has_tty(board)
                && has_tty(&entry)
                && board.baud == entry.baud
                && board.ports().all(|port| Some(port) != entry.port.as_ref())
        };
        match boards.iter_mut().find(is_same) {
            Some(board) => board.other_ports.extend(entry.port),
            None => boards.push(entry),
        }
    }
    boards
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
