//! The faulting address is one that was printed, and the exception's name is one line.
#![no_main]

use ztest_core::judge::dump::{addresses_in, exception_in};

libfuzzer_sys::fuzz_target!(|output: &str| {
    if let Some(addresses) = addresses_in(output) {
        let digits = format!("{:x}", addresses.pc);
        assert!(output.to_lowercase().contains(&digits));
    }
    if let Some(name) = exception_in(output) {
        assert!(!name.contains('\n'));
    }
});
