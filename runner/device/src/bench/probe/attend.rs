//! What the probe does while a test runs: copy RTT, and answer at breakpoints.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use probe_rs::Core;

use super::rtt::Channel;
use super::watchdog::Watchdog;
use super::{Boot, halted};

const BUSY_POLL: Duration = Duration::from_millis(1);
const IDLE_POLL: Duration = Duration::from_millis(10);
/// An access may fail while the chip resets.
/// This many failures in a row mean that the probe is at fault.
const MAX_PROBE_ERRORS: u32 = 50;

/// Ends when `until` is disconnected.
pub fn attend(
    core: &mut Core,
    boot: &Boot,
    to: &mut impl Write,
    until: &Receiver<()>,
) -> io::Result<()> {
    let mut channel = boot.rtt_block.map(Channel::new);
    let mut buffer = vec![0; 16 * 1024];
    let (mut pause, mut probe_errors) = (Duration::ZERO, 0);
    let watchdog = Watchdog::start();
    while until.recv_timeout(pause) != Err(RecvTimeoutError::Disconnected) {
        let polled = watchdog.watch(|| {
            let has_answered = boot
                .selector
                .as_ref()
                .map_or(Ok(false), |selector| halted::answer(core, selector))?;
            Ok((
                has_answered,
                channel
                    .as_mut()
                    .map_or(Ok(0), |channel| channel.read(core, &mut buffer))?,
            ))
        });
        pause = (pause + BUSY_POLL).min(IDLE_POLL);
        match polled {
            Ok((has_answered, count)) => {
                probe_errors = 0;
                if has_answered || count > 0 {
                    pause = Duration::ZERO;
                    to.write_all(&buffer[..count]).and_then(|()| to.flush())?;
                }
            }
            Err(error) if probe_errors == MAX_PROBE_ERRORS => return Err(error),
            Err(_) => probe_errors += 1,
        }
    }
    Ok(())
}
