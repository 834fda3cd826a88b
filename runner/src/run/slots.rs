//! Limits how many tests run at once: `--jobs` programs, and one test for each board.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use ztest_device::bench::board::Board;

/// Tests that can use the same boards queue here, so that only the next in line wait for a lock.
#[derive(Default)]
pub struct Slots {
    queues: RefCell<HashMap<BTreeSet<String>, Arc<Semaphore>>>,
}

impl Slots {
    pub async fn for_program(&self, jobs: usize) -> OwnedSemaphorePermit {
        self.take(BTreeSet::new(), jobs).await
    }

    pub async fn for_one_of(&self, boards: &[Board]) -> OwnedSemaphorePermit {
        let keys: BTreeSet<_> = boards.iter().map(Board::key).collect();
        let count = keys.len();
        self.take(keys, count).await
    }

    async fn take(&self, queue: BTreeSet<String>, size: usize) -> OwnedSemaphorePermit {
        let new = || Arc::new(Semaphore::new(size.min(Semaphore::MAX_PERMITS)));
        let queue = self
            .queues
            .borrow_mut()
            .entry(queue)
            .or_insert_with(new)
            .clone();
        queue
            .acquire_owned()
            .await
            .expect("the semaphore is never closed")
    }
}
