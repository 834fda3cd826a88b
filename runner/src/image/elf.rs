//! What an ELF file says about the tests in it.

use std::collections::HashMap;
use std::ffi::CStr;
use std::path::PathBuf;

use memchr::memmem;
use object::{Architecture, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};

use super::config::Config;
use crate::catalog::Catalog;

const CASE_RECORD: &str = "z_ztest_unit_test__";
const SUITE_RECORD: &str = "z_ztest_test_node_";

/// Strings that a native program holds exactly when it has the option that they belong to.
const OPTION_TEXTS: [&str; 5] = [
    "suite::test",
    "attach_uart_cmd",
    "uart_stdinout",
    "flash.bin",
    "eeprom.bin",
];

#[derive(Debug)]
pub struct Elf {
    pub architecture: Architecture,
    pub is_executable: bool,
    pub loader: Option<PathBuf>,
    pub entry: u64,
    pub rtt_block: Option<u64>,
    /// None for a stripped file, the old API, and an image with no case.
    pub cases: Option<Catalog>,
    option_texts: Vec<&'static str>,
}

impl Elf {
    /// Adds to `config` the options that Zephyr leaves as absolute symbols.
    pub fn parse(bytes: &[u8], config: &mut Config) -> object::Result<Self> {
        let file = object::File::parse(bytes)?;
        let memory = Memory::of(&file);
        let mut cases = Some(Catalog::default());
        let mut rtt_block = None;
        for symbol in file.symbols() {
            let Ok(name) = symbol.name() else { continue };
            if let Some(option) = name.strip_prefix("CONFIG_") {
                config.set(option, "");
            } else if name == "_SEGGER_RTT" {
                rtt_block = Some(symbol.address());
            } else if symbol.kind() == SymbolKind::Data
                && let Some(found) = &mut cases
                && memory.add_record(name, symbol.address(), found).is_none()
            {
                // Part of a list would be worse than none.
                cases = None;
            }
        }

        let constants: Vec<_> = file
            .sections()
            .filter(|section| section.name().is_ok_and(|name| name.contains("rodata")))
            .filter_map(|section| section.data().ok())
            .collect();
        let holds = |text: &&str| {
            constants
                .iter()
                .any(|data| memmem::find(data, text.as_bytes()).is_some())
        };
        let loader = file
            .section_by_name(".interp")
            .and_then(|section| c_string(section.data().ok()?));
        Ok(Self {
            architecture: file.architecture(),
            is_executable: matches!(file.kind(), ObjectKind::Executable | ObjectKind::Dynamic),
            loader: loader.map(PathBuf::from),
            entry: file.entry(),
            rtt_block,
            cases: cases.filter(|cases| !cases.is_empty()),
            option_texts: OPTION_TEXTS.into_iter().filter(holds).collect(),
        })
    }

    pub fn holds_text(&self, text: &str) -> bool {
        debug_assert!(OPTION_TEXTS.contains(&text), "`{text}` is not sought");
        self.option_texts.contains(&text)
    }
}

fn c_string(bytes: &[u8]) -> Option<&str> {
    CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok()
}

/// The image as it is once loaded.
struct Memory<'a> {
    sections: Vec<(u64, &'a [u8])>,
    /// In a position-independent program, pointers may be found only in relocations.
    relocated: HashMap<u64, u64>,
    pointer_size: usize,
    little_endian: bool,
}

impl<'a> Memory<'a> {
    fn of(file: &object::File<'a>) -> Self {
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

    /// Follows the pointer that is field number `field` of the record at `address`.
    fn string_field(&self, address: u64, field: usize) -> Option<&'a str> {
        let address = address.checked_add((field * self.pointer_size) as u64)?;
        let bytes = self.bytes_at(address)?.get(..self.pointer_size)?.iter();
        let shift_in = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        let stored = if self.little_endian {
            bytes.rfold(0, shift_in)
        } else {
            bytes.fold(0, shift_in)
        };
        c_string(self.bytes_at(*self.relocated.get(&address).unwrap_or(&stored))?)
    }

    /// Names come from the record and not its symbol, which C++ mangles and `__` makes ambiguous.
    fn add_record(&self, symbol: &str, address: u64, cases: &mut Catalog) -> Option<()> {
        let is = |record: &str| {
            symbol.starts_with(record) || symbol.starts_with("_Z") && symbol.contains(record)
        };
        if is(CASE_RECORD) {
            cases
                .add_suite(self.string_field(address, 0)?)
                .insert(self.string_field(address, 1)?.to_owned());
        } else if is(SUITE_RECORD) {
            cases.add_suite(self.string_field(address, 0)?);
        }
        Some(())
    }
}
