//! Each tool flashes an image, which then runs.

use hil_tests::CoreState;
use probe_rs::config::TargetSelector;
use probe_rs::rtt::{ScanRegion, try_attach_to_rtt};
use probe_rs::{MemoryInterface, Permissions};

use crate::support::console::Console;
use crate::support::images::{RING_BUFFER, RING_BUFFER_RTT, SUCCESS};
use crate::support::{PATIENCE, TestBoard, probe, tools, wait_until};

#[test]
fn a_new_board_is_blank_and_locked_up() {
    let board = TestBoard::blank();
    assert!(board.read_flash() == vec![0xFF; 256 * 1024]);
    assert_eq!(board.core_state(), CoreState::LockedUp);
}

#[test]
fn probe_rs_flashes_an_image() {
    let (board, mut session) = TestBoard::with(&RING_BUFFER);
    assert!(board.read_flash().starts_with(&RING_BUFFER.bytes));
    probe::run(&mut session);
    Console::open(&board).expect(SUCCESS);
}

#[test]
fn openocd_flashes_an_image() {
    let board = TestBoard::blank();
    tools::run(&mut tools::openocd(&board, &RING_BUFFER, "reset run"));
    Console::open(&board).expect(SUCCESS);
}

#[test]
fn pyocd_flashes_an_image() {
    let board = TestBoard::blank();
    tools::run(&mut tools::pyocd(&board, &RING_BUFFER));
    Console::open(&board).expect(SUCCESS);
}

#[test]
fn openocd_can_leave_the_core_halted() {
    let board = TestBoard::blank();
    tools::run(&mut tools::openocd(&board, &RING_BUFFER, "reset halt"));
    assert_eq!(board.core_state(), CoreState::Halted);
    assert!(Console::open(&board).is_silent());
}

#[test]
fn pyocd_can_leave_the_core_halted() {
    let board = TestBoard::blank();
    let stay_halted = ["--no-reset", "-O", "resume_on_disconnect=false"];
    tools::run(tools::pyocd(&board, &RING_BUFFER).args(stay_halted));
    assert_eq!(board.core_state(), CoreState::Halted);
    assert!(Console::open(&board).is_silent());
}

#[test]
fn probe_rs_detects_the_chip() {
    let board = TestBoard::blank();
    let probe = probe::open(board.probe_rs_selector()).unwrap();
    let session =
        probe.attach_with_registry(TargetSelector::Auto, Permissions::new(), &probe::REGISTRY);
    assert_eq!(session.unwrap().target().name, probe::CHIP);
}

#[test]
fn reading_flash_back_calls_no_flash_routine() {
    let (board, mut session) = TestBoard::with(&RING_BUFFER);
    let calls_to_flash = board.flash_routine_calls();
    assert!(calls_to_flash > 0);

    let mut found = vec![0; RING_BUFFER.bytes.len()];
    session.core(0).unwrap().read(0, &mut found).unwrap();
    probe::restart(&mut session);

    assert!(found == RING_BUFFER.bytes);
    assert_eq!(board.flash_routine_calls(), calls_to_flash);
}

#[test]
fn output_arrives_over_rtt() {
    let (_board, mut session) = TestBoard::with(&RING_BUFFER_RTT);
    let block = RING_BUFFER_RTT.address_of("_SEGGER_RTT");
    let mut core = session.core(0).unwrap();
    core.run().unwrap();
    let mut rtt = try_attach_to_rtt(&mut core, PATIENCE, &ScanRegion::Exact(block)).unwrap();

    let mut output = String::new();
    wait_until("the report ends", || {
        let mut chunk = [0; 1024];
        let count = rtt
            .up_channel(0)
            .unwrap()
            .read(&mut core, &mut chunk)
            .unwrap();
        output += &String::from_utf8_lossy(&chunk[..count]);
        output.contains(SUCCESS)
    });
    assert!(output.contains("PASS - test_keeps_order"), "{output}");
}
