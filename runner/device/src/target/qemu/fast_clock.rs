//! Ends the listening after a good verdict early, for a guest whose clock outruns real time.
//!
//! Such a guest never sleeps, so waiting in real time would keep a core busy. It is heard for about
//! as much of its own time as a board would be, and for far more if it only sleeps.

use std::time::Duration;

use ztest_core::judge::MAX_QUIET_PERIODS;

/// How many seconds of a board's work QEMU does in one second of processor time. Printing is
/// among the slowest work, and QEMU prints about ten times as fast as a UART at 115200 baud.
const SPEED_UP: u32 = 5;

/// All times are QEMU's processor time, so a busy host does not shorten what is heard.
pub struct AfterVerdict {
    quiet_period: Duration,
    verdict_at: Duration,
    last_output_at: Duration,
}

impl AfterVerdict {
    pub fn new(guest_quiet_period: Duration, now: Duration) -> Self {
        Self {
            quiet_period: guest_quiet_period / SPEED_UP,
            verdict_at: now,
            last_output_at: now,
        }
    }

    pub fn heard_output(&mut self, now: Duration) {
        self.last_output_at = now;
    }

    /// Zero once the guest has been heard for long enough.
    pub fn time_left(&self, now: Duration) -> Duration {
        let quiet_at = self.last_output_at + self.quiet_period;
        let limit = self.verdict_at + self.quiet_period * MAX_QUIET_PERIODS;
        quiet_at.min(limit).saturating_sub(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_prolongs_the_listening_up_to_a_limit() {
        let ms = Duration::from_millis;
        let mut listening = AfterVerdict::new(ms(50), ms(1000));
        assert_eq!(listening.time_left(ms(1004)), ms(6));
        listening.heard_output(ms(1008));
        assert_eq!(listening.time_left(ms(1010)), ms(8));
        listening.heard_output(ms(1200));
        assert_eq!(listening.time_left(ms(1200)), Duration::ZERO);
    }
}
