//! Notices a chip that never gets past its boot ROM. Espressif's ROMs say so on the console.

use super::marker::RomLine;
use crate::record::{Failure, FailureKind};

/// Flashing resets a chip once or twice, so it takes this many starts in a row to count as a loop.
const LOOP: u32 = 4;

#[derive(Default)]
pub struct RomStarts {
    resets: u32,
    load_errors: u32,
    last_reason: String,
    last_error: String,
}

impl RomStarts {
    /// Counts a line from the ROM. Fails once there have been too many resets or load errors.
    pub fn count(&mut self, line: RomLine) -> Result<(), Failure> {
        match line {
            RomLine::Reset { reason } => {
                self.resets += 1;
                reason.clone_into(&mut self.last_reason);
            }
            // Without a ROM reset before it, this line may come from firmware that has booted.
            RomLine::LoadError { .. } if self.resets == 0 => {}
            RomLine::LoadError { text } => {
                self.load_errors += 1;
                text.clone_into(&mut self.last_error);
            }
        }
        if self.resets.max(self.load_errors) < LOOP {
            return Ok(());
        }
        let cause = if self.last_error.is_empty() {
            format!("it keeps resetting ({})", self.last_reason)
        } else {
            format!("it cannot load the image ({})", self.last_error)
        };
        Err(Failure::new(
            FailureKind::Reset,
            format!("the chip loops in its boot ROM: {cause}"),
        )
        .with_hint("the image may be for another chip or flash offset, or lack its bootloader"))
    }
}
