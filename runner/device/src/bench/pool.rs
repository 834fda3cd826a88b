//! Waits for a suitable board, and locks the best one that is free.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use tokio::time::{Instant, sleep};
use ztest_core::error::Error;

use super::board::{Board, Port};
use super::health::{Health, disabled};
use super::locks::{Lock, LockDir, Ticket, is_within_hold};
use crate::os::port_user;

/// We poll, because a wait for a file lock can have no time limit and cannot cover several files.
const POLL: Duration = Duration::from_millis(15);
/// Checking for a terminal program reads every process's descriptors, so it is done less often.
const PORT_POLL: Duration = Duration::from_millis(500);
const SAY_AFTER: Duration = Duration::from_millis(500);

pub struct Request<'a> {
    pub boards: &'a [Board],
    pub purpose: &'a str,
    pub image_sha256: Option<&'a str>,
    pub timeout: Duration,
    /// Also accept a board that is faulty, disabled or open in a terminal, as for a
    /// debugging session.
    pub takes_any_state: bool,
}

pub struct Lease {
    /// An index into the request's boards.
    pub index: usize,
    pub lock: Lock,
}

/// If the wait is long enough to notice, `say` is called once with who holds the boards.
pub async fn acquire(
    dir: &LockDir,
    request: &Request<'_>,
    say: impl Fn(&str),
) -> Result<Lease, Error> {
    let started = Instant::now();
    let keys: Vec<_> = request.boards.iter().map(Board::lock_keys).collect();
    let wanted: BTreeSet<_> = ranked(dir, request)?
        .into_iter()
        .flat_map(|index| keys[index].clone())
        .collect();
    let mut ticket = Ticket::take(dir, &wanted).map_err(|error| dir.error(error))?;
    tracing::debug!("{}: queued for the locks {wanted:?}", request.purpose);
    let is_ours: Vec<_> = request
        .boards
        .iter()
        .map(|board| is_within_hold(dir, board))
        .collect();
    let mut terminal_seen_at: HashMap<usize, Instant> = HashMap::new();
    let mut has_said = false;
    loop {
        let claimed = ticket.claimed_by_others();
        let is_our_turn = |index: &usize| {
            let is_claimed = keys[*index]
                .iter()
                .any(|key| claimed.contains(key.as_str()));
            let had_terminal = terminal_seen_at
                .get(index)
                .is_some_and(|at| at.elapsed() < PORT_POLL);
            (is_ours[*index] || !is_claimed) && !had_terminal
        };
        let turns: Vec<_> = (0..keys.len()).filter(is_our_turn).collect();
        // Read the boards' files only when it is our turn, so that a long queue costs little.
        let best_first = if turns.is_empty() {
            Vec::new()
        } else {
            ranked(dir, request)?
        };
        for index in best_first.into_iter().filter(|index| turns.contains(index)) {
            let board = &request.boards[index];
            let Ok(lock) = Lock::try_take(dir, board).map_err(|error| dir.error(error))? else {
                continue;
            };
            if request.takes_any_state || terminal_on(board).is_none() {
                lock.sign(request.purpose)
                    .map_err(|error| dir.error(error))?;
                let (purpose, waited) = (request.purpose, started.elapsed());
                tracing::debug!("{purpose}: locked board `{}` after {waited:.1?}", board.id);
                return Ok(Lease { index, lock });
            }
            terminal_seen_at.insert(index, Instant::now());
        }
        if started.elapsed() >= request.timeout {
            let limit = humantime::format_duration(request.timeout);
            return Err(Error::bench(format!(
                "no board came free in {limit}\n{}",
                obstacles(dir, request)?.join("\n")
            ))
            .with_hint("raise --lock-timeout, or add a board to the hardware map"));
        }
        if !has_said && started.elapsed() >= SAY_AFTER {
            let obstacles = obstacles(dir, request)?.join("; ");
            say(&format!("{} is waiting: {obstacles}", request.purpose));
            has_said = true;
        }
        sleep(POLL).await;
    }
}

fn obstacles(dir: &LockDir, request: &Request) -> Result<Vec<String>, Error> {
    let describe = |index: usize| {
        let board = &request.boards[index];
        let why = occupant(dir, board)?.unwrap_or("promised to an earlier waiter".to_owned());
        Ok(format!("board `{}` is {why}", board.id))
    };
    ranked(dir, request)?.into_iter().map(describe).collect()
}

/// Who has the board or its port, as a phrase that completes "the board is ...".
pub fn occupant(dir: &LockDir, board: &Board) -> Result<Option<String>, Error> {
    let holder = Lock::try_take(dir, board)
        .map_err(|error| dir.error(error))?
        .err();
    Ok(holder.or_else(|| terminal_on(board)))
}

/// The boards worth waiting for, the best first.
fn ranked(dir: &LockDir, request: &Request) -> Result<Vec<usize>, Error> {
    if request.takes_any_state {
        return Ok((0..request.boards.len()).collect());
    }
    let mut usable = Vec::new();
    let mut reasons = String::new();
    for (index, board) in request.boards.iter().enumerate() {
        // A disabled board may be used inside `bench hold`, so that its holder can debug it.
        match disabled(dir, board).filter(|_| !is_within_hold(dir, board)) {
            Some(reason) => reasons += &format!("\nboard `{}` was {reason}", board.id),
            None => usable.push((index, Health::of(dir, board))),
        }
    }
    if usable.is_empty() {
        return Err(
            Error::bench(format!("every suitable board is disabled{reasons}"))
                .with_hint("`ztest-runner bench enable ID` puts one back in use"),
        );
    }
    if usable.iter().any(|(_, health)| !health.is_sick()) {
        usable.retain(|(_, health)| !health.is_sick());
    }
    let lacks_image = |health: &Health| {
        health.image_sha256.is_none() || health.image_sha256.as_deref() != request.image_sha256
    };
    // Old faults do not lower a board's rank, or it would never be tried again.
    let sickness = |health: &Health| health.is_sick().then_some(health.faults_in_a_row);
    usable.sort_by_key(|(_, health)| (sickness(health), lacks_image(health)));
    Ok(usable.into_iter().map(|(index, _)| index).collect())
}

pub fn terminal_on(board: &Board) -> Option<String> {
    let Some(Port::Serial(path)) = &board.port else {
        return None;
    };
    Some(format!(
        "in use: {} has {} open",
        port_user(path)?,
        path.display()
    ))
}
