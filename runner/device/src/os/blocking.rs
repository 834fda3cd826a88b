//! Calls that may block for ever, such as opening a pipe.

use std::thread;

use tokio::sync::oneshot;

/// The caller may stop waiting. Unlike `spawn_blocking`, the thread then holds up no exit.
pub async fn in_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, result) = oneshot::channel();
    thread::spawn(move || sender.send(work()).is_ok());
    result.await.expect("the thread does not panic")
}
