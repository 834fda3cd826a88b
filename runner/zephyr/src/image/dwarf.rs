//! An ELF file's debug information, without the functions that the linker discarded.
//!
//! GNU ld leaves their entries at address 0, where they would hide real code on
//! most Cortex-M chips.

use std::borrow::Cow;
use std::ops::Range;

use addr2line::Context;
use addr2line::gimli::{
    self, Dwarf, DwarfSections, EndianSlice, LittleEndian, Relocate, RelocateReader, SectionId,
};
use object::{Object, ObjectSection};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
pub type DebugInfo<'a> = Context<RelocateReader<Bytes<'a>, Discarded<'a>>>;

/// Replaces address 0 with the address that DWARF uses to mark discarded code.
#[derive(Clone, Debug)]
pub struct Discarded<'a> {
    section: SectionId,
    /// The byte ranges of each compilation unit's own entry. There, 0 is a valid base address.
    unit_entries: &'a [Range<usize>],
}

impl Relocate for Discarded<'_> {
    fn relocate_address(&self, offset: usize, address: u64) -> gimli::Result<u64> {
        let is_gone = address == 0
            && match self.section {
                SectionId::DebugInfo => !self.unit_entries.iter().any(|at| at.contains(&offset)),
                SectionId::DebugLine | SectionId::DebugRngLists | SectionId::DebugAddr => true,
                _ => false,
            };
        Ok(if is_gone { u64::MAX } else { address })
    }

    fn relocate_offset(&self, _: usize, value: usize) -> gimli::Result<usize> {
        Ok(value)
    }
}

fn unit_entries(dwarf: &Dwarf<Bytes>) -> gimli::Result<Vec<Range<usize>>> {
    let (mut units, mut entries, mut start) = (dwarf.units(), Vec::new(), 0);
    while let Some(unit) = units.next()? {
        let abbreviations = dwarf.abbreviations(&unit)?;
        let mut raw = unit.entries_raw(&abbreviations, None)?;
        if let Some(abbreviation) = raw.read_abbreviation()? {
            raw.skip_attributes(abbreviation.attributes())?;
        }
        entries.push(start..start + raw.next_offset().0);
        start += unit.length_including_self();
    }
    Ok(entries)
}

pub fn with_debug_info<T>(file: &object::File, read: impl FnOnce(DebugInfo) -> T) -> Option<T> {
    let sections = DwarfSections::load(|id| match file.section_by_name(id.name()) {
        Some(section) => section.uncompressed_data().map(|data| (id, data)),
        None => Ok((id, Cow::default())),
    })
    .ok()?;
    let plain = sections.borrow(|(_, data)| Bytes::new(data, LittleEndian));
    let unit_entries = &unit_entries(&plain).ok()?;
    let dwarf = sections.borrow(|&(section, ref data)| {
        let discarded = Discarded {
            section,
            unit_entries,
        };
        RelocateReader::new(Bytes::new(data, LittleEndian), discarded)
    });
    Some(read(Context::from_dwarf(dwarf).ok()?))
}
