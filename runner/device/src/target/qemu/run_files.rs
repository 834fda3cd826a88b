//! The files that Zephyr makes for QEMU only in its `run` target, so that a build lacks them.
//!
//! They are made anew for each start. Those in the build directory may be from an earlier build.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use object::elf::{self, FileHeader32, Ident, PT_LOAD, ProgramHeader32};
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{LittleEndian, Object, ObjectSection, U16, U32, bytes_of};

const LOCORE: &str = "zephyr-qemu-locore.elf";
const MAIN: &str = "zephyr-qemu-main.elf";
const NVME_DISK: &str = "nvme_disk.img";
const NVME_DISK_BYTES: u64 = 1 << 20;

pub fn is_run_file(path: &Path) -> bool {
    [LOCORE, MAIN, NVME_DISK]
        .iter()
        .any(|name| path.ends_with(name))
}

/// The last part of `path` says which file to make from `image`.
pub fn make(path: &Path, image: &Path) -> io::Result<()> {
    if path.ends_with(NVME_DISK) {
        return File::create(path)?.set_len(NVME_DISK_BYTES);
    }
    let part = x86_64_part(&fs::read(image)?, path.ends_with(LOCORE))?;
    fs::write(path, part)
}

struct Segment<'a> {
    address: u32,
    memory_size: u32,
    data: &'a [u8],
}

/// QEMU boots only a 32-bit ELF file, and would fill the gap after `.locore`, where the BIOS is.
/// So `.locore` is booted alone, and the rest is loaded beside it.
fn x86_64_part(image: &[u8], wants_locore: bool) -> io::Result<Vec<u8>> {
    let narrow = |number: u64| u32::try_from(number).map_err(io::Error::other);
    let file = ElfFile64::<LittleEndian>::parse(image).map_err(io::Error::other)?;
    let locore = file
        .section_by_name(".locore")
        .ok_or(io::Error::other("the image has no .locore section"))?;
    let locore_end = locore.address().saturating_add(locore.size());
    let mut segments = Vec::new();
    for header in file.elf_program_headers() {
        let is_locore = header.p_vaddr(LittleEndian) < locore_end;
        if header.p_type(LittleEndian) == PT_LOAD && is_locore == wants_locore {
            segments.push(Segment {
                address: narrow(header.p_paddr(LittleEndian))?,
                memory_size: narrow(header.p_memsz(LittleEndian))?,
                data: (header.data(LittleEndian, image))
                    .map_err(|_| io::Error::other("a segment lies outside the image"))?,
            });
        }
    }
    Ok(i386_executable(narrow(file.entry())?, &segments))
}

fn i386_executable(entry: u32, segments: &[Segment]) -> Vec<u8> {
    let word = |value: u32| U32::new(LittleEndian, value);
    let half = |value: usize| U16::new(LittleEndian, value as u16);
    let header_size = size_of::<FileHeader32<LittleEndian>>();
    let entry_size = size_of::<ProgramHeader32<LittleEndian>>();
    let mut file = bytes_of(&FileHeader32 {
        e_ident: Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS32,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: U16::new(LittleEndian, elf::ET_EXEC),
        e_machine: U16::new(LittleEndian, elf::EM_386),
        e_version: word(1),
        e_entry: word(entry),
        e_phoff: word(header_size as u32),
        e_shoff: word(0),
        e_flags: U32::default(),
        e_ehsize: half(header_size),
        e_phentsize: half(entry_size),
        e_phnum: half(segments.len()),
        e_shentsize: half(0),
        e_shnum: half(0),
        e_shstrndx: U16::default(),
    })
    .to_vec();
    let mut offset = header_size + segments.len() * entry_size;
    for segment in segments {
        file.extend(bytes_of(&ProgramHeader32 {
            p_type: U32::new(LittleEndian, PT_LOAD),
            p_offset: word(offset as u32),
            p_vaddr: word(segment.address),
            p_paddr: word(segment.address),
            p_filesz: word(segment.data.len() as u32),
            p_memsz: word(segment.memory_size),
            p_flags: U32::new(LittleEndian, elf::PF_R | elf::PF_W | elf::PF_X),
            p_align: word(1),
        }));
        offset += segment.data.len();
    }
    for segment in segments {
        file.extend_from_slice(segment.data);
    }
    file
}
