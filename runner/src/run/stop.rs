//! Stopping a whole run early.

use std::io;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use ztest_core::judge::Ending;

/// After a signal, a slow reader of our output gets this much more time.
const READER_GRACE: Duration = Duration::from_millis(750);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    FailFast,
    Signal(i32),
}

impl Reason {
    pub fn ending(self) -> Ending {
        match self {
            Self::FailFast => Ending::Cancelled,
            Self::Signal(signal) => Ending::Interrupted(signal),
        }
    }

    pub fn why_not_run(self) -> &'static str {
        match self {
            Self::FailFast => "--fail-fast stopped the run",
            Self::Signal(_) => "the run was interrupted",
        }
    }
}

#[derive(Clone)]
pub struct Stop(watch::Sender<Option<Reason>>);

impl Stop {
    pub fn on_signals() -> io::Result<Self> {
        let stop = Self(watch::Sender::new(None));
        for kind in [
            SignalKind::interrupt(),
            SignalKind::terminate(),
            SignalKind::hangup(),
        ] {
            let (mut signals, stop) = (signal(kind)?, stop.clone());
            tokio::spawn(async move {
                signals.recv().await;
                stop.0
                    .send_replace(Some(Reason::Signal(kind.as_raw_value())));
            });
        }
        Ok(stop)
    }

    pub fn fail_fast(&self) {
        self.0
            .send_modify(|reason| *reason = reason.or(Some(Reason::FailFast)));
    }

    pub fn reason(&self) -> Option<Reason> {
        *self.0.borrow()
    }

    pub fn signal(&self) -> Option<i32> {
        match self.reason()? {
            Reason::Signal(signal) => Some(signal),
            Reason::FailFast => None,
        }
    }

    pub async fn signalled(&self) -> i32 {
        let mut reasons = self.0.subscribe();
        let is_signal = |reason: &Option<Reason>| matches!(reason, Some(Reason::Signal(_)));
        drop(reasons.wait_for(is_signal).await);
        self.signal().expect("waited for one")
    }

    /// Waits for a reader of our output however slow it is, but not for long after a signal.
    pub async fn wait_for_reader<T>(&self, writing: impl Future<Output = T>) -> Option<T> {
        let out_of_patience = async {
            self.signalled().await;
            tokio::time::sleep(READER_GRACE).await;
        };
        tokio::select! {
            biased;
            written = writing => Some(written),
            () = out_of_patience => None,
        }
    }

    pub async fn requested(&self) -> Reason {
        let mut reasons = self.0.subscribe();
        let reason = *reasons
            .wait_for(Option::is_some)
            .await
            .expect("we hold the sender");
        reason.expect("waited for one")
    }
}
