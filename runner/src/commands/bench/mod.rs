//! `ztest-runner bench`: looking after a host's boards.

mod check;
mod hold;
mod list;
mod scan;

use ztest_core::error::Error;
use ztest_device::bench::board::Board;
use ztest_device::bench::locks::LockDir;
use ztest_device::bench::map::{Entry, Map};
use ztest_device::bench::{Settings, health};

use crate::cli::{BenchArgs, BenchCommand};
use crate::terminal::Terminal;

/// The boards of the map or, without one, those that are plugged in.
struct Inventory {
    settings: Settings,
    entries: Vec<(Entry, Board)>,
    has_map: bool,
    dir: LockDir,
}

impl Inventory {
    async fn of(place: &BenchArgs) -> Result<Self, Error> {
        let settings = place.settings();
        let map = settings.read_map()?;
        Ok(Self {
            has_map: map.is_some(),
            entries: entries(map).await?,
            dir: LockDir::open(settings.lock_dir.as_deref())?,
            settings,
        })
    }

    /// One for each physical board, with the platforms of all its entries.
    fn boards(&self) -> Vec<Board> {
        let mut boards: indexmap::IndexMap<&str, Board> = indexmap::IndexMap::new();
        for (_, board) in &self.entries {
            let known = &mut boards.entry(&board.id).or_insert(board.clone()).platforms;
            for platform in &board.platforms {
                if !known.contains(platform) {
                    known.push(platform.clone());
                }
            }
        }
        boards.into_values().collect()
    }

    fn named(&self, id: &str) -> Result<Board, Error> {
        let boards = self.boards();
        let found = boards.iter().find(|board| board.is_named(id));
        let ids = || {
            boards
                .iter()
                .map(|board| board.id.as_str())
                .collect::<Vec<_>>()
                .join(", ")
        };
        found.cloned().ok_or_else(|| {
            Error::usage(format!(
                "there is no board `{id}`\nthe bench has: {}",
                ids()
            ))
        })
    }
}

async fn entries(map: Option<Map>) -> Result<Vec<(Entry, Board)>, Error> {
    match map {
        Some(map) => Ok(map.entries),
        None => Ok(scan::plugged_in()
            .await?
            .into_iter()
            .filter_map(|entry| Some((entry.clone(), entry.board().ok()?)))
            .collect()),
    }
}

/// Returns the exit code.
pub async fn run(command: BenchCommand, terminal: &Terminal) -> Result<u8, Error> {
    match command {
        BenchCommand::List(place) => terminal.print(&list::table(&Inventory::of(&place).await?)?),
        BenchCommand::Scan { out } => scan::run(out.as_deref(), terminal).await?,
        BenchCommand::Check(place) => return check::run(&place.settings(), terminal).await,
        BenchCommand::Hold(args) => return hold::run(&args, terminal).await,
        BenchCommand::Disable { id, reason, place } => {
            let inventory = Inventory::of(&place).await?;
            health::disable(&inventory.dir, &inventory.named(&id)?, &reason)
                .map_err(|error| inventory.dir.error(error))?;
        }
        BenchCommand::Enable { id, place } => {
            let inventory = Inventory::of(&place).await?;
            health::enable(&inventory.dir, &inventory.named(&id)?)
                .map_err(|error| inventory.dir.error(error))?;
        }
    }
    Ok(0)
}
