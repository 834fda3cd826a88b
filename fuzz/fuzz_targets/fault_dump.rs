//! The faulting address is one that was printed, and a later dump outranks whatever came before it.
#![no_main]

use ztest_runner_fuzz::fault_dump::stack_in;

libfuzzer_sys::fuzz_target!(|output: &str| {
    if let Some(stack) = stack_in(output) {
        assert!(output.contains(&format!("{:x}", stack[0].unwrap())));
    }
    let later = format!("{output}\nE: r14/lr:  0x00000101\nE: (r15/pc): 0x00000200");
    assert_eq!(stack_in(&later), Some(vec![Some(0x200), Some(0xff)]));
});
