//! `report`.

use clap::Args;

use crate::record::Failure;
use crate::report::terminal::Terminal;

#[derive(Args)]
pub struct ReportArgs {}

pub fn report(_: &ReportArgs, _: &Terminal) -> Result<u8, Failure> {
    Err(Failure::usage("`report` is not built yet"))
}
