//! Brings the build directories that `run` is given up to date.

use std::path::PathBuf;

use ztest_build::Watchlist;
use ztest_build::west::WestBuild;
use ztest_core::error::Error;
use ztest_core::judge::interruption;
use ztest_device::os::in_thread;
use ztest_zephyr::inputs::FailedBuilds;

use crate::run::Stop;
use crate::terminal::Terminal;

/// A quicker build needs no word.
const NOTICEABLE: std::time::Duration = std::time::Duration::from_millis(500);

pub async fn update_west_builds(
    paths: &[PathBuf],
    watchlist: &mut Option<Watchlist>,
    terminal: &Terminal,
    stop: &Stop,
) -> Result<FailedBuilds, Error> {
    let mut failed = FailedBuilds::new();
    for path in paths {
        let Some(build) = WestBuild::at(path) else {
            continue;
        };
        let mut list = watchlist.take();
        let updating = in_thread(move || (build.update(list.as_mut()), list));
        let note = async {
            tokio::time::sleep(NOTICEABLE).await;
            terminal.note(&format!(
                "building {}; --no-build skips that",
                path.display()
            ));
            stop.signalled().await
        };
        let outcome;
        (outcome, *watchlist) = tokio::select! {
            updated = updating => updated,
            signal = note => return Err(interruption(signal)),
        };
        failed.extend(outcome.err().map(|failure| (path.clone(), failure)));
    }
    Ok(failed)
}
