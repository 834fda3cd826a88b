//! The wire between the chip's UART and the host's.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Intact,
    /// The port opens, but nothing passes either way.
    Cut,
    /// Each end reads the other as a receiver set to twice the sender's baud rate would.
    WrongBaudRate,
}

impl Wire {
    pub(super) fn carry(self, sent: Vec<u8>) -> Vec<u8> {
        match self {
            Self::Intact => sent,
            Self::Cut => Vec::new(),
            Self::WrongBaudRate => sent.into_iter().flat_map(sample_at_double_rate).collect(),
        }
    }
}

fn sample_at_double_rate(byte: u8) -> Vec<u8> {
    const FRAME_BITS: u32 = 10;
    // A low start bit, the data, then the stop bit and an idle line, both high.
    let levels = u32::from(byte) << 1 | u32::MAX << 9;
    let sample = |tick: u32| (levels >> (tick / 2) & 1) as u8;
    let mut received = Vec::new();
    let mut tick = 0;
    while tick < 2 * FRAME_BITS {
        if sample(tick) == 0 {
            received.push((0..8).map(|bit| sample(tick + 1 + bit) << bit).sum());
            tick += FRAME_BITS;
        } else {
            tick += 1;
        }
    }
    received
}
