//! Carries the flash contents from one QEMU process to the next.

use std::io;

use super::memory_map::FLASH;
use crate::qemu::{Qtest, Snapshot};

const NVMC_CONFIG: u32 = 0x4001_E504;
const NVMC_ERASEALL: u32 = 0x4001_E50C;
const READ_ONLY: u32 = 0;
const WRITE_ENABLED: u32 = 1;
const ERASE_ENABLED: u32 = 2;

#[derive(Default)]
pub struct FlashBackup(Option<Snapshot>);

impl FlashBackup {
    pub fn save(&mut self, bus: &mut Qtest) -> io::Result<()> {
        self.0 = Some(bus.save(FLASH)?);
        Ok(())
    }

    /// Leaves the flash erased if nothing was saved; QEMU's starts out as zeros.
    pub fn restore(&self, bus: &mut Qtest) -> io::Result<()> {
        bus.write_word(NVMC_CONFIG, ERASE_ENABLED)?;
        bus.write_word(NVMC_ERASEALL, 1)?;
        if let Some(contents) = &self.0 {
            bus.write_word(NVMC_CONFIG, WRITE_ENABLED)?;
            bus.restore(contents)?;
        }
        bus.write_word(NVMC_CONFIG, READ_ONLY)
    }
}
