//! `plan`.

use clap::Args;

use crate::record::Failure;
use crate::report::terminal::Terminal;

#[derive(Args)]
pub struct PlanArgs {}

pub async fn plan(_: &PlanArgs, _: &Terminal) -> Result<(), Failure> {
    Err(Failure::usage("`plan` is not built yet"))
}
