//! `run --watch`: what one round leaves for the next, and the wait between them.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use ztest_build::Watchlist;
use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_core::record::{Status, TestResult};

use crate::build::Finished;
use crate::run::Stop;
use crate::terminal::Terminal;

/// How often the tests' own directories are looked at.
const PAUSE: Duration = Duration::from_millis(100);
/// The other inputs are tens of thousands, so they are looked at in one of this many pauses.
const PAUSES_FOR_ALL: u32 = 15;

#[derive(Default)]
pub struct Watch {
    /// What this round's builds have read.
    pub watchlist: Option<Watchlist>,
    results: HashMap<TestId, TestResult>,
    /// A scenario gets a new build directory whenever an edit reaches it.
    build_dirs: HashMap<TestId, Option<PathBuf>>,
}

impl Watch {
    pub fn begin_round(&mut self) {
        self.watchlist = Some(Watchlist::default());
    }

    pub fn failed(&self) -> HashSet<TestId> {
        let failed = self
            .results
            .values()
            .filter(|it| it.failures().next().is_some());
        failed.map(|result| result.id.clone()).collect()
    }

    /// Notes a build. Returns the test's last result, if that had no failure and still stands.
    pub fn pass_to_keep(&mut self, finished: &Finished) -> Option<TestResult> {
        self.watchlist.as_mut()?.add_build(&finished.built);
        let dir = finished.built.build_dir();
        let is_same = self.build_dirs.insert(finished.id.clone(), dir.clone()) == Some(dir);
        let mut result = self.results.remove(&finished.id)?;
        // Each round writes its own consoles.
        result.console = None;
        let is_whole = !result
            .cases
            .iter()
            .any(|case| matches!(case.status, Status::NotRun { .. }));
        (is_same && is_whole && result.failures().next().is_none()).then_some(result)
    }

    pub fn note_results(&mut self, results: &[TestResult]) {
        let with_id = |result: &TestResult| (result.id.clone(), result.clone());
        self.results = results.iter().map(with_id).collect();
    }

    /// Returns false if a signal comes first, or if there is nothing to watch.
    pub async fn wait_for_edit(&self, terminal: &Terminal) -> Result<bool, Error> {
        let Some(watchlist) = self.watchlist.as_ref().filter(|it| !it.is_empty()) else {
            terminal.note("there is nothing to watch: --watch needs a source directory and the build cache, or a build directory of west's");
            return Ok(false);
        };
        let stop = Stop::on_signals().map_err(Error::bench)?;
        terminal.note("waiting for an edit; Ctrl-C ends");
        for count in 1.. {
            if let Some(path) = watchlist.changed(count % PAUSES_FOR_ALL == 0) {
                terminal.print(&format!("\n{path} has changed\n"));
                break;
            }
            tokio::select! {
                () = tokio::time::sleep(PAUSE) => {}
                _ = stop.signalled() => return Ok(false),
            }
        }
        Ok(true)
    }
}
