//! The one line that a crash gets, on each architecture and from each layer.

use std::time::Duration;

use ztest_core::judge::{Ending, Exit, Expectations};
use ztest_core::record::{Failure, FaultAddresses};

use crate::{console, first_message, judged, saved, statuses, statuses_of};

/// The failure of a case that prints `output` and never ends.
fn crash(output: &[&str]) -> Failure {
    let log = console(&[&["boot", "suite:s", "start:a"], output].concat());
    let timeout = Ending::TimedOut(Duration::from_secs(60));
    let verdict = judged(Expectations::default(), log, timeout);
    assert_eq!(statuses(&verdict), "s.a=crash", "{output:?}");
    verdict.cases[0].failure().unwrap().clone()
}

fn addresses(pc: u64, link: Option<u64>, callers: &[u64]) -> Option<Box<FaultAddresses>> {
    let callers = callers.to_vec();
    Some(Box::new(FaultAddresses { pc, link, callers }))
}

const EXCEPTION: &str = "E: >>> ZEPHYR FATAL ERROR 0: CPU exception on CPU 0";

#[test]
fn cortex_m_names_the_cause_that_a_hard_fault_escalated() {
    let failure = crash(&[
        "E: ***** HARD FAULT *****",
        "E:   Fault escalation (see below)",
        "E: ***** BUS FAULT *****",
        "E:   Precise data bus error",
        "E:   BFAR Address: 0xf0000000",
        "E: r3/a4:  0x00000002 r12/ip:  0x0000157d r14/lr:  0x0000068d",
        "E: Faulting instruction address (r15/pc): 0x00005370",
        "E: >>> ZEPHYR FATAL ERROR 25: Unknown error on CPU 0",
    ]);
    assert_eq!(
        failure.message,
        "CPU exception (BUS FAULT: Precise data bus error at 0xf0000000)"
    );
    assert_eq!(failure.addresses, addresses(0x5370, Some(0x68c), &[]));
}

#[test]
fn risc_v_gives_its_call_trace() {
    let failure = crash(&[
        "E:  mcause: 1, Instruction Access fault",
        "E:      ra: 40001004",
        "E:    mepc: 00000000",
        "E: call trace:",
        "E:       0: sp: 20004004 ra: 40001004",
        "E:       1: fp: 20004014 ra: 40001016 [middle+0x6]",
        EXCEPTION,
    ]);
    assert_eq!(
        failure.message,
        "CPU exception (mcause: 1, Instruction Access fault)"
    );
    assert_eq!(
        failure.addresses,
        addresses(0, Some(0x4000_1004), &[0x4000_1004, 0x4000_1016])
    );
}

#[test]
fn x86_has_no_header_before_its_dump() {
    let failure = crash(&[
        "E: Page fault at address 0xf0000000 (error code 0x2)",
        "E: EIP: 0x00100abc",
        "E: call trace:",
        "E:      0: 0x00100abc",
        "E:      1: 0x00100d00",
        EXCEPTION,
    ]);
    assert_eq!(
        failure.message,
        "CPU exception (Page fault at address 0xf0000000)"
    );
    assert_eq!(failure.addresses, addresses(0x10_0abc, None, &[0x10_0d00]));
}

#[test]
fn an_x86_panic_is_placed_before_the_instruction_that_follows_it() {
    let panic = "E: >>> ZEPHYR FATAL ERROR 4: Kernel panic on CPU 0";
    let failure = crash(&["E: EIP: 0x001004c0", panic]);
    assert_eq!(failure.addresses, addresses(0x10_04bf, None, &[]));
}

#[test]
fn arm64_names_its_exception_class() {
    let failure = crash(&[
        "E: ELR_ELn: 0x0000000040001230",
        "E:   EC:  0x25 (Data Abort taken without a change in Exception level)",
        "E: FAR_ELn: 0x00000000f0000000",
        "E: x18: 0x0000000000000000  lr:  0x0000000040001300",
        EXCEPTION,
    ]);
    assert_eq!(
        failure.message,
        "CPU exception (Data Abort taken without a change in Exception level at 0x00000000f0000000)"
    );
    assert_eq!(
        failure.addresses,
        addresses(0x4000_1230, Some(0x4000_1300), &[])
    );
}

#[test]
fn xtensa_keeps_its_window_size_in_the_return_address() {
    let failure = crash(&[
        "E:  ** FATAL EXCEPTION",
        "E:  ** CPU 0 EXCCAUSE 29 (store prohibited)",
        "E:  **  PC 0x400d1a2b VADDR (nil)",
        "E:  **  A0 0x800d1b00  SP 0x3ffe8f10",
        EXCEPTION,
    ]);
    assert_eq!(failure.message, "CPU exception (store prohibited)");
    assert_eq!(
        failure.addresses,
        addresses(0x400d_1a2b, Some(0x400d_1b00), &[])
    );
}

#[test]
fn the_first_fault_is_the_cause_of_the_later_ones() {
    let failure = crash(&[
        "E: ***** USAGE FAULT *****",
        "E:   Division by zero",
        "E: Faulting instruction address (r15/pc): 0x00000100",
        EXCEPTION,
        "E: Faulting instruction address (r15/pc): 0x00000200",
        "oops",
        "E: Halting system",
    ]);
    assert_eq!(
        failure.message,
        "CPU exception (USAGE FAULT: Division by zero)"
    );
    assert_eq!(failure.addresses, addresses(0x100, None, &[]));
}

#[test]
fn a_core_that_locks_up_is_a_crash() {
    let locked_up = "and the core locked up, most likely from a stack overflow";
    for (output, start) in [
        (
            &["E: ***** HARD FAULT *****"][..],
            "CPU exception (HARD FAULT)",
        ),
        (
            &["qemu: fatal: Lockup: can't escalate 3 to HardFault"],
            "CPU exception",
        ),
    ] {
        assert_eq!(crash(output).message, format!("{start}, {locked_up}"));
    }
}

#[test]
fn registers_that_could_not_be_saved_name_no_place() {
    let failure = crash(&[
        "E: ***** MPU FAULT *****",
        "E:   Stacking error (context area might be not valid)",
        "E: Faulting instruction address (r15/pc): 0x00000400",
        "E: >>> ZEPHYR FATAL ERROR 2: Stack overflow on CPU 0",
    ]);
    assert_eq!(
        failure.message,
        "Stack overflow (MPU FAULT: Stacking error)"
    );
    assert_eq!(failure.addresses, None);
}

#[test]
fn a_handler_that_rejects_a_fault_reports_that_fault() {
    for rejection in ["bad", "Fatal error was unexpected, aborting..."] {
        assert_eq!(
            crash(&["oops", "Caught system error -- reason 3", rejection]).message,
            "Kernel oops"
        );
    }
}

#[test]
fn native_sim_names_the_line_of_a_panic() {
    assert_eq!(
        crash(&["@ src/main.c:23", "oops"]).message,
        "Kernel oops, at src/main.c:23"
    );
}

#[test]
fn a_build_without_logging_still_crashes() {
    assert_eq!(
        crash(&["Exiting due to fatal error"]).message,
        "fatal error, of which this build prints no dump"
    );
}

#[test]
fn secure_firmware_reports_its_own_faults() {
    let failure = crash(&[
        "FATAL ERROR: SecureFault",
        "        LR:   0x00051017",
        "        PC:   0x00051002",
    ]);
    assert_eq!(failure.message, "fault in secure firmware (SecureFault)");
    assert_eq!(failure.addresses, addresses(0x5_1002, Some(0x5_1016), &[]));

    let forwarded = [
        "FATAL ERROR: BusFault",
        "E: ***** BUS FAULT *****",
        EXCEPTION,
        "Caught it",
    ];
    let lines = [
        &["suite:s", "start:a"],
        &forwarded[..],
        &["pass:a", "end:s", "good"],
    ]
    .concat();
    assert_eq!(statuses_of(saved(), &lines), "s.a=pass");
}

#[test]
fn a_bootloader_says_why_it_has_no_image() {
    let refusal = [
        "E: Image in the primary slot is not valid!",
        "E: Unable to find bootable image",
    ];
    let verdict = judged(
        saved(),
        console(&[&["boot"], &refusal[..]].concat()),
        Ending::Stopped,
    );
    assert_eq!(
        first_message(&verdict),
        "the bootloader found no image that it can start: Image in the primary slot is not valid!"
    );
    let tested = [
        &["suite:s", "start:a"],
        &refusal[..],
        &["pass:a", "end:s", "good"],
    ]
    .concat();
    assert_eq!(statuses_of(saved(), &tested), "s.a=pass");
}

#[test]
fn a_boot_rom_names_its_loop_and_the_reason_for_a_reset() {
    let rom = "rst:0x7 (TG0WDT_SYS_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)";
    let message = |lines: &[&str]| {
        first_message(&judged(
            Expectations::default(),
            console(lines),
            Ending::Stopped,
        ))
        .to_owned()
    };
    assert_eq!(
        message(&[rom; 4]),
        "the chip loops in its boot ROM: it keeps resetting (TG0WDT_SYS_RESET)"
    );
    assert_eq!(
        message(&[&[rom], &["invalid header: 0xffffffff"; 4][..]].concat()),
        "the chip loops in its boot ROM: it cannot load the image (invalid header)"
    );
    assert!(
        message(&[rom, "suite:s", "start:a", rom])
            .starts_with("the target reset during this case, by TG0WDT_SYS_RESET")
    );
    let good = [
        rom, rom, "boot", "boot", "suite:s", "start:a", "pass:a", "end:s", "good",
    ];
    assert_eq!(statuses_of(Expectations::default(), &good), "s.a=pass");
}

#[test]
fn ubsans_report_fails_a_case_that_goes_on_whatever_its_settings() {
    let lines = |report| {
        [
            "suite:s", "start:a", report, "pass:a", "start:b", "pass:b", "end:s", "good",
        ]
    };
    let ignoring = Expectations {
        ignore_faults: true,
        ..saved()
    };
    let report = "src/a.c:10:8: runtime error: signed integer overflow";
    let verdict = judged(
        ignoring,
        console(&lines(report)),
        Ending::Exited(Exit::Code(0)),
    );
    assert_eq!(statuses(&verdict), "s.a=crash, s.b=pass");
    assert_eq!(
        first_message(&verdict),
        "UndefinedBehaviorSanitizer: signed integer overflow, at src/a.c:10:8"
    );
    assert_eq!(
        statuses_of(saved(), &lines("lua: runtime error: as expected")),
        "s.a=pass, s.b=pass"
    );
}

#[test]
fn a_sanitizers_report_outside_any_case_fails_the_run() {
    let run = ["boot", "suite:s", "start:a", "pass:a", "end:s", "good"];
    for at in [1, 2, 4, 5, 6] {
        let mut lines = run.to_vec();
        lines.insert(at, "==7==ERROR: LeakSanitizer: detected memory leaks");
        assert!(statuses_of(saved(), &lines).contains("=crash"), "{at}");
    }
}

#[test]
fn asans_report_names_the_access_the_variable_and_the_line() {
    let log = console(&[
        "suite:s",
        "start:a",
        "==22==ERROR: AddressSanitizer: global-buffer-overflow on address 0x4c7c50 at pc 0x402784",
        "WRITE of size 4 at 0x4c7c50 thread T5",
        "    #0 0x7f01 in __interceptor_memset ../libsanitizer/interceptors.inc:799",
        "    #1 0x402783 in fill /app/src/main.c:27",
        "0x4c7c50 is located 48 bytes to the left of global variable 'other' defined in 'main.c:4:31'",
        "0x4c7c50 is located 0 bytes to the right of global variable 'table' defined in 'main.c:5:5'",
        "Shadow bytes around the buggy address:",
        "=>0x000080090fa0: f9 f9",
        "Thread T5 created by T2 here:",
        "    #0 0x41af85 in nct_new_thread /zephyr/nct.c:413",
        "==22==ABORTING",
    ]);
    let verdict = judged(saved(), log, Ending::Exited(Exit::Code(1)));
    assert_eq!(statuses(&verdict), "s.a=crash");
    assert_eq!(
        first_message(&verdict),
        "AddressSanitizer: global-buffer-overflow, a 4-byte write at `table`, in fill() at /app/src/main.c:27"
    );
    assert!(
        verdict.cases[0]
            .output
            .ends_with("'main.c:5:5'\n==22==ABORTING")
    );
}
