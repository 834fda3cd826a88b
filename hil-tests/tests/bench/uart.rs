//! The UART and its faults.

use std::fs;
use std::net::TcpStream;
use std::os::fd::AsRawFd;

use hil_tests::Wire;
use nix::libc;
use nix::sys::termios::{FlushArg, tcflush};

use crate::support::console::Console;
use crate::support::images::{BANNER, KEEPS_ORDER_CASE, KEYS, KEYS_PROMPT, RING_BUFFER, SUCCESS};
use crate::support::{PATIENCE, TestBoard, probe, wait_until};

nix::ioctl_none_bad!(set_exclusive_mode, libc::TIOCEXCL);
nix::ioctl_read_bad!(get_exclusive_mode, libc::TIOCGEXCL, libc::c_int);

fn is_exclusive(console: &Console) -> bool {
    let mut exclusive = 0;
    // SAFETY: the descriptor is open, and the request writes one int.
    unsafe { get_exclusive_mode(console.0.as_raw_fd(), &mut exclusive) }.unwrap();
    exclusive != 0
}

#[test]
fn stale_bytes_wait_for_the_next_reader() {
    let (board, mut session) = TestBoard::with(&RING_BUFFER);
    board.write_stale_uart_bytes(b"left over\n");
    probe::run(&mut session);
    assert_eq!(
        Console::open(&board).expect(BANNER),
        format!("left over\n{BANNER}")
    );
}

#[test]
fn nothing_older_than_a_reset_survives_a_flush() {
    let (board, mut session) = TestBoard::with(&RING_BUFFER);
    let mut console = Console::open(&board);
    board.write_stale_uart_bytes(&vec![b'x'; 500_000]);
    probe::run(&mut session);

    probe::reset_and_halt(&mut session);
    tcflush(&console.0, FlushArg::TCIFLUSH).unwrap();
    probe::run(&mut session);

    assert_eq!(console.expect(BANNER), BANNER);
}

#[test]
fn exclusive_mode_ends_with_its_holder() {
    let board = TestBoard::blank();
    let holder = Console::open(&board);
    // SAFETY: the descriptor is open, and the request takes no argument.
    unsafe { set_exclusive_mode(holder.0.as_raw_fd()) }.unwrap();
    board.write_stale_uart_bytes(b"the bench has seen the holder");
    assert!(is_exclusive(&holder));

    drop(holder);
    wait_until("the port is free", || !is_exclusive(&Console::open(&board)));
}

#[test]
fn an_unplugged_uart_hangs_up_and_returns_as_another_pty() {
    let (board, mut session) = TestBoard::with(&RING_BUFFER);
    let mut console = Console::open(&board);
    let first_pty = fs::read_link(board.uart()).unwrap();

    board.unplug_uart();
    console.expect_hang_up();
    assert!(!board.uart().is_symlink());
    assert!(TcpStream::connect(board.uart_tcp_address()).is_err());
    drop(console);

    board.replug_uart().unwrap();
    assert_ne!(fs::read_link(board.uart()).unwrap(), first_pty);
    probe::run(&mut session);
    Console::open(&board).expect(SUCCESS);
}

#[test]
fn a_usb_console_reenumerates_at_every_reset_and_loses_no_banner() {
    let (board, mut session) = TestBoard::with(&KEYS);
    board.set_uart_reenumerates_on_reset(true);
    let mut console = Console::open(&board);

    probe::restart(&mut session);
    console.expect_hang_up();
    console = Console::open(&board);
    assert!(console.expect(KEYS_PROMPT).starts_with(BANNER));

    console.press(b'r');
    console.expect_hang_up();
    assert!(
        Console::open(&board)
            .expect(KEYS_PROMPT)
            .starts_with(BANNER)
    );
}

#[test]
fn a_cut_wire_is_silent() {
    let (board, mut session) = TestBoard::with(&RING_BUFFER);
    let mut console = Console::open(&board);
    board.set_uart_wire(Wire::Cut);
    let after_some_output = RING_BUFFER.address_of(KEEPS_ORDER_CASE);
    let mut core = session.core(0).unwrap();
    core.set_hw_breakpoint(after_some_output).unwrap();
    core.run().unwrap();
    core.wait_for_core_halted(PATIENCE).unwrap();
    assert!(console.is_silent());

    board.set_uart_wire(Wire::Intact);
    core.run().unwrap();
    console.expect(SUCCESS);
}

#[test]
fn a_wrong_baud_rate_garbles_the_output() {
    let (board, mut session) = TestBoard::with(&RING_BUFFER);
    board.set_uart_wire(Wire::WrongBaudRate);
    probe::run(&mut session);

    let garbled = Console::open(&board).read_exactly(400);
    let readable = garbled
        .iter()
        .filter(|byte| byte.is_ascii_graphic())
        .count();
    assert!(readable < garbled.len() / 2, "{garbled:02x?}");
    assert!(!garbled.contains(&b'\n'));
}

#[test]
fn the_uart_works_both_ways_over_tcp() {
    let (board, mut session) = TestBoard::with(&KEYS);
    let mut console = Console::connect(&board);
    probe::run(&mut session);
    assert!(console.expect(KEYS_PROMPT).starts_with(BANNER));
    console.press(b'r');
    console.expect(KEYS_PROMPT);
}
