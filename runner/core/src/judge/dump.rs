//! Reads the exception's name and the code addresses from a fault dump, on each architecture.

use std::sync::LazyLock;

use regex::Regex;

use crate::record::FaultAddresses;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

fn register(names: &str) -> Regex {
    pattern(&format!(r"(?m)({names}) *(?:0x)?([0-9a-fA-F]+)\b"))
}

/// The names are those of Cortex-M, RISC-V, Xtensa, x86, ARM64 and secure firmware.
static PC: LazyLock<Regex> =
    LazyLock::new(|| register(r"\(r15/pc\):|\bmepc:|\*\*  PC|\b[ER]IP:|\bELR_ELn:|\sPC:"));
static LINK: LazyLock<Regex> = LazyLock::new(|| register(r"r14/lr:|\bra:|\*\*  A0|\slr:|\sLR:"));

/// A numbered frame: `1: sp: … ra: …` on RISC-V, `1: fp: … lr: …` on ARM64, and `1: 0x…` on x86.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)\s\d+: +(?:[sf]p: \w+ +(?:ra|lr): +)?(?:0x)?([0-9a-f]{8,16})(?: +\[.*)?\s*$")
});
/// Xtensa prints its frames on one line, each as `pc:sp`.
static XTENSA_FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"0x([0-9a-f]{8}):0x[0-9a-f]{8}"));

/// Each pattern finds one architecture's name for an exception, in its first group.
static EXCEPTIONS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        r"\*{5} (.*(?:FAULT|ABORT)) \*{5}",
        r"(mcause: \d+, .*)",
        r"EXCCAUSE \d+ \((.*)\)",
        r"EC: +0x[0-9a-f]+ \((.*)\)",
        r"(?m)(?:^|: )((?:Page fault at address \S+|Divide by zero|Invalid opcode|Double [fF]ault|General protection fault|Stack segment fault|Alignment check|Segment not present))",
    ]
    .map(pattern)
});
/// Cortex-M explains its exception on the next line.
static ARM_CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"FAULT \*{5}\s*\n(?:.*?:)? +([A-Z][^:(\n]*(?:error|[vV]iolation|zero|access|overflow|instructions?|EPSR|PC|point|signature|return|transition))\b",
    )
});
static DATA_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:(?:BFAR|MMFAR) Address|FAR_ELn): (0x[0-9a-f]+)"));

/// The architecture's name for the exception, such as `BUS FAULT: Precise data bus error at 0x4`.
pub fn exception_in(dump: &str) -> Option<String> {
    let group = |pattern: &Regex| Some(pattern.captures(dump)?.get(1)?.as_str().trim());
    let mut name = EXCEPTIONS.iter().find_map(group)?.to_owned();
    if let Some(cause) = group(&ARM_CAUSE) {
        name += &format!(": {cause}");
    }
    if let Some(address) = group(&DATA_ADDRESS) {
        name += &format!(" at {address}");
    }
    Some(name)
}

pub fn addresses_in(dump: &str) -> Option<FaultAddresses> {
    let (registers, trace) = dump.split_once("call trace:").unwrap_or((dump, ""));
    let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
    let pc = hex(&PC.captures_iter(registers).last()?[2])?;
    let link = LINK.captures_iter(registers).last().and_then(|found| {
        let address = hex(&found[2])?;
        Some(match &found[1] {
            // Xtensa keeps the size of the register window in the top two bits.
            "**  A0" => address & 0x3FFF_FFFF | pc & 0xC000_0000,
            _ => address & !1,
        })
    });
    let callers = FRAME
        .captures_iter(trace)
        .chain(XTENSA_FRAME.captures_iter(dump))
        .filter_map(|frame| hex(&frame[1]))
        .skip_while(|address| *address == pc)
        .collect();
    Some(FaultAddresses { pc, link, callers })
}
