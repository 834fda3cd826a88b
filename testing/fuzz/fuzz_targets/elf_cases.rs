//! The cases that are listed and those that a debugger can choose are the same.
#![no_main]

use ztest_core::catalog::Catalog;
use ztest_zephyr::image::Config;
use ztest_zephyr::image::elf::Elf;
use ztest_zephyr::image::memory::Records;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let elf = Elf::parse(bytes, &mut Config::default());
    let listed = elf.ok().and_then(|elf| elf.cases);
    if let Some((listed, records)) = listed.zip(Records::parse(bytes)) {
        let names = records.case_names.keys();
        let choosable: Catalog = names.map(|(suite, case)| (&**suite, &**case)).collect();
        assert!(listed.iter().eq(choosable.iter()));
    }
});
