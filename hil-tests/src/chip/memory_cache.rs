//! Turns a batch of word accesses to flash and RAM into a few exchanges with QEMU.

use std::io;

use super::cpu::Cpu;

const PAGE_SIZE: u32 = 1024;

#[derive(Default)]
pub enum MemoryCache {
    #[default]
    Empty,
    ReadAhead {
        page: u32,
        data: Vec<u8>,
    },
    Unwritten {
        start: u32,
        data: Vec<u8>,
    },
}

impl MemoryCache {
    pub fn read_word(&mut self, cpu: &mut Cpu, address: u32) -> io::Result<u32> {
        let wanted = address & !(PAGE_SIZE - 1);
        let word_in =
            |data: &[u8]| u32::from_le_bytes(data.as_chunks().0[(address - wanted) as usize / 4]);
        if let Self::ReadAhead { page, data } = self
            && *page == wanted
        {
            return Ok(word_in(data));
        }
        self.flush(cpu)?;
        let data = cpu.qemu.bus.read(wanted..wanted + PAGE_SIZE)?;
        let word = word_in(&data);
        *self = Self::ReadAhead { page: wanted, data };
        Ok(word)
    }

    pub fn write_ram(&mut self, cpu: &mut Cpu, address: u32, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Unwritten { start, data } if *start + data.len() as u32 == address => {
                data.extend_from_slice(bytes);
            }
            _ => {
                self.flush(cpu)?;
                *self = Self::Unwritten {
                    start: address,
                    data: bytes.to_vec(),
                };
            }
        }
        Ok(())
    }

    pub fn flush(&mut self, cpu: &mut Cpu) -> io::Result<()> {
        if let Self::Unwritten { start, data } = std::mem::take(self) {
            cpu.debug.breakpoints.note_ram_write(start, &data);
            cpu.qemu.bus.write(start, &data)?;
        }
        Ok(())
    }
}
