//! Guesses which simulated images take longest, so that a run does not end on one of them alone.

use std::cmp::Reverse;

use ztest_core::catalog::Catalog;

use crate::run::Test;
use crate::run::venue::Venue;

/// twister's time limit for a scenario that sets none, in seconds.
const USUAL_TIMEOUT: u32 = 60;

/// Compared field by field, so the surest sign of a long run comes first.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Length {
    /// Its sleeps take real time, where another image's clock jumps ahead.
    sleeps_in_real_time: bool,
    /// A sample is still read after its last pattern, since it does not end by itself.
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
