//! Walks a halted thread's stack by the call-frame information of its ELF files.

use std::collections::HashMap;
use std::rc::Rc;

use addr2line::gimli::{
    BaseAddresses, CfaRule, CieOrFde, DebugFrame, EhFrame, EndianSlice, LittleEndian, RegisterRule,
    UnwindContext, UnwindSection,
};
use object::{Object, ObjectSection};

use super::{Abi, Debugger};

pub const MAX_FRAMES: usize = 64;

/// Code addresses, the innermost first. None stands for an address outside the image.
pub type Stack = Vec<Option<u64>>;

/// Register values, by their DWARF numbers.
pub type Registers = HashMap<u16, u64>;

/// The ELF file that holds some code, and the code's address in that file.
pub struct Code {
    pub elf: Rc<Vec<u8>>,
    pub address: u64,
    pub is_image: bool,
}

/// Walks the stack of a board or an emulator, where all code is in the image.
pub fn stack_of(core: &mut impl Debugger, abi: Abi, elf: Vec<u8>) -> Stack {
    let registers = (0..=abi.pc)
        .filter_map(|number| Some((number, core.register(number).ok()?)))
        .collect();
    let elf = Rc::new(elf);
    walk(
        abi,
        registers,
        |address| core.read_word(address, abi.word).ok(),
        |address| {
            Some(Code {
                elf: elf.clone(),
                address,
                is_image: true,
            })
        },
    )
}

pub fn walk(
    abi: Abi,
    mut registers: Registers,
    mut read_word: impl FnMut(u64) -> Option<u64>,
    mut locate: impl FnMut(u64) -> Option<Code>,
) -> Stack {
    let mut stack = Stack::new();
    while let Some(pc) = registers
        .get(&abi.pc)
        .map(|pc| abi.code_address(*pc))
        // A thread's first function returns to address 0.
        .filter(|pc| stack.is_empty() || *pc != 0 && stack.len() < MAX_FRAMES)
    {
        // Subtract 1, since a return address may belong to the next line or the next function.
        let code = locate(pc.wrapping_sub(u64::from(!stack.is_empty())));
        stack.push(
            code.as_ref()
                .filter(|code| code.is_image)
                .map(|code| code.address),
        );
        let caller =
            match code.and_then(|code| caller_by_cfi(abi, &code, &registers, &mut read_word)) {
                None if stack.len() == 1 => caller_of_leaf(abi, &registers, &mut read_word),
                caller => caller,
            };
        match caller {
            Some(caller) if caller != registers => registers = caller,
            _ => break,
        }
    }
    stack
}

/// Finds the caller without call-frame information. This is correct after a call through a bad
/// pointer, and in assembly that does not use the stack.
fn caller_of_leaf(
    abi: Abi,
    registers: &Registers,
    read_word: &mut impl FnMut(u64) -> Option<u64>,
) -> Option<Registers> {
    let (mut caller, sp) = (registers.clone(), *registers.get(&abi.sp)?);
    match abi.link {
        Some(link) => caller.insert(abi.pc, *registers.get(&link)?),
        None => {
            caller.insert(abi.sp, sp.wrapping_add(abi.word as u64));
            caller.insert(abi.pc, read_word(sp)?)
        }
    };
    Some(caller)
}

fn caller_by_cfi(
    abi: Abi,
    code: &Code,
    registers: &Registers,
    read_word: &mut impl FnMut(u64) -> Option<u64>,
) -> Option<Registers> {
    let file = object::File::parse(code.elf.as_slice()).ok()?;
    let mut step = Step {
        abi,
        address: code.address,
        registers,
        read_word,
    };
    let from_debug_frame = file.section_by_name(".debug_frame").and_then(|section| {
        let data = section.uncompressed_data().ok()?;
        let mut table = DebugFrame::new(&data, LittleEndian);
        table.set_address_size(abi.word as u8);
        step.by(&table, &BaseAddresses::default())
    });
    from_debug_frame.or_else(|| {
        let section = file.section_by_name(".eh_frame")?;
        let mut table = EhFrame::new(section.data().ok()?, LittleEndian);
        table.set_address_size(abi.word as u8);
        step.by(
            &table,
            &BaseAddresses::default().set_eh_frame(section.address()),
        )
    })
}

struct Step<'a, F> {
    abi: Abi,
    address: u64,
    registers: &'a Registers,
    read_word: F,
}

impl<F: FnMut(u64) -> Option<u64>> Step<'_, F> {
    fn by<'data, S: UnwindSection<EndianSlice<'data, LittleEndian>>>(
        &mut self,
        table: &S,
        bases: &BaseAddresses,
    ) -> Option<Registers> {
        let mut entries = table.entries(bases);
        let function =
            std::iter::from_fn(|| entries.next().ok()?).find_map(|entry| match entry {
                // Skip discarded functions.
                // The linker puts them at address 0, where a Cortex-M has real code.
                CieOrFde::Fde(entry) => entry.parse(S::cie_from_offset).ok().filter(|function| {
                    function.initial_address() != 0 && function.contains(self.address)
                }),
                CieOrFde::Cie(_) => None,
            })?;
        let mut context = UnwindContext::new();
        let row = function
            .unwind_info_for_address(table, bases, &mut context, self.address)
            .ok()?;
        let CfaRule::RegisterAndOffset { register, offset } = row.cfa() else {
            return None;
        };
        let frame = self
            .registers
            .get(&register.0)?
            .wrapping_add_signed(*offset);

        let mut caller = self.registers.clone();
        for (register, rule) in row.registers() {
            let value = match rule {
                RegisterRule::SameValue => continue,
                RegisterRule::Offset(offset) => {
                    (self.read_word)(frame.wrapping_add_signed(*offset))
                }
                RegisterRule::Register(other) => self.registers.get(&other.0).copied(),
                _ => None,
            };
            match value {
                Some(value) => caller.insert(register.0, value),
                None => caller.remove(&register.0),
            };
        }
        caller.insert(self.abi.sp, frame);
        caller.insert(
            self.abi.pc,
            *caller.get(&function.cie().return_address_register().0)?,
        );
        Some(caller)
    }
}
