//! A filter that is accepted means the same when its patterns come one by one.
#![no_main]

use ztest_plan::Filter;
use ztest_plan::patterns::CaseName;

const NAMES: [(&str, &str, &str); 3] = [
    ("lib.crc", "crc", "test_a"),
    ("lib.crc", "crc16", "a"),
    ("é", "é", "test_é"),
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(filter) = text.parse::<Filter>() else {
        return;
    };
    let parts = text.split([',', '\n']).map(str::trim);
    let (excluding, including): (Vec<_>, Vec<_>) = parts
        .filter(|part| !part.is_empty())
        .partition(|part| part.starts_with('-'));
    for (scenario, suite, case) in NAMES {
        let name = CaseName {
            scenario,
            suite,
            case,
        };
        let is_chosen = filter.matches(&name);
        // A value in brackets may hold commas.
        if !text.contains('[') {
            let chooses = |part: &&str| part.parse::<Filter>().unwrap().matches(&name);
            let is_included = including.is_empty() || including.iter().any(chooses);
            assert_eq!(is_chosen, is_included && excluding.iter().all(chooses));
        }
    }
});
