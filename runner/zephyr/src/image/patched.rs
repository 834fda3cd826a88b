//! Detects a hex or bin file that differs from its ELF file. A build step may have written a
//! checksum or a key into it.

use ihex::Record;
use object::read::elf::{ElfFile, FileHeader, ProgramHeader, SectionHeader};
use object::{Endianness, FileKind, elf};

use super::Format;

/// What `objcopy` puts between sections.
const GAP_FILL: [u8; 2] = [0xff, 0];

/// Bytes, and the address to which they are flashed.
type Chunk<Bytes> = (u64, Bytes);

/// True also if either file cannot be understood.
pub fn is_patched(format: Format, flashed: &[u8], elf: &[u8]) -> bool {
    let linked = match FileKind::parse(elf) {
        Ok(FileKind::Elf32) => sections::<elf::FileHeader32<_>>(elf),
        _ => sections::<elf::FileHeader64<_>>(elf),
    };
    let is_copy = |linked: Vec<Chunk<&[u8]>>| match format {
        Format::Hex => Some(holds_only(&hex_chunks(flashed)?, &linked)),
        _ => {
            let start = linked.iter().map(|(address, _)| *address).min()?;
            Some(holds_only(&[(start, flashed.to_vec())], &linked))
        }
    };
    linked.and_then(is_copy) != Some(true)
}

/// The sections that are flashed, at their load addresses.
fn sections<Header: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Option<Vec<Chunk<&[u8]>>> {
    let file = ElfFile::<Header>::parse(bytes).ok()?;
    let endian = file.endian();
    let chunk = |section: &Header::SectionHeader| {
        let (offset, size) = section.file_range(endian)?;
        let is_flashed = size > 0 && section.sh_flags(endian).contains(elf::SHF_ALLOC);
        let address = file.elf_program_headers().iter().find_map(|segment| {
            let (start, length) = segment.file_range(endian);
            let within = offset
                .checked_sub(start)
                .filter(|within| *within < length)?;
            let base: u64 = segment.p_paddr(endian).into();
            base.checked_add(within)
                .filter(|_| segment.p_type(endian) == elf::PT_LOAD)
        });
        address
            .filter(|_| is_flashed)
            .zip(section.data(endian, bytes).ok())
    };
    Some(file.elf_section_table().iter().filter_map(chunk).collect())
}

fn hex_chunks(file: &[u8]) -> Option<Vec<Chunk<Vec<u8>>>> {
    let (mut base, mut chunks) = (0, Vec::new());
    for record in ihex::Reader::new(str::from_utf8(file).ok()?) {
        match record.ok()? {
            Record::Data { offset, value } => chunks.push((base + u64::from(offset), value)),
            Record::ExtendedLinearAddress(upper) => base = u64::from(upper) << 16,
            Record::ExtendedSegmentAddress(segment) => base = u64::from(segment) << 4,
            _ => {}
        }
    }
    Some(chunks)
}

/// Whether `flashed` holds all of `linked`, and nothing else but gap fill.
fn holds_only(flashed: &[Chunk<Vec<u8>>], linked: &[Chunk<&[u8]>]) -> bool {
    let linked_byte = |address: u64| {
        linked.iter().find_map(|(start, bytes)| {
            bytes.get(usize::try_from(address.checked_sub(*start)?).ok()?)
        })
    };
    let mut found = 0;
    for (start, bytes) in flashed {
        for (at, byte) in bytes.iter().enumerate() {
            match linked_byte(start.wrapping_add(at as u64)) {
                Some(expected) if expected == byte => found += 1,
                None if GAP_FILL.contains(byte) => {}
                _ => return false,
            }
        }
    }
    found == linked.iter().map(|(_, bytes)| bytes.len()).sum::<usize>()
}
