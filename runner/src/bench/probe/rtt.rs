//! Copies RTT channel 0 to the runner.

use std::io::Write;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use probe_rs::Core;
use probe_rs::rtt::{ChannelMode, Error, Rtt};

use super::watchdog::Watchdog;

const BUSY_POLL: Duration = Duration::from_millis(1);
const IDLE_POLL: Duration = Duration::from_millis(10);
/// A probe may fail an access while the target resets. This many failures in a row are its own.
const MAX_PROBE_ERRORS: u32 = 50;

/// Ends when `until` is disconnected.
pub fn relay(
    core: &mut Core,
    block: u64,
    to: &mut impl Write,
    until: &Receiver<()>,
) -> Result<(), Error> {
    let (mut rtt, mut buffer) = (None, vec![0; 16 * 1024]);
    let (mut pause, mut probe_errors) = (Duration::ZERO, 0);
    let watchdog = Watchdog::start();
    while until.recv_timeout(pause) != Err(RecvTimeoutError::Disconnected) {
        pause = (pause + BUSY_POLL).min(IDLE_POLL);
        match watchdog.watch(|| read(core, block, &mut rtt, &mut buffer)) {
            Ok(count) => {
                probe_errors = 0;
                if count > 0 {
                    pause = Duration::ZERO;
                    to.write_all(&buffer[..count])
                        .and_then(|()| to.flush())
                        .map_err(|error| Error::Other(error.into()))?;
                }
            }
            Err(error @ Error::Probe(_)) if probe_errors == MAX_PROBE_ERRORS => return Err(error),
            // Otherwise the firmware has not set the block up yet, or has reset and is doing so again.
            Err(error) => {
                probe_errors += u32::from(matches!(error, Error::Probe(_)));
                rtt = None;
            }
        }
    }
    Ok(())
}

fn read(
    core: &mut Core,
    block: u64,
    attached: &mut Option<Rtt>,
    buffer: &mut [u8],
) -> Result<usize, Error> {
    let is_new = attached.is_none();
    let rtt = match attached {
        Some(rtt) => rtt,
        None => attached.insert(Rtt::attach_at(core, block)?),
    };
    let channel = rtt.up_channel(0).ok_or(Error::MissingChannel(0))?;
    if is_new {
        // By default the firmware drops what does not fit, results included.
        channel.set_mode(core, ChannelMode::BlockIfFull)?;
    }
    channel.read(core, buffer)
}
