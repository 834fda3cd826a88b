//! Reads RTT channel 0.

use std::io;

use probe_rs::Core;
use probe_rs::rtt::{ChannelMode, Rtt};

pub struct Channel {
    block: u64,
    attached: Option<Rtt>,
}

impl Channel {
    pub fn new(block: u64) -> Self {
        Self {
            block,
            attached: None,
        }
    }

    /// Fails only if the probe does.
    pub fn read(&mut self, core: &mut Core, buffer: &mut [u8]) -> io::Result<usize> {
        self.try_read(core, buffer).or_else(|error| {
            self.attached = None;
            // Other errors mean that the firmware has not set up the control block
            // yet, as after a reset.
            if matches!(error, probe_rs::rtt::Error::Probe(_)) {
                Err(io::Error::other(error))
            } else {
                Ok(0)
            }
        })
    }

    fn try_read(
        &mut self,
        core: &mut Core,
        buffer: &mut [u8],
    ) -> Result<usize, probe_rs::rtt::Error> {
        let is_new = self.attached.is_none();
        let rtt = match &mut self.attached {
            Some(rtt) => rtt,
            detached => detached.insert(Rtt::attach_at(core, self.block)?),
        };
        let channel = rtt
            .up_channel(0)
            .ok_or(probe_rs::rtt::Error::MissingChannel(0))?;
        if is_new {
            // By default the firmware drops output when the buffer is full, which
            // could lose results.
            channel.set_mode(core, ChannelMode::BlockIfFull)?;
        }
        channel.read(core, buffer)
    }
}
