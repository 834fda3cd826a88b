//! Limits how much firmware output is written out, so that endless output cannot fill a disk.

use std::cell::Cell;

const PER_IMAGE: u64 = 256 << 20;
const PER_RUN: u64 = 4 << 30;
/// Every image may write this much, even after the run's limit is reached.
const ASSURED: u64 = 1 << 20;

pub const LIMITS: &str = "256 MiB an image, and 4 GiB a run";

/// The bytes that all images of a run have written.
#[derive(Default)]
pub struct Quota(Cell<u64>);

/// One image's use of the quota, for one destination such as its log file.
pub struct Share<'a> {
    quota: &'a Quota,
    used: u64,
}

impl Quota {
    pub fn share(&self) -> Share<'_> {
        Share {
            quota: self,
            used: 0,
        }
    }
}

impl Share<'_> {
    /// Reserves room for `bytes`. Returns false, and reserves nothing, if they do not all fit.
    pub fn take(&mut self, bytes: usize) -> bool {
        let used = self.used + bytes as u64;
        let shared = self.quota.0.get() + used.max(ASSURED) - self.used.max(ASSURED);
        let fits = used <= PER_IMAGE && shared <= PER_RUN;
        if fits {
            self.used = used;
            self.quota.0.set(shared);
        }
        fits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_images_share_the_runs_limit_and_later_ones_keep_their_beginning() {
        let quota = Quota::default();
        let mebibytes = |_| {
            let mut share = quota.share();
            (0..).take_while(|_| share.take(1 << 20)).count()
        };
        let written = Vec::from_iter((0..19).map(mebibytes));
        assert_eq!(written, [&[256; 16][..], &[17, 1, 1]].concat());
    }
}
