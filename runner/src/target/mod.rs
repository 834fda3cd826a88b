//! Where an image runs. Each target gives the console of one boot, and how it ended.

pub mod native;
pub mod saved;

use crate::judge::Ending;

pub enum Output<'a> {
    Bytes(&'a [u8]),
    Ended(Ending),
}

pub trait Console {
    /// Nothing is lost if the future is dropped before it is ready.
    async fn read(&mut self) -> Output<'_>;
}
