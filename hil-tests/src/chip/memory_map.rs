//! Where things are in an nRF51822, and the read-only registers that QEMU lacks or gets wrong.

use std::ops::Range;

pub const FLASH: Range<u32> = 0..0x4_0000;
pub const RAM: Range<u32> = 0x2000_0000..0x2000_4000;

const DEVICES: [Range<u32>; 5] = [
    // Unmapped, but chip detection in probe-rs reads it.
    0x00FF_0000..0x0100_0000,
    0x1000_0000..0x1000_2000,
    0x4000_0000..0x5000_1000,
    0xE000_0000..0xE010_0000,
    NORDIC_ROM_TABLE..NORDIC_ROM_TABLE + 0x1000,
];

pub const NORDIC_ROM_TABLE: u32 = 0xF000_0000;
const ARM_ROM_TABLE: u32 = 0xE00F_F000;
const SCS: u32 = 0xE000_E000;
const DWT: u32 = 0xE000_1000;
const BPU: u32 = 0xE000_2000;

pub fn is_memory(address: u32) -> bool {
    FLASH.contains(&address) || RAM.contains(&address)
}

pub fn is_mapped(address: u32) -> bool {
    is_memory(address) || DEVICES.iter().any(|range| range.contains(&address))
}

pub fn constant_at(address: u32) -> Option<u32> {
    let (block, offset) = (address & !0xFFF, address & 0xFFF);
    let entry_for = |component: u32| component.wrapping_sub(block) | 0b11;
    Some(match (block, offset) {
        (0x1000_0000, 0x28) => 0xFFFF_FFFF, // FICR.CLENR0: no protected region
        (0x1000_0000, 0x34) => 2,           // FICR.NUMRAMBLOCK
        (0x1000_0000, 0x38 | 0x3C) => 0x2000, // FICR.SIZERAMBLOCK
        (0x1000_0000, 0x5C) => 0xFFFF_0072, // FICR.CONFIGID of an nRF51822 QFAA
        (NORDIC_ROM_TABLE, 0) => entry_for(ARM_ROM_TABLE),
        (ARM_ROM_TABLE, 0) => entry_for(SCS),
        (ARM_ROM_TABLE, 4) => entry_for(DWT),
        (ARM_ROM_TABLE, 8) => entry_for(BPU),
        (NORDIC_ROM_TABLE, 4) | (ARM_ROM_TABLE, 12) => 0,
        (DWT, 0) => 0, // no watchpoints
        (_, 0xFD0..) => identification(block, offset)?,
        _ => return None,
    })
}

/// The PIDR and CIDR words at the end of a CoreSight component.
fn identification(component: u32, offset: u32) -> Option<u32> {
    const ARM: (u32, u32) = (4, 0x3B);
    const NORDIC: (u32, u32) = (2, 0x44);
    const ROM_TABLE: u32 = 1;
    const GENERIC_IP: u32 = 14;
    let (class, (bank, designer), part) = match component {
        NORDIC_ROM_TABLE => (ROM_TABLE, NORDIC, 0x001),
        ARM_ROM_TABLE => (ROM_TABLE, ARM, 0x471),
        SCS => (GENERIC_IP, ARM, 0x008),
        DWT => (GENERIC_IP, ARM, 0x00A),
        BPU => (GENERIC_IP, ARM, 0x00B),
        _ => return None,
    };
    Some(match offset {
        0xFD0 => bank,
        0xFE0 => part & 0xFF,
        0xFE4 => part >> 8 | (designer & 0xF) << 4,
        0xFE8 => 8 | designer >> 4,
        0xFF0 => 0x0D,
        0xFF4 => class << 4,
        0xFF8 => 0x05,
        0xFFC => 0xB1,
        _ => 0,
    })
}
