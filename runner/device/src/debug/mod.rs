//! What a debugger can do for a test: choose its cases, and say where it crashed or hangs.

pub mod explain;
pub mod gdb;
pub mod native;
mod selector;
mod symbols;
mod unwind;

use std::io;

use object::Architecture;
use serde::{Deserialize, Serialize};

pub use self::selector::Selector;
pub use self::unwind::{Stack, stack_of};

/// A halted core. Registers use gdb's numbers. Those below the program counter's match DWARF's.
pub trait Debugger {
    fn register(&mut self, number: u16) -> io::Result<u64>;
    fn set_register(&mut self, number: u16, value: u64) -> io::Result<()>;
    fn read(&mut self, address: u64, bytes: &mut [u8]) -> io::Result<()>;
    fn write(&mut self, address: u64, bytes: &[u8]) -> io::Result<()>;

    fn read_word(&mut self, address: u64, size: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes[..size])?;
        Ok(u64::from_le_bytes(bytes))
    }
}

/// The calling convention of a little-endian processor.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Abi {
    pub word: usize,
    pub pc: u16,
    sp: u16,
    /// None where the return address and the arguments are on the stack.
    link: Option<u16>,
    /// The register of the first argument and of the result.
    /// The second argument is in the next one.
    first_argument: u16,
    /// Bit 0 of a code address marks Thumb code.
    has_thumb: bool,
}

impl Abi {
    pub fn of(architecture: Architecture) -> Option<Self> {
        let (word, pc, sp, link, first_argument) = match architecture {
            Architecture::Arm => (4, 15, 13, Some(14), 0),
            Architecture::Aarch64 => (8, 32, 31, Some(30), 0),
            Architecture::Riscv32 => (4, 32, 2, Some(1), 10),
            Architecture::Riscv64 => (8, 32, 2, Some(1), 10),
            Architecture::I386 => (4, 8, 4, None, 0),
            _ => return None,
        };
        Some(Self {
            word,
            pc,
            sp,
            link,
            first_argument,
            has_thumb: architecture == Architecture::Arm,
        })
    }

    fn code_address(self, pointer: u64) -> u64 {
        pointer & !u64::from(self.has_thumb)
    }
}
