//! Where a core under debug halts: the breakpoint unit, and `BKPT` instructions in RAM.

use std::collections::BTreeSet;

#[derive(Default)]
pub struct Breakpoints {
    pub unit_enabled: bool,
    pub comparators: [u32; 4],
    /// In QEMU a `BKPT` faults instead of halting, and every flash routine ends in one.
    /// Data that merely looks like one is never executed, so it does no harm here.
    instructions: BTreeSet<u32>,
}

impl Breakpoints {
    pub fn note_ram_write(&mut self, address: u32, data: &[u8]) {
        const BKPT_HIGH_BYTE: u8 = 0xBE;
        for (address, &byte) in (address..)
            .zip(data)
            .filter(|(address, _)| address % 2 == 1)
        {
            if byte == BKPT_HIGH_BYTE {
                self.instructions.insert(address - 1);
            } else {
                self.instructions.remove(&(address - 1));
            }
        }
    }

    /// After a reset the firmware owns the RAM, and its writes are not seen.
    pub fn forget_instructions(&mut self) {
        self.instructions.clear();
    }

    pub fn addresses(&self) -> BTreeSet<u32> {
        let mut addresses = self.instructions.clone();
        for comparator in self.comparators {
            if self.unit_enabled && comparator & 1 != 0 {
                let word = comparator & 0x1FFF_FFFC;
                addresses.extend((comparator & 1 << 30 != 0).then_some(word));
                addresses.extend((comparator & 1 << 31 != 0).then_some(word + 2));
            }
        }
        addresses
    }
}
