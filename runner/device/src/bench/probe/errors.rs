//! Puts probe-rs's errors into words.

use std::error::Error as StdError;

use ztest_core::error::Error;

/// probe-rs keeps the real cause at the end of a chain.
pub fn causes(error: &dyn StdError) -> String {
    let mut causes: Vec<_> = std::iter::successors(Some(error), |&error| error.source())
        .map(|error| error.to_string().trim_end_matches('.').replace('\n', " "))
        .collect();
    causes.dedup();
    causes.join(": ")
}

pub fn during<E: StdError>(step: &str) -> impl Fn(E) -> Error {
    move |error| Error::bench(format!("cannot {step}: {}", causes(&error)))
}
