//! Calls that may block for ever, such as opening a pipe.

use std::thread;

use tokio::sync::oneshot;

/// Runs `work` in a thread.
/// Unlike with `spawn_blocking`, the runner can exit while it is still blocked.
pub async fn in_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, result) = oneshot::channel();
    thread::spawn(move || sender.send(work()).is_ok());
    result.await.expect("the thread does not panic")
}
