//! Guesses which simulated tests take longest. They start first, so that the cores finish together.

use std::cmp::Reverse;

use ztest_core::catalog::Catalog;

use crate::run::Test;
use ztest_plan::candidate::Venue;

/// twister's time limit for a scenario that sets none, in seconds.
const USUAL_TIMEOUT: u32 = 60;

/// Compared field by field, so the surest sign of a long run comes first.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Length {
    /// Its sleeps take real time. In other images the clock jumps over them.
    sleeps_in_real_time: bool,
    /// A sample does not exit, so the runner keeps reading for a while after its last pattern.
    never_ends: bool,
    /// Authors raise the limit of a test that is slow.
    timeout: u32,
    is_emulated: bool,
    cases: usize,
}

fn length_of(test: &Test) -> Length {
    if test.venue == Venue::Board {
        return Length::default();
    }
    let (config, settings) = (&test.image.config, &test.image.settings);
    let is_emulated = test.venue == Venue::Qemu;
    Length {
        sleeps_in_real_time: if is_emulated {
            !config.has("QEMU_ICOUNT") || config.has("QEMU_ICOUNT_SLEEP")
        } else {
            config.has("NATIVE_SIM_SLOWDOWN_TO_REAL_TIME")
        },
        never_ends: !settings.expects_exit(),
        timeout: settings.timeout.unwrap_or(0).max(USUAL_TIMEOUT),
        is_emulated,
        cases: test.cases().map_or(0, Catalog::len),
    }
}

/// Images for boards keep their order.
pub fn longest_first(numbered_jobs: &mut [(usize, Test)]) {
    numbered_jobs.sort_by_cached_key(|(_, test)| Reverse(length_of(test)));
}
