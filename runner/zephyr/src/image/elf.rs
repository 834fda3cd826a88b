//! What an ELF file says about the tests in it.

use std::path::PathBuf;

use memchr::memmem;
use object::{Architecture, Object, ObjectKind, ObjectSection, ObjectSymbol};
use ztest_core::catalog::Catalog;

use super::config::Config;
use super::memory::{Memory, Record, c_string};

/// A native program contains each of these strings only if it has the matching option.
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
    /// The addresses of the functions by which ztest decides whether to run a suite, and a case.
    pub hooks: Option<(u64, u64)>,
    /// The address of a function in Zephyr. Its source path shows where the Zephyr tree was.
    pub zephyr_function: Option<u64>,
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
        let (mut rtt_block, mut suite_hook, mut case_hook, mut kernel_start) =
            (None, None, None, None);
        for symbol in file.symbols() {
            let address = Some(symbol.address());
            match symbol.name().unwrap_or("") {
                "_SEGGER_RTT" => rtt_block = address,
                "z_ztest_should_suite_run" => suite_hook = address,
                "z_ztest_should_test_run" => case_hook = address,
                "z_cstart" => kernel_start = address,
                name if name.starts_with("CONFIG_") => config.add_symbol(&name["CONFIG_".len()..]),
                // If one record is unreadable, drop the whole list.
                // A partial list would hide cases.
                name if name.contains("z_ztest_") => {
                    let record = Record::of(&symbol);
                    cases.take_if(|cases| {
                        record.is_some_and(|record| {
                            add_record(&record, symbol.address(), &memory, cases).is_none()
                        })
                    });
                }
                _ => {}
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
            hooks: suite_hook.zip(case_hook),
            zephyr_function: case_hook.or(kernel_start),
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

fn add_record(record: &Record, address: u64, memory: &Memory, cases: &mut Catalog) -> Option<()> {
    let suite = cases.add_suite(memory.string_field(address, 0)?);
    if let Record::Case = record {
        suite.insert(memory.string_field(address, 1)?.to_owned());
    }
    Some(())
}
