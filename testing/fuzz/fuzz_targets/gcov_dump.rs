//! Chunking changes no file, and no file's path leads out of its directory.
#![no_main]

use std::path::Component;

use ztest_runner_fuzz::chunk_size;
use ztest_zephyr::gcov::{Dump, Item};

fn read(console: &[u8], chunk_size: usize) -> (Vec<Item>, bool) {
    let (mut dump, mut items) = (Dump::default(), Vec::new());
    for chunk in console.chunks(chunk_size) {
        dump.feed(chunk, |item| items.push(item));
    }
    (items, dump.is_open)
}

libfuzzer_sys::fuzz_target!(|console: &[u8]| {
    let whole = read(console, usize::MAX);
    assert_eq!(read(console, chunk_size(console)), whole);
    for item in whole.0 {
        if let Item::File(path, data) = item {
            assert!(2 * data.len() < console.len());
            for (path, ending) in [(path.with_extension("gcno"), ".gcno"), (path, ".gcda")] {
                assert!(
                    path.components()
                        .all(|part| matches!(part, Component::Normal(_)))
                );
                assert!(path.to_str().unwrap().ends_with(ending));
            }
        }
    }
});
