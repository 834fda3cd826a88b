//! However a client ends, the next one finds a working board.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::thread::{self, JoinHandle};

use hil_tests::VirtualBoard;
use nix::libc::linger;
use nix::sys::socket::setsockopt;
use nix::sys::socket::sockopt::Linger;

use crate::support::console::Console;
use crate::support::images::{KEYS, RING_BUFFER, SUCCESS};
use crate::support::tools::{self, Process};
use crate::support::{TestBoard, probe, wait_until};

const GLASGOW_OVER_TCP: &str = "20b7:9db1:tcp:";

fn kill_while_flashing(board: &VirtualBoard, mut flasher: Command) {
    let flasher = Process::spawn_quietly(&mut flasher);
    wait_until("flashing starts", || board.flash_routine_calls() > 0);
    drop(flasher);
}

#[test]
fn openocd_flashes_after_one_was_killed() {
    let board = TestBoard::blank();
    kill_while_flashing(&board, tools::openocd(&board, &KEYS, "reset run"));
    tools::run(&mut tools::openocd(&board, &RING_BUFFER, "reset run"));
    Console::open(&board).expect(SUCCESS);
    assert_eq!(board.peak_probe_clients(), 1);
}

#[test]
fn pyocd_flashes_after_one_was_killed() {
    let board = TestBoard::blank();
    kill_while_flashing(&board, tools::pyocd(&board, &KEYS));
    tools::run(&mut tools::pyocd(&board, &RING_BUFFER));
    Console::open(&board).expect(SUCCESS);
    assert_eq!(board.peak_probe_clients(), 1);
}

/// Relays one client to the probe, and vanishes after `limit` of its bytes, mid-frame or not.
fn relay_until(board: &VirtualBoard, limit: u64) -> (String, JoinHandle<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let selector = format!("{GLASGOW_OVER_TCP}{}", listener.local_addr().unwrap());
    let probe = TcpStream::connect(&board.probe_rs_selector()[GLASGOW_OVER_TCP.len()..]).unwrap();
    let relay = thread::spawn(move || {
        let (client, _) = listener.accept().unwrap();
        // probe-rs notices a reset, but not an orderly close.
        setsockopt(
            &client,
            Linger,
            &linger {
                l_onoff: 1,
                l_linger: 0,
            },
        )
        .unwrap();
        client
            .set_nodelay(true)
            .and(probe.set_nodelay(true))
            .unwrap();
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &probe, &mut &client));
            io::copy(&mut (&client).take(limit), &mut &probe).unwrap();
            probe.shutdown(Shutdown::Both).unwrap();
        });
    });
    (selector, relay)
}

#[test]
fn probe_rs_flashes_after_one_was_cut_off_at_any_stage() {
    let board = TestBoard::blank();
    for limit in [1, 100, 700, 1_500, 3_000, 5_000, 7_000, 9_000, 11_000] {
        let (selector, relay) = relay_until(&board, limit);
        let cut_off = probe::attach(&selector)
            .and_then(|mut session| probe::flash(&mut session, &RING_BUFFER));
        assert!(cut_off.is_err(), "flashing takes less than {limit} bytes");
        relay.join().unwrap();

        let mut session = probe::attach(board.probe_rs_selector()).unwrap();
        probe::flash(&mut session, &RING_BUFFER).unwrap();
        probe::restart(&mut session);
        Console::open(&board).expect(SUCCESS);
    }
}
