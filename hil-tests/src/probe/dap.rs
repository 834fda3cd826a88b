//! An ADIv5 serial-wire debug port with one memory access port.

use crate::chip::{BusFault, Chip, NORDIC_ROM_TABLE};

pub const DP_ABORT: u8 = 0x0;
const DP_IDR: u8 = 0x0;
const DP_CTRL_STAT: u8 = 0x4;
pub const DP_SELECT: u8 = 0x8;
pub const DP_RDBUFF: u8 = 0xC;

pub const STKERRCLR: u32 = 1 << 2;
const STICKYERR: u32 = 1 << 5;
const POWER_UP_REQUESTS: u32 = 0x5000_0000;

const AP_CSW: u32 = 0x00;
const AP_TAR: u32 = 0x04;
const AP_DRW: u32 = 0x0C;
const AP_BD0: u32 = 0x10;
const AP_BD3: u32 = 0x1C;
const AP_BASE: u32 = 0xF8;
const AP_IDR: u32 = 0xFC;

const CSW_SIZE: u32 = 0b111;
const CSW_SIZE_WORD: u32 = 2;
const CSW_INCREMENT: u32 = 1 << 4;
const CSW_DEVICE_ENABLED: u32 = 1 << 6;
const CSW_PROTECTION: u32 = 0xFF00_0000;

#[derive(Clone, Copy)]
pub enum Register {
    Dp(u8),
    Ap(u8),
}

impl Register {
    /// From the bits of an SWD request: APnDP, RnW, A2 and A3, lowest first.
    pub fn from_request(bits: u8) -> Self {
        let address = bits & 0b1100;
        if bits & 1 == 0 {
            Self::Dp(address)
        } else {
            Self::Ap(address)
        }
    }
}

/// The FAULT acknowledgement: an earlier bus fault has not been cleared.
pub struct Fault;

pub struct Dap {
    control: u32,
    select: u32,
    read_buffer: u32,
    sticky_error: bool,
    csw: u32,
    tar: u32,
}

impl Default for Dap {
    fn default() -> Self {
        Self {
            control: 0,
            select: 0,
            read_buffer: 0,
            sticky_error: false,
            csw: 0x0300_0000 | CSW_DEVICE_ENABLED | CSW_SIZE_WORD,
            tar: 0,
        }
    }
}

impl Dap {
    pub fn acknowledge(&self, register: Register) -> Result<(), Fault> {
        match register {
            Register::Ap(_) | Register::Dp(DP_RDBUFF) if self.sticky_error => Err(Fault),
            _ => Ok(()),
        }
    }

    /// Reads of the access port are posted: each returns the result of the one before.
    pub fn read(&mut self, chip: &mut Chip, register: Register) -> Result<u32, Fault> {
        self.acknowledge(register)?;
        let posted = self.read_buffer;
        Ok(match register {
            Register::Dp(DP_IDR) => 0x0BB1_1477,
            Register::Dp(DP_CTRL_STAT) => {
                let power_up_acks = (self.control & POWER_UP_REQUESTS) << 1;
                self.control | power_up_acks | if self.sticky_error { STICKYERR } else { 0 }
            }
            Register::Dp(_) => posted,
            Register::Ap(address) => {
                match self.read_ap(chip, address) {
                    Ok(value) => self.read_buffer = value,
                    Err(BusFault) => self.sticky_error = true,
                }
                posted
            }
        })
    }

    pub fn write(&mut self, chip: &mut Chip, register: Register, value: u32) -> Result<(), Fault> {
        self.acknowledge(register)?;
        match register {
            Register::Dp(DP_ABORT) => self.sticky_error &= value & STKERRCLR == 0,
            Register::Dp(DP_CTRL_STAT) => self.control = value & (POWER_UP_REQUESTS | 0xF01),
            Register::Dp(DP_SELECT) => self.select = value,
            Register::Dp(_) => {}
            Register::Ap(address) => {
                self.sticky_error = self.write_ap(chip, address, value).is_err()
            }
        }
        Ok(())
    }

    fn read_ap(&mut self, chip: &mut Chip, address: u8) -> Result<u32, BusFault> {
        Ok(match self.selected(address) {
            Some(AP_CSW) => self.csw,
            Some(AP_TAR) => self.tar,
            Some(register @ (AP_DRW | AP_BD0..=AP_BD3)) => {
                chip.read(self.next_address(register))?
            }
            Some(AP_BASE) => NORDIC_ROM_TABLE | 0b11,
            Some(AP_IDR) => 0x0477_0021,
            _ => 0,
        })
    }

    fn write_ap(&mut self, chip: &mut Chip, address: u8, value: u32) -> Result<(), BusFault> {
        match self.selected(address) {
            // No packed transfers, and nothing wider than a word.
            Some(AP_CSW) => {
                let size = (value & CSW_SIZE).min(CSW_SIZE_WORD);
                self.csw = value & (CSW_PROTECTION | CSW_INCREMENT) | CSW_DEVICE_ENABLED | size;
            }
            Some(AP_TAR) => self.tar = value,
            Some(register @ (AP_DRW | AP_BD0..=AP_BD3)) => {
                let size = self.access_size();
                let target = self.next_address(register) & !(size - 1);
                let lanes = &value.to_le_bytes()[target as usize % 4..][..size as usize];
                chip.write(target, lanes)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The register within access port 0, the only one there is.
    fn selected(&self, address: u8) -> Option<u32> {
        (self.select >> 24 == 0).then_some(self.select & 0xF0 | u32::from(address))
    }

    fn access_size(&self) -> u32 {
        1 << (self.csw & CSW_SIZE)
    }

    fn next_address(&mut self, register: u32) -> u32 {
        const WRAP: u32 = 0x3FF;
        let address = self.tar;
        if register != AP_DRW {
            return address & !0xF | register & 0xC;
        }
        if self.csw & CSW_INCREMENT != 0 {
            self.tar = address & !WRAP | address.wrapping_add(self.access_size()) & WRAP;
        }
        address
    }
}
