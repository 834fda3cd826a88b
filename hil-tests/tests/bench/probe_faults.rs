//! A hung or unplugged probe, power cycles, and clients that overlap.

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::process::Command;
use std::time::Duration;

use hil_tests::{CoreState, VirtualBoard};
use probe_rs::MemoryInterface;

use crate::support::console::Console;
use crate::support::images::{RING_BUFFER, SUCCESS};
use crate::support::{PATIENCE, QUIET, TestBoard, probe, tools, wait_until};

const RAM_START: u64 = 0x2000_0000;

/// The smallest client there is: one that speaks pyOCD's protocol and only says hello.
struct Greeter(TcpStream);

impl Greeter {
    fn connect(board: &VirtualBoard) -> Self {
        Self(TcpStream::connect(board.pyocd_uid().strip_prefix("remote:").unwrap()).unwrap())
    }

    fn greet(&mut self, limit: Duration) -> Result<(), ErrorKind> {
        self.0.set_read_timeout(Some(limit)).unwrap();
        self.0
            .write_all(b"{\"id\": 0, \"request\": \"hello\"}\n")
            .and_then(|()| self.0.read(&mut [0; 256]))
            .map(|count| assert!(count > 0, "the probe closed without an error"))
            .map_err(|error| error.kind())
    }
}

#[test]
fn a_hung_probe_accepts_and_stays_silent_until_restored() {
    let board = TestBoard::blank();
    board.hang_probe();
    assert_eq!(
        Greeter::connect(&board).greet(QUIET),
        Err(ErrorKind::WouldBlock)
    );

    board.restore_probe();
    assert_eq!(Greeter::connect(&board).greet(PATIENCE), Ok(()));
}

#[test]
fn a_power_cycle_heals_the_probe_and_frees_its_stuck_client() {
    let board = TestBoard::blank();
    board.hang_probe();
    let selector = board.probe_rs_selector().to_owned();
    let stuck = std::thread::spawn(move || probe::attach(&selector).is_err());
    wait_until("probe-rs connects", || board.probe_clients() == 1);

    tools::run(&mut Command::new(board.power_cycle_script()));

    assert_eq!(board.power_cycles(), 1);
    assert!(stuck.join().unwrap());
    probe::attach(board.probe_rs_selector()).unwrap();
}

#[test]
fn a_power_cycle_clears_ram_and_boots_a_halted_core() {
    let (board, mut session) = TestBoard::with(&RING_BUFFER);
    let unused_word = RAM_START + 0x2000;
    session
        .core(0)
        .unwrap()
        .write_word_32(unused_word, 0x1234_5678)
        .unwrap();

    board.power_cycle().unwrap();

    Console::open(&board).expect(SUCCESS);
    let mut session = probe::attach(board.probe_rs_selector()).unwrap();
    assert_eq!(
        session.core(0).unwrap().read_word_32(unused_word).unwrap(),
        0
    );
}

#[test]
fn an_unplugged_probe_fails_its_clients_and_returns_at_the_same_address() {
    let (board, mut session) = TestBoard::with(&RING_BUFFER);
    let bus_pirate = board.openocd_config().with_file_name("bus-pirate");

    board.unplug_probe();
    assert!(
        session
            .core(0)
            .and_then(|mut core| core.read_word_32(RAM_START))
            .is_err()
    );
    assert!(probe::open(board.probe_rs_selector()).is_err());
    assert!(!bus_pirate.is_symlink());
    assert_eq!(board.core_state(), CoreState::Halted);

    board.replug_probe().unwrap();
    assert!(bus_pirate.exists());
    probe::restart(&mut probe::attach(board.probe_rs_selector()).unwrap());
    Console::open(&board).expect(SUCCESS);
}

#[test]
fn a_bus_fault_ends_with_its_client() {
    let board = TestBoard::blank();
    let mut faulted = probe::attach(board.probe_rs_selector()).unwrap();
    assert!(faulted.core(0).unwrap().read_word_32(0x3000_0000).is_err());
    drop(faulted);

    let mut next = probe::attach(board.probe_rs_selector()).unwrap();
    assert_eq!(next.core(0).unwrap().read_word_32(0).unwrap(), 0xFFFF_FFFF);
}

#[test]
fn clients_in_turn_do_not_overlap() {
    let board = TestBoard::blank();
    for _ in 0..50 {
        let mut client = Greeter::connect(&board);
        client.greet(PATIENCE).unwrap();
        client.0.shutdown(Shutdown::Both).unwrap();
    }
    assert_eq!(board.peak_probe_clients(), 1);
}

#[test]
fn a_connection_that_closes_late_does_not_overlap() {
    let board = TestBoard::blank();
    let mut dying = Greeter::connect(&board);
    dying.greet(PATIENCE).unwrap();
    let mut next = Greeter::connect(&board);
    next.greet(PATIENCE).unwrap();

    drop(dying);
    wait_until("the close is noticed", || board.probe_clients() == 1);
    assert_eq!(board.peak_probe_clients(), 1);
}

#[test]
fn an_overlap_is_remembered() {
    let board = TestBoard::blank();
    let mut idle = Greeter::connect(&board);
    idle.greet(PATIENCE).unwrap();
    drop(probe::attach(board.probe_rs_selector()).unwrap());
    wait_until("probe-rs has left", || board.probe_clients() == 1);
    drop(idle);
    wait_until("both have left", || board.probe_clients() == 0);
    assert_eq!(board.peak_probe_clients(), 2);
}
