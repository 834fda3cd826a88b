//! Reads the faulting address and the return address from one of Zephyr's fault dumps.

use std::sync::LazyLock;

use regex::Regex;

use super::Stack;

/// In the order Cortex-M, RISC-V, Xtensa, x86, ARM64.
static PC: LazyLock<Regex> =
    LazyLock::new(|| register(r"\(r15/pc\):|\bmepc:|\*\*  PC|\b[ER]IP:|\bELR_ELn:"));
static RETURN_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| register(r"r14/lr:|\bra:|\*\*  A0|\slr:"));

fn register(names: &str) -> Regex {
    Regex::new(&format!(r"({names}) +(?:0x)?([0-9a-f]+)\b")).expect("a valid pattern")
}

/// Of the last dump in `output`. The caller is a guess: a function that has made calls has overwritten it.
pub fn stack_in(output: &str) -> Option<Stack> {
    let last = |register: &Regex| {
        let found = register.captures_iter(output).last()?;
        Some((
            found[1].to_owned(),
            u64::from_str_radix(&found[2], 16).ok()?,
        ))
    };
    let (_, pc) = last(&PC)?;
    let caller = last(&RETURN_ADDRESS).map(|(name, address)| match name.as_str() {
        // Xtensa keeps the size of the register window in the top two bits.
        "**  A0" => address & 0x3FFF_FFFF | pc & 0xC000_0000,
        _ => address & !1,
    });
    Some(vec![
        Some(pc),
        caller.and_then(|address| address.checked_sub(1)),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_architectures_dump_gives_the_fault_and_its_caller() {
        let cortex_m = "E: r3/a4:  0x00000002 r12/ip:  0x0000157d r14/lr:  0x0000068d\nE: Faulting instruction address (r15/pc): 0x00005370";
        let risc_v = "E:      sp: 80009a10\nE:      ra: 800012f6\nE:    mepc: 80001300\nE: mstatus: 00001880";
        let xtensa = " ** CPU 0 EXCCAUSE 29 (store prohibited)\n **  PC 0x400d1a2b VADDR (nil)\n **  A0 0x800d1b00  SP 0x3ffe8f10";
        assert_eq!(stack_in(cortex_m), Some(vec![Some(0x5370), Some(0x68b)]));
        assert_eq!(
            stack_in(risc_v),
            Some(vec![Some(0x8000_1300), Some(0x8000_12f5)])
        );
        assert_eq!(
            stack_in(xtensa),
            Some(vec![Some(0x400d_1a2b), Some(0x400d_1aff)])
        );
        assert_eq!(
            stack_in("E: EIP: 0x00100abc"),
            Some(vec![Some(0x10_0abc), None])
        );
        assert_eq!(stack_in("no dump"), None);
    }
}
