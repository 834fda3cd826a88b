//! The stacks of a program on this machine, through ptrace. Only a run that has already failed is traced.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use object::{Object, ObjectSegment};

use super::unwind::{Code, Registers, walk};
use super::{Abi, Stack};
use crate::os::trace::{self, Thread};

pub fn stacks_of_threads(pid: u32, image: &Path) -> Vec<Stack> {
    let mut modules = Modules::default();
    trace::visit_threads(pid, |thread| stack(thread, image, &mut modules))
}

/// Runs `command` again, to see where it gets `signal`.
pub fn stack_at_signal(command: Command, signal: i32, limit: Duration) -> Option<Stack> {
    let image = PathBuf::from(command.get_program());
    trace::visit_at_signal(command, signal, limit, |thread| {
        stack(thread, &image, &mut Modules::default())
    })
}

/// The contents of each mapped file, by its name in /proc.
type Modules = HashMap<String, Rc<Vec<u8>>>;

fn stack(thread: &Thread, image: &Path, modules: &mut Modules) -> Option<Stack> {
    const X86_64: Abi = Abi {
        word: 8,
        pc: 16,
        sp: 7,
        link: None,
        first_argument: 5,
        has_thumb: false,
    };
    let abi = if thread.is_32_bit {
        Abi::of(object::Architecture::I386)?
    } else {
        X86_64
    };
    let registers: Registers = (0..).zip(thread.registers.iter().copied()).collect();
    let memory = File::open(format!("/proc/{}/mem", thread.id)).ok()?;
    let maps = fs::read_to_string(format!("/proc/{}/maps", thread.id)).ok()?;
    let image = image.canonicalize().ok()?;

    let read_word = |address| {
        let mut bytes = [0; 8];
        memory
            .read_exact_at(&mut bytes[..abi.word], address)
            .ok()
            .map(|()| u64::from_le_bytes(bytes))
    };
    let locate = |address| {
        let (range, offset, name) = maps
            .lines()
            .filter_map(mapping)
            .find(|(range, ..)| range.contains(&address))?;
        let read = || match name {
            // A 32-bit program makes its system calls from the vDSO, which has no file.
            "[vdso]" => {
                let mut bytes = vec![0; (range.end - range.start) as usize];
                memory
                    .read_exact_at(&mut bytes, range.start)
                    .ok()
                    .map(|()| bytes)
            }
            _ => fs::read(Some(name).filter(|name| Path::new(name).is_file())?).ok(),
        };
        let elf = modules
            .entry(name.to_owned())
            .or_insert_with(|| Rc::new(read().unwrap_or_default()))
            .clone();
        let in_file = address - range.start + offset;
        let address = object::File::parse(elf.as_slice())
            .ok()?
            .segments()
            .find_map(|segment| {
                let (start, size) = segment.file_range();
                (start..start + size)
                    .contains(&in_file)
                    .then(|| segment.address() + in_file - start)
            })?;
        Some(Code {
            elf,
            address,
            is_image: image == *name,
        })
    };
    Some(walk(abi, registers, read_word, locate))
}

/// Parses a line such as `08048000-08049000 r-xp 00001000 fe:00 1234    /path`, if it maps code.
fn mapping(line: &str) -> Option<(std::ops::Range<u64>, u64, &str)> {
    let hex = |text| u64::from_str_radix(text, 16).ok();
    let [range, permissions, offset, _, _, name] = line.splitn(6, ' ').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let (start, end) = range
        .split_once('-')
        .filter(|_| permissions.contains('x'))?;
    Some((hex(start)?..hex(end)?, hex(offset)?, name.trim_start()))
}
