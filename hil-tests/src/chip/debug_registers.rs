//! The Cortex-M0's debug registers, which QEMU does not model.

use std::collections::HashMap;
use std::io;

use super::cpu::{CoreState, Cpu};
use crate::qemu::Gdb;

const BP_CTRL: u32 = 0xE000_2000;
const BP_COMP0: u32 = 0xE000_2008;
const BP_COMP3: u32 = 0xE000_2014;
const AIRCR: u32 = 0xE000_ED0C;
const DFSR: u32 = 0xE000_ED30;
const DHCSR: u32 = 0xE000_EDF0;
const DCRSR: u32 = 0xE000_EDF4;
const DCRDR: u32 = 0xE000_EDF8;
const DEMCR: u32 = 0xE000_EDFC;

const DHCSR_KEY: u32 = 0xA05F;
const C_DEBUGEN: u32 = 1;
const C_HALT: u32 = 1 << 1;
const C_STEP: u32 = 1 << 2;
const C_MASKINTS: u32 = 1 << 3;
const S_REGRDY: u32 = 1 << 16;
const S_HALT: u32 = 1 << 17;
const S_LOCKUP: u32 = 1 << 19;
const S_RETIRE_ST: u32 = 1 << 24;
const S_RESET_ST: u32 = 1 << 25;

const AIRCR_KEY: u32 = 0x05FA;
const SYSRESETREQ: u32 = 1 << 2;
const VC_CORERESET: u32 = 1;
const REGWNR: u32 = 1 << 16;
const BP_ENABLE: u32 = 1;
const BP_KEY: u32 = 1 << 1;
const FOUR_COMPARATORS: u32 = 4 << 4;

#[derive(Default)]
pub struct DebugRegisters {
    control: u32,
    dcrdr: u32,
    demcr: u32,
    /// PSP, CONTROL and PRIMASK, which the gdbstub does not expose, are only stored.
    unreachable_core_registers: HashMap<u32, u32>,
}

impl DebugRegisters {
    /// `None` if `address` is not a debug register.
    pub fn read(&self, cpu: &mut Cpu, address: u32) -> Option<u32> {
        let breakpoints = &cpu.debug.breakpoints;
        Some(match address {
            BP_CTRL => FOUR_COMPARATORS | u32::from(breakpoints.unit_enabled),
            BP_COMP0..=BP_COMP3 => breakpoints.comparators[comparator_index(address)],
            DFSR => cpu.debug.halt_reasons,
            DHCSR => self.read_dhcsr(cpu),
            DCRDR => self.dcrdr,
            DEMCR => self.demcr,
            _ => return None,
        })
    }

    /// Returns whether `address` is a debug register.
    pub fn write(&mut self, cpu: &mut Cpu, address: u32, value: u32) -> io::Result<bool> {
        match address {
            BP_CTRL if value & BP_KEY != 0 => {
                cpu.debug.breakpoints.unit_enabled = value & BP_ENABLE != 0;
                cpu.apply_breakpoints()?;
            }
            BP_COMP0..=BP_COMP3 => {
                cpu.debug.breakpoints.comparators[comparator_index(address)] = value;
                cpu.apply_breakpoints()?;
            }
            AIRCR if value >> 16 == AIRCR_KEY && value & SYSRESETREQ != 0 => {
                self.unreachable_core_registers.clear();
                cpu.reset()?;
            }
            DHCSR if value >> 16 == DHCSR_KEY => self.write_dhcsr(cpu, value)?,
            DCRSR if cpu.state() == CoreState::Halted => self.transfer_core_register(cpu, value)?,
            BP_CTRL | AIRCR | DHCSR | DCRSR => {}
            DFSR => cpu.debug.halt_reasons &= !value,
            DCRDR => self.dcrdr = value,
            DEMCR => {
                self.demcr = value;
                cpu.debug.catch_reset = value & VC_CORERESET != 0;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn read_dhcsr(&self, cpu: &mut Cpu) -> u32 {
        cpu.pause_while_running();
        let status = match cpu.state() {
            CoreState::Running => S_RETIRE_ST,
            CoreState::Halted => S_HALT | C_HALT,
            CoreState::LockedUp => S_LOCKUP,
            CoreState::HeldInReset => S_RESET_ST,
        };
        let reset_seen = std::mem::take(&mut cpu.debug.reset_seen);
        self.control | S_REGRDY | status | if reset_seen { S_RESET_ST } else { 0 }
    }

    fn write_dhcsr(&mut self, cpu: &mut Cpu, value: u32) -> io::Result<()> {
        let enabled = value & C_DEBUGEN != 0;
        // Enabling must not release a core that was caught under reset.
        let may_release = cpu.state() == CoreState::Halted && (cpu.debug.enabled || !enabled);
        self.control = if enabled {
            value & (C_DEBUGEN | C_HALT | C_STEP | C_MASKINTS)
        } else {
            0
        };
        cpu.debug.enabled = enabled;
        cpu.debug.halt_requested = self.control & C_HALT != 0;
        if cpu.debug.halt_requested {
            cpu.halt()
        } else if !may_release {
            cpu.apply_breakpoints()
        } else if self.control & C_STEP != 0 {
            cpu.step()
        } else {
            cpu.resume()
        }
    }

    fn transfer_core_register(&mut self, cpu: &mut Cpu, dcrsr: u32) -> io::Result<()> {
        let selector = dcrsr & 0x7F;
        let number = match selector {
            0..=15 => Some(selector),
            16 => Some(Gdb::XPSR),
            17 => Some(Gdb::SP),
            _ => None,
        };
        let gdb = &mut cpu.qemu.gdb;
        match (number, dcrsr & REGWNR != 0) {
            (Some(Gdb::PC), true) => gdb.set_register(Gdb::PC, self.dcrdr & !1)?,
            (Some(number), true) => gdb.set_register(number, self.dcrdr)?,
            (Some(number), false) => self.dcrdr = gdb.register(number)?,
            (None, true) => {
                *self.unreachable_core_registers.entry(selector).or_default() = self.dcrdr
            }
            (None, false) => {
                self.dcrdr = *self.unreachable_core_registers.entry(selector).or_default()
            }
        }
        Ok(())
    }
}

fn comparator_index(address: u32) -> usize {
    (address - BP_COMP0) as usize / 4
}
