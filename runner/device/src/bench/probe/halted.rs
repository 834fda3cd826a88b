//! A core behind a probe, as a debugger sees it.

use std::io;

use probe_rs::{Architecture, Core, MemoryInterface, RegisterId};

use crate::debug::{Abi, Debugger, Selector};

/// Where RISC-V's debug module has x0.
const RISCV_REGISTERS: u16 = 0x1000;

pub struct Halted<'a, 'probe> {
    pub core: &'a mut Core<'probe>,
    pub abi: Abi,
}

impl Halted<'_, '_> {
    fn id(&self, number: u16) -> RegisterId {
        match self.core.architecture() {
            _ if number == self.abi.pc => self.core.program_counter().id(),
            Architecture::Riscv => RegisterId(RISCV_REGISTERS + number),
            _ => RegisterId(number),
        }
    }
}

impl Debugger for Halted<'_, '_> {
    fn register(&mut self, number: u16) -> io::Result<u64> {
        self.core
            .read_core_reg(self.id(number))
            .map_err(io::Error::other)
    }

    fn set_register(&mut self, number: u16, value: u64) -> io::Result<()> {
        let id = self.id(number);
        let written = if self.abi.word == 8 {
            self.core.write_core_reg(id, value)
        } else {
            self.core.write_core_reg(id, value as u32)
        };
        written.map_err(io::Error::other)
    }

    fn read(&mut self, address: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.core.read(address, bytes).map_err(io::Error::other)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> io::Result<()> {
        self.core.write(address, bytes).map_err(io::Error::other)
    }
}

/// If the core is at one of the selector's breakpoints, answers it, resumes the
/// core and returns true.
pub fn answer(core: &mut Core, selector: &Selector) -> io::Result<bool> {
    let is_halted = core.status().map_err(io::Error::other)?.is_halted();
    let has_answered = is_halted
        && selector.answer(&mut Halted {
            core,
            abi: selector.abi,
        })?;
    if has_answered {
        core.run().map_err(io::Error::other)?;
    }
    Ok(has_answered)
}
