//! Breakpoints, resets and lock-ups.

use hil_tests::CoreState;
use probe_rs::{CoreStatus, HaltReason, Permissions, Session};

use crate::support::console::Console;
use crate::support::images::{KEEPS_ORDER_CASE, KEYS, KEYS_PROMPT, RING_BUFFER, SUCCESS};
use crate::support::{PATIENCE, TestBoard, probe, wait_until};

fn program_counter(session: &mut Session) -> u64 {
    let mut core = session.core(0).unwrap();
    core.read_core_reg(core.program_counter()).unwrap()
}

#[test]
fn a_hardware_breakpoint_halts_the_core() {
    let (board, mut session) = TestBoard::with(&RING_BUFFER);
    let mut console = Console::open(&board);
    let case = RING_BUFFER.address_of(KEEPS_ORDER_CASE);
    {
        let mut core = session.core(0).unwrap();
        core.set_hw_breakpoint(case).unwrap();
        core.run().unwrap();
        core.wait_for_core_halted(PATIENCE).unwrap();
        let status = core.status().unwrap();
        assert!(
            matches!(status, CoreStatus::Halted(HaltReason::Breakpoint(_))),
            "{status:?}"
        );
    }
    assert_eq!(program_counter(&mut session), case);
    console.expect("START - test_keeps_order\r\n");
    assert!(console.is_silent());

    probe::run(&mut session);
    console.expect(SUCCESS);
}

#[test]
fn a_sleeping_core_can_be_halted_and_resumed() {
    let (board, mut session) = TestBoard::with(&RING_BUFFER);
    probe::run(&mut session);
    Console::open(&board).expect(SUCCESS);

    session.core(0).unwrap().halt(PATIENCE).unwrap();
    assert_eq!(board.core_state(), CoreState::Halted);
    probe::run(&mut session);
    assert_eq!(board.core_state(), CoreState::Running);
}

#[test]
fn attaching_under_reset_stops_at_the_reset_handler() {
    let (board, session) = TestBoard::with(&RING_BUFFER);
    drop(session);
    let probe = probe::open(board.probe_rs_selector()).unwrap();
    let mut session = probe
        .attach_under_reset_with_registry(probe::CHIP, Permissions::new(), &probe::REGISTRY)
        .unwrap();
    assert_eq!(
        program_counter(&mut session),
        RING_BUFFER.address_of("z_nrf51_reset")
    );
}

#[test]
fn firmware_resets_itself_with_no_debugger_attached() {
    let (board, session) = TestBoard::with(&KEYS);
    drop(session);
    let mut console = Console::open(&board);
    console.expect(KEYS_PROMPT);
    for _ in 0..3 {
        console.press(b'r');
        console.expect(KEYS_PROMPT);
    }
}

#[test]
fn the_vector_catch_sees_a_reset_by_the_firmware() {
    let (board, mut session) = TestBoard::with(&KEYS);
    let mut console = Console::open(&board);
    probe::run(&mut session);
    console.expect(KEYS_PROMPT);

    let catch = probe_rs::VectorCatchCondition::CoreReset;
    session.core(0).unwrap().enable_vector_catch(catch).unwrap();
    console.press(b'r');
    session
        .core(0)
        .unwrap()
        .wait_for_core_halted(PATIENCE)
        .unwrap();

    assert_eq!(
        program_counter(&mut session),
        KEYS.address_of("z_nrf51_reset")
    );
}

#[test]
fn a_lock_up_keeps_the_flash_and_the_debug_session() {
    let (board, mut session) = TestBoard::with(&KEYS);
    let mut console = Console::open(&board);
    probe::run(&mut session);
    console.expect(KEYS_PROMPT);

    console.press(b'l');
    console.expect("locking up");
    wait_until("the core locks up", || {
        board.core_state() == CoreState::LockedUp
    });
    assert_eq!(
        session.core(0).unwrap().status().unwrap(),
        CoreStatus::LockedUp
    );

    probe::restart(&mut session);
    console.expect(KEYS_PROMPT);
}

#[test]
fn a_half_written_image_locks_up_and_can_be_replaced() {
    let board = TestBoard::blank();
    let vector_table = &RING_BUFFER.bytes[..16];
    let mut session = probe::attach(board.probe_rs_selector()).unwrap();
    probe::flash_bytes(&mut session, vector_table).unwrap();
    drop(session);
    board.power_cycle().unwrap();
    wait_until("the core locks up", || {
        board.core_state() == CoreState::LockedUp
    });
    assert!(board.read_flash().starts_with(vector_table));

    let mut session = probe::attach(board.probe_rs_selector()).unwrap();
    probe::flash(&mut session, &RING_BUFFER).unwrap();
    probe::restart(&mut session);
    Console::open(&board).expect(SUCCESS);
}
