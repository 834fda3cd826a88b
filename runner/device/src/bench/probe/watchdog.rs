//! Ends the worker if the probe stops answering during a test.
//! Otherwise the firmware would seem to hang.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use ztest_core::error::Error;

const LIMIT: Duration = Duration::from_secs(5);

pub struct Watchdog(Sender<()>);

impl Watchdog {
    pub fn start() -> Self {
        let (sender, starts_and_ends) = mpsc::channel();
        thread::spawn(move || {
            while starts_and_ends.recv().is_ok() {
                if starts_and_ends.recv_timeout(LIMIT) == Err(RecvTimeoutError::Timeout) {
                    let error = Error::bench("the probe stopped answering during the test")
                        .with_hint("check its cable, or replug it");
                    std::process::exit(super::worker::report(&error).into());
                }
            }
        });
        Self(sender)
    }

    pub fn watch<T>(&self, access: impl FnOnce() -> T) -> T {
        let _ = self.0.send(());
        let done = access();
        let _ = self.0.send(());
        done
    }
}
