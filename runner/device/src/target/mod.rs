//! Where an image runs. Each target gives a [`Session`] with the console of one boot.

pub mod board;
pub mod native;
pub mod qemu;
pub mod saved;

use std::time::Duration;

use ztest_core::error::Error;
use ztest_core::judge::Ending;
use ztest_core::record::Failure;

pub enum Output<'a> {
    Bytes(&'a [u8]),
    Ended(Ending),
}

#[expect(
    async_fn_in_trait,
    reason = "the runner has one thread, so no future needs to be `Send`"
)]
pub trait Session {
    /// Nothing is lost if the future is dropped before it is ready.
    async fn read(&mut self) -> Output<'_>;

    /// Types into the console. It never waits, so `input` has to be short.
    fn send(&mut self, input: &[u8]) -> Result<(), Error>;

    /// Called after each output. Gives the quiet period while only a late failure could change the verdict.
    fn set_passed(&mut self, _quiet_period: Option<Duration>) {}

    /// A better reason than a timeout, if the target knows one.
    fn explain_timeout(&self) -> Option<Failure> {
        None
    }
}
