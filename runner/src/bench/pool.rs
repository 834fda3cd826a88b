//! Waits for the best of the boards that would do.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::board::{Board, Port};
use super::fault;
use super::health::{Health, disabled};
use super::locks::{Lock, LockDir, Ticket, is_within_hold};
use crate::os::port_user;
use crate::record::Failure;

/// File locks cannot be awaited with a time limit, nor several at once.
const POLL: Duration = Duration::from_millis(15);
/// Looking for a terminal program means reading every process's descriptors.
const PORT_POLL: Duration = Duration::from_millis(500);
const SAY_AFTER: Duration = Duration::from_millis(500);

pub struct Request<'a> {
    pub boards: &'a [Board],
    pub purpose: &'a str,
    pub image_sha256: Option<&'a str>,
    pub timeout: Duration,
    /// A debugging session may want the board because it is sick or disabled, or beside a terminal.
    pub takes_any_state: bool,
}

pub struct Lease {
    /// Into the request's boards.
    pub index: usize,
    pub lock: Lock,
}

/// `say` is told once who is in the way, if the wait is long enough to notice.
pub async fn acquire(
    dir: &LockDir,
    request: &Request<'_>,
    say: impl Fn(&str),
) -> Result<Lease, Failure> {
    let started = Instant::now();
    let keys: Vec<_> = request.boards.iter().map(Board::lock_keys).collect();
    let wanted: BTreeSet<_> = ranked(dir, request)?
        .into_iter()
        .flat_map(|index| keys[index].clone())
        .collect();
    let mut ticket = Ticket::take(dir, &wanted).map_err(|error| dir.error(error))?;
    let mut terminals: HashMap<usize, (String, Instant)> = HashMap::new();
    let mut has_said = false;
    loop {
        let claimed = ticket.claimed_by_others();
        let mut obstacles = Vec::new();
        for index in ranked(dir, request)? {
            let board = &request.boards[index];
            let is_claimed = keys[index].iter().any(|key| claimed.contains(key.as_str()))
                && !is_within_hold(dir, board);
            let recent_terminal = terminals
                .get(&index)
                .filter(|(_, at)| at.elapsed() < PORT_POLL);
            let taken = Lock::try_take(dir, board).map_err(|error| dir.error(error))?;
            let obstacle = match (taken, recent_terminal) {
                (Err(holder), _) => holder,
                (Ok(_), _) if is_claimed => "promised to an earlier waiter".to_owned(),
                (Ok(_), Some((terminal, _))) => terminal.clone(),
                (Ok(lock), None) => {
                    let terminal = (!request.takes_any_state).then(|| terminal_on(board));
                    let Some(terminal) = terminal.flatten() else {
                        lock.sign(request.purpose)
                            .map_err(|error| dir.error(error))?;
                        return Ok(Lease { index, lock });
                    };
                    terminals.insert(index, (terminal.clone(), Instant::now()));
                    terminal
                }
            };
            obstacles.push(format!("board `{}` is {obstacle}", board.id));
        }
        if started.elapsed() >= request.timeout {
            let limit = humantime::format_duration(request.timeout);
            return Err(fault(format!(
                "no board came free in {limit}\n{}\nhint: raise --lock-timeout, or add a board to the hardware map",
                obstacles.join("\n")
            )));
        }
        if !has_said && started.elapsed() >= SAY_AFTER {
            say(&format!(
                "{} is waiting: {}",
                request.purpose,
                obstacles.join("; ")
            ));
            has_said = true;
        }
        sleep(POLL).await;
    }
}

/// The boards worth waiting for, the best first.
fn ranked(dir: &LockDir, request: &Request) -> Result<Vec<usize>, Failure> {
    if request.takes_any_state {
        return Ok((0..request.boards.len()).collect());
    }
    let mut usable = Vec::new();
    let mut reasons = String::new();
    for (index, board) in request.boards.iter().enumerate() {
        // Whoever holds a disabled board is there to look into it.
        match disabled(dir, board).filter(|_| !is_within_hold(dir, board)) {
            Some(reason) => reasons += &format!("\nboard `{}` was {reason}", board.id),
            None => usable.push((index, Health::of(dir, board))),
        }
    }
    if usable.is_empty() {
        return Err(fault(format!(
            "every suitable board is disabled{reasons}\nhint: `ztest-runner bench enable ID` puts one back in use"
        )));
    }
    if usable.iter().any(|(_, health)| !health.is_sick()) {
        usable.retain(|(_, health)| !health.is_sick());
    }
    let lacks_image = |health: &Health| {
        health.image_sha256.is_none() || health.image_sha256.as_deref() != request.image_sha256
    };
    // A board that has had its rest counts as sound, or it could never prove itself.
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
