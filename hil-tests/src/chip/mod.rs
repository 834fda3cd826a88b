//! An nRF51822 as a debug probe sees it. It outlives any one QEMU process.

mod breakpoints;
mod cpu;
mod debug_registers;
mod flash;
mod memory_cache;
mod memory_map;

use std::io::{self, Write};
use std::path::PathBuf;

use cpu::Cpu;
pub use cpu::{ConsoleEvent, CoreState};
use debug_registers::DebugRegisters;
use memory_cache::MemoryCache;
pub use memory_map::NORDIC_ROM_TABLE;
use memory_map::{FLASH, RAM, constant_at, is_mapped, is_memory};

use crate::host::WaitSet;
use crate::{Error, Result};

pub struct BusFault;

pub struct Chip {
    cpu: Cpu,
    registers: DebugRegisters,
    cache: MemoryCache,
    /// Why QEMU could not be replaced, kept for `poll` to report.
    failure: Option<Error>,
}

impl Chip {
    pub fn blank(qemu_log: PathBuf) -> Result<Self> {
        Ok(Self {
            cpu: Cpu::blank(qemu_log)?,
            registers: DebugRegisters::default(),
            cache: MemoryCache::default(),
            failure: None,
        })
    }

    pub fn wait_on<'fd>(&'fd self, set: &mut WaitSet<'fd>) {
        set.readable(&self.cpu.qemu.gdb);
        set.readable(&self.cpu.qemu.uart_output);
    }

    /// Catches up with what the firmware has done.
    pub fn poll(&mut self) -> Result<()> {
        self.with_qemu(|chip| chip.cpu.poll());
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Reads the aligned word that holds `address`.
    pub fn read(&mut self, address: u32) -> Result<u32, BusFault> {
        let address = address & !3;
        if !is_mapped(address) {
            return Err(BusFault);
        }
        Ok(self.with_qemu(
            |Self {
                 cpu,
                 registers,
                 cache,
                 ..
             }| {
                if is_memory(address) {
                    return cache.read_word(cpu, address);
                }
                cache.flush(cpu)?;
                match registers
                    .read(cpu, address)
                    .or_else(|| constant_at(address))
                {
                    Some(value) => Ok(value),
                    None => cpu.qemu.bus.read_word(address),
                }
            },
        ))
    }

    /// Writes one, two or four bytes at an address aligned to that size.
    pub fn write(&mut self, address: u32, data: &[u8]) -> Result<(), BusFault> {
        if !is_mapped(address) {
            return Err(BusFault);
        }
        self.with_qemu(
            |Self {
                 cpu,
                 registers,
                 cache,
                 ..
             }| {
                if RAM.contains(&address) {
                    return cache.write_ram(cpu, address, data);
                }
                cache.flush(cpu)?;
                if let Ok(word) = data.try_into()
                    && registers.write(cpu, address, u32::from_le_bytes(word))?
                {
                    return Ok(());
                }
                cpu.qemu.bus.write(address, data)
            },
        );
        Ok(())
    }

    /// Makes writes take effect and later reads fresh. Due before the debugger gets its replies.
    pub fn end_batch(&mut self) {
        self.with_qemu(|chip| chip.cache.flush(&mut chip.cpu));
    }

    pub fn set_reset_pin(&mut self, asserted: bool) {
        self.end_batch();
        self.with_qemu(|chip| chip.cpu.set_reset_pin(asserted));
    }

    /// As on a real chip, a halt, a breakpoint or a vector catch stays in force.
    pub fn debugger_left(&mut self) {
        self.with_qemu(|chip| chip.cpu.back_up_flash());
        self.set_reset_pin(false);
    }

    pub fn power_cycle(&mut self) {
        self.registers = DebugRegisters::default();
        self.with_qemu(|chip| chip.cpu.power_cycle());
    }

    pub fn take_console_events(&mut self) -> Vec<ConsoleEvent> {
        self.cpu.collect_output();
        std::mem::take(&mut self.cpu.console)
    }

    /// What the firmware is too slow to take is lost, as in an overrun.
    pub fn type_on_console(&mut self, input: &[u8]) {
        let _ = self.cpu.qemu.uart_input.write_all(input);
    }

    pub fn core_state(&self) -> CoreState {
        self.cpu.state()
    }

    pub fn ram_routine_calls(&self) -> u64 {
        self.cpu.ram_routine_calls
    }

    pub fn read_flash(&mut self) -> Vec<u8> {
        self.with_qemu(|chip| chip.cpu.qemu.bus.read(FLASH))
    }

    /// If QEMU turns out to have gone, repeats `operation` on its replacement.
    fn with_qemu<T: Default>(&mut self, operation: impl Fn(&mut Self) -> io::Result<T>) -> T {
        if let Ok(result) = operation(self) {
            return result;
        }
        if self.failure.is_none() {
            self.failure = self.cpu.replace_qemu().err();
        }
        operation(self).unwrap_or_default()
    }
}
