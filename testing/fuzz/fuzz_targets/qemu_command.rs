//! Any command that is read from a build is the same after a trip through a bundle.
#![no_main]

use std::path::Path;

use ztest_zephyr::qemu::Launch;

libfuzzer_sys::fuzz_target!(|rules: &[u8]| {
    let dir = Path::new("/new $dir,é");
    let found = [
        Launch::from_ninja(rules, dir),
        Launch::from_makefile(rules, dir),
    ];
    for launch in found.into_iter().flatten() {
        assert!(!launch.arguments_for_us().contains(&"-pidfile".to_owned()));
        let bundled = launch.as_ninja();
        let unpacked = Launch::from_ninja(bundled.as_bytes(), "/else,where".as_ref()).unwrap();
        assert!(unpacked.files_in_build().len() >= launch.files_in_build().len());
        assert_eq!(Launch::from_ninja(bundled.as_bytes(), dir), Some(launch));
    }
});
