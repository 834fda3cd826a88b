//! The events of a run. Subscribers only display them, and never affect a result.

use std::time::Duration;

use crate::id::TestId;
use crate::record::TestResult;

#[derive(Debug)]
pub enum Event<'a> {
    /// Each of these scenarios becomes a test when its build ends, unless it is left out.
    BuildsStarted {
        scenarios: usize,
    },
    BuildStarted(&'a TestId),
    BuildFinished {
        id: &'a TestId,
        /// None unless a new image was made.
        took: Option<Duration>,
        is_left_out: bool,
    },
    RunStarted {
        tests: usize,
    },
    /// The test has left the queue.
    TestStarted(&'a TestId),
    /// What the test is doing now, such as `flashing board-1`, or the name of its running case.
    Activity(&'a TestId, &'a str),
    /// Raw bytes of the test's console. They are sent only to a subscriber that wants them.
    Console(&'a TestId, &'a [u8]),
    /// A message for the user that does not affect any result.
    Note(Option<&'a TestId>, &'a str),
    TestFinished(&'a TestResult),
}

pub trait Subscriber {
    fn handle(&self, event: Event);

    fn wants_consoles(&self) -> bool;
}
