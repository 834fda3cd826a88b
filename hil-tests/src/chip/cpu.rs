//! Running, halting and resetting the core. An `io::Error` here means that QEMU has gone.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::breakpoints::Breakpoints;
use super::flash::FlashBackup;
use super::memory_map::{RAM, is_memory};
use crate::host::{WaitSet, read_available};
use crate::qemu::{Gdb, Qemu, Stop};
use crate::{Error, Result};

const LOCKUP_ADDRESS: u32 = 0xFFFF_FFFE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreState {
    Running,
    Halted,
    /// Also the state of a blank chip.
    LockedUp,
    HeldInReset,
}

/// The bits of DFSR.
#[derive(Clone, Copy)]
enum HaltReason {
    Request = 1,
    Breakpoint = 2,
    VectorCatch = 8,
}

/// What the UART must know, in the order it happened.
pub enum ConsoleEvent {
    Output(Vec<u8>),
    Reset,
}

/// The debug logic, which survives every reset short of a power cycle.
#[derive(Default)]
pub struct DebugState {
    pub enabled: bool,
    pub halt_requested: bool,
    pub catch_reset: bool,
    pub halt_reasons: u32,
    pub reset_seen: bool,
    pub breakpoints: Breakpoints,
}

pub struct Cpu {
    pub qemu: Qemu,
    pub debug: DebugState,
    pub console: Vec<ConsoleEvent>,
    pub ram_routine_calls: u64,
    state: CoreState,
    breakpoints_in_qemu: BTreeSet<u32>,
    flash: FlashBackup,
    qemu_log: PathBuf,
}

impl Cpu {
    pub fn blank(qemu_log: PathBuf) -> Result<Self> {
        let mut cpu = Self {
            qemu: Qemu::start(&qemu_log)?,
            debug: DebugState::default(),
            console: Vec::new(),
            ram_routine_calls: 0,
            state: CoreState::LockedUp,
            breakpoints_in_qemu: BTreeSet::new(),
            flash: FlashBackup::default(),
            qemu_log,
        };
        cpu.prepare_qemu()?;
        Ok(cpu)
    }

    /// QEMU aborts where a real core locks up. A new one takes over the flash, locked up.
    pub fn replace_qemu(&mut self) -> Result<()> {
        self.collect_output();
        self.qemu = Qemu::start(&self.qemu_log)?;
        self.breakpoints_in_qemu.clear();
        if self.state != CoreState::HeldInReset {
            self.state = CoreState::LockedUp;
        }
        self.prepare_qemu()
    }

    fn prepare_qemu(&mut self) -> Result<()> {
        self.flash
            .restore(&mut self.qemu.bus)
            .and_then(|()| self.qemu.gdb.set_register(Gdb::PC, LOCKUP_ADDRESS))
            .map_err(|source| Error::QemuFailed {
                log: self.qemu_log.clone(),
                source,
            })
    }

    pub fn state(&self) -> CoreState {
        self.state
    }

    pub fn back_up_flash(&mut self) -> io::Result<()> {
        self.flash.save(&mut self.qemu.bus)
    }

    pub fn collect_output(&mut self) {
        let mut output = Vec::new();
        read_available(&self.qemu.uart_output, &mut output);
        if !output.is_empty() {
            self.console.push(ConsoleEvent::Output(output));
        }
    }

    /// Catches up with a core that has stopped by itself.
    pub fn poll(&mut self) -> io::Result<()> {
        match self.qemu.gdb.poll_stop()? {
            Some(stop) => self.carry_on_after(stop),
            None => Ok(()),
        }
    }

    /// Waits a moment for the core to stop. A debugger that polls flat out would starve QEMU.
    pub fn pause_while_running(&self) {
        if self.state == CoreState::Running {
            let mut set = WaitSet::default();
            set.readable(&self.qemu.gdb);
            set.until(Instant::now() + Duration::from_millis(2));
            let _ = set.wait();
        }
    }

    pub fn halt(&mut self) -> io::Result<()> {
        if self.state == CoreState::Running {
            let stop = self.qemu.gdb.interrupt()?;
            self.enter_halt(match stop {
                Stop::Breakpoint => HaltReason::Breakpoint,
                Stop::Other => HaltReason::Request,
            });
            if self.qemu.monitor.take_reset_request()? {
                self.reset_machine()?;
            }
        } else if self.state == CoreState::LockedUp {
            self.enter_halt(HaltReason::Request);
        }
        Ok(())
    }

    pub fn resume(&mut self) -> io::Result<()> {
        let Some(pc) = self.next_instruction()? else {
            return Ok(());
        };
        if self.debug.enabled && RAM.contains(&pc) {
            self.ram_routine_calls += 1;
        } else {
            // Firmware may lock up, and the flash would go down with QEMU.
            self.back_up_flash()?;
        }
        self.run()
    }

    pub fn step(&mut self) -> io::Result<()> {
        const WFI: [u8; 2] = 0xBF30_u16.to_le_bytes();
        let Some(pc) = self.next_instruction()? else {
            return Ok(());
        };
        // QEMU does not finish a step while the core sleeps.
        if self.qemu.bus.read(pc..pc + 2)? == WFI {
            self.qemu.gdb.set_register(Gdb::PC, pc + 2)?;
        } else if !self.qemu.gdb.is_asleep()? {
            self.sync_breakpoints()?;
            self.qemu.gdb.step()?;
            if self.qemu.monitor.take_reset_request()? {
                self.reset_machine()?;
            }
        }
        self.enter_halt(HaltReason::Request);
        Ok(())
    }

    /// Makes changed breakpoints count for a core that is already running.
    pub fn apply_breakpoints(&mut self) -> io::Result<()> {
        if self.state == CoreState::Running && self.wanted_breakpoints() != self.breakpoints_in_qemu
        {
            let stop = self.qemu.gdb.interrupt()?;
            self.carry_on_after(stop)?;
        }
        Ok(())
    }

    pub fn reset(&mut self) -> io::Result<()> {
        if self.state == CoreState::HeldInReset {
            return Ok(());
        }
        self.hold_in_reset()?;
        self.boot(self.debug.enabled && self.debug.catch_reset)
    }

    pub fn set_reset_pin(&mut self, asserted: bool) -> io::Result<()> {
        match (asserted, self.state == CoreState::HeldInReset) {
            (true, false) => self.hold_in_reset(),
            // probe-rs arms the catch under reset, and enables debugging only afterwards.
            (false, true) => self.boot(self.debug.catch_reset),
            _ => Ok(()),
        }
    }

    /// Loses RAM and the debug state, and boots.
    pub fn power_cycle(&mut self) -> io::Result<()> {
        self.debug = DebugState::default();
        self.hold_in_reset()?;
        self.qemu.bus.write(RAM.start, &vec![0; RAM.len()])?;
        self.boot(false)
    }

    fn carry_on_after(&mut self, stop: Stop) -> io::Result<()> {
        if self.qemu.monitor.take_reset_request()? {
            self.reset_machine()?;
            self.boot(self.debug.enabled && self.debug.catch_reset)
        } else if stop == Stop::Breakpoint {
            self.enter_halt(HaltReason::Breakpoint);
            Ok(())
        } else {
            self.run()
        }
    }

    fn hold_in_reset(&mut self) -> io::Result<()> {
        if self.state == CoreState::Running {
            self.qemu.gdb.interrupt()?;
            self.qemu.monitor.take_reset_request()?;
        }
        self.reset_machine()?;
        self.state = CoreState::HeldInReset;
        Ok(())
    }

    fn reset_machine(&mut self) -> io::Result<()> {
        self.qemu.monitor.reset()?;
        self.collect_output();
        self.console.push(ConsoleEvent::Reset);
        self.debug.reset_seen = true;
        self.debug.breakpoints.forget_instructions();
        Ok(())
    }

    fn boot(&mut self, caught: bool) -> io::Result<()> {
        if caught {
            self.enter_halt(HaltReason::VectorCatch);
        } else if self.debug.halt_requested {
            self.enter_halt(HaltReason::Request);
        } else {
            self.resume()?;
        }
        Ok(())
    }

    /// The PC, unless the core locks up or halts there without executing anything.
    fn next_instruction(&mut self) -> io::Result<Option<u32>> {
        let pc = self.qemu.gdb.register(Gdb::PC)?;
        if !is_memory(pc) {
            self.state = CoreState::LockedUp;
        } else if self.wanted_breakpoints().contains(&pc) {
            self.enter_halt(HaltReason::Breakpoint);
        } else {
            return Ok(Some(pc));
        }
        Ok(None)
    }

    fn run(&mut self) -> io::Result<()> {
        self.sync_breakpoints()?;
        self.state = CoreState::Running;
        self.qemu.gdb.resume()
    }

    fn enter_halt(&mut self, reason: HaltReason) {
        self.state = CoreState::Halted;
        self.debug.halt_reasons |= reason as u32;
    }

    fn wanted_breakpoints(&self) -> BTreeSet<u32> {
        if self.debug.enabled {
            self.debug.breakpoints.addresses()
        } else {
            BTreeSet::new()
        }
    }

    fn sync_breakpoints(&mut self) -> io::Result<()> {
        let wanted = self.wanted_breakpoints();
        for &address in self.breakpoints_in_qemu.difference(&wanted) {
            self.qemu.gdb.remove_breakpoint(address)?;
        }
        for &address in wanted.difference(&self.breakpoints_in_qemu) {
            self.qemu.gdb.insert_breakpoint(address)?;
        }
        self.breakpoints_in_qemu = wanted;
        Ok(())
    }
}
