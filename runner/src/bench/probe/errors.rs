//! Puts probe-rs's errors into words.

use std::error::Error;

use crate::bench::fault;
use crate::record::Failure;

/// probe-rs keeps the real cause at the end of a chain.
pub fn causes(error: &dyn Error) -> String {
    let mut causes: Vec<_> = std::iter::successors(Some(error), |&error| error.source())
        .map(|error| error.to_string().trim_end_matches('.').replace('\n', " "))
        .collect();
    causes.dedup();
    causes.join(": ")
}

pub fn during<E: Error>(step: &str) -> impl Fn(E) -> Failure {
    move |error| fault(format!("cannot {step}: {}", causes(&error)))
}
