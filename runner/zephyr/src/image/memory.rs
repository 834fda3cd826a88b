//! An ELF image as it is once loaded, and ztest's records in it.

use std::collections::HashMap;
use std::ffi::CStr;

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

pub enum Record {
    Suite,
    Case,
}

impl Record {
    /// Tells the kind of record only. Names are read from the record, since C++ mangling and `__`
    /// make the symbol ambiguous.
    pub fn of(symbol: &object::Symbol) -> Option<Self> {
        let name = symbol
            .name()
            .ok()
            .filter(|_| symbol.kind() == SymbolKind::Data)?;
        let is = |prefix: &str| {
            name.starts_with(prefix) || name.starts_with("_Z") && name.contains(prefix)
        };
        is("z_ztest_unit_test__")
            .then_some(Self::Case)
            .or(is("z_ztest_test_node_").then_some(Self::Suite))
    }
}

/// Where the records and their names lie, for a debugger.
#[derive(Default)]
pub struct Records {
    pub suites: HashMap<String, SuiteRecord>,
    /// The address of each case's name, by suite and name.
    pub case_names: HashMap<(String, String), u64>,
}

pub struct SuiteRecord {
    pub address: u64,
    pub name_pointer: u64,
    pub predicate: u64,
    pub stats: u64,
}

impl Records {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let file = object::File::parse(bytes).ok()?;
        let (memory, mut records) = (Memory::of(&file), Self::default());
        for (record, address) in file
            .symbols()
            .filter_map(|symbol| Some((Record::of(&symbol)?, symbol.address())))
        {
            let (suite, field) = (memory.string_field(address, 0)?.to_owned(), |index| {
                memory.field(address, index)
            });
            match record {
                // Fields 1 to 4 are setup, before, after and teardown.
                Record::Suite => drop(records.suites.insert(
                    suite,
                    SuiteRecord {
                        address,
                        name_pointer: field(0)?,
                        predicate: field(5)?,
                        stats: field(6)?,
                    },
                )),
                Record::Case => drop(records.case_names.insert(
                    (suite, memory.string_field(address, 1)?.to_owned()),
                    field(1)?,
                )),
            }
        }
        Some(records)
    }
}

pub fn c_string(bytes: &[u8]) -> Option<&str> {
    CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok()
}

pub struct Memory<'a> {
    sections: Vec<(u64, &'a [u8])>,
    /// In a position-independent program, pointers may be found only in relocations.
    relocated: HashMap<u64, u64>,
    pointer_size: usize,
    little_endian: bool,
}

impl<'a> Memory<'a> {
    pub fn of(file: &object::File<'a>) -> Self {
        // Debug sections all claim address 0, where a Cortex-M also has its flash.
        let is_loaded = |section: &object::Section| {
            use object::SectionKind::{Data, ReadOnlyData, ReadOnlyString, Text};
            matches!(section.kind(), Text | Data | ReadOnlyData | ReadOnlyString)
        };
        let sections = file
            .sections()
            .filter(is_loaded)
            .filter_map(|section| Some((section.address(), section.data().ok()?)));
        let relocations = file.dynamic_relocations().into_iter().flatten();
        Self {
            sections: sections.collect(),
            relocated: relocations
                .filter(|(_, relocation)| !relocation.has_implicit_addend())
                .map(|(address, relocation)| (address, relocation.addend() as u64))
                .collect(),
            pointer_size: if file.is_64() { 8 } else { 4 },
            little_endian: file.is_little_endian(),
        }
    }

    fn bytes_at(&self, address: u64) -> Option<&'a [u8]> {
        self.sections.iter().find_map(|(start, data)| {
            data.get(usize::try_from(address.checked_sub(*start)?).ok()?..)
                .filter(|rest| !rest.is_empty())
        })
    }

    /// The pointer that is field number `index` of the record at `address`.
    fn field(&self, address: u64, index: usize) -> Option<u64> {
        let address = address.checked_add((index * self.pointer_size) as u64)?;
        let bytes = self.bytes_at(address)?.get(..self.pointer_size)?.iter();
        let shift_in = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        let stored = if self.little_endian {
            bytes.rfold(0, shift_in)
        } else {
            bytes.fold(0, shift_in)
        };
        Some(*self.relocated.get(&address).unwrap_or(&stored))
    }

    pub fn string_field(&self, address: u64, index: usize) -> Option<&'a str> {
        c_string(self.bytes_at(self.field(address, index)?)?)
    }
}
