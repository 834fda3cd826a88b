//! `run` on source directories.

use std::collections::HashSet;

use ztest_build::Watchlist;
use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_core::record::TestResult;
use ztest_zephyr::image::Image;

use super::watch::Watch;
use crate::build::{Builds, Finished, Wanted};
use crate::cli::RunArgs;
use crate::run::{Events, Stop};
use crate::select::past::EarlierRun;
use crate::terminal::Terminal;

/// The builds of one run. Their directories last for as long as this does.
pub struct SourceRun<'a> {
    args: &'a RunArgs,
    builds: Builds,
    finished: Vec<Finished>,
    has_any_test: bool,
    watch: Option<&'a mut Watch>,
    /// Under `--watch`, the earlier passes of the tests that no edit has reached.
    pub unreached: Vec<TestResult>,
    events: Events,
    stop: Stop,
}

impl<'a> SourceRun<'a> {
    pub async fn start(
        args: &'a RunArgs,
        earlier_run: Option<&EarlierRun>,
        mut watch: Option<&'a mut Watch>,
        events: Events,
        stop: Stop,
    ) -> Result<Self, Error> {
        if args.no_build {
            return Err(
                Error::usage("a source directory cannot be run with --no-build")
                    .with_hint("`ztest-runner build --out DIR` makes a directory that can"),
            );
        }
        let images = &args.selection.images;
        let mut wanted = Wanted {
            dirs: &images.paths,
            scenarios: &images.scenario,
            platforms: &images.platform,
            args: &args.sources,
            jobs: args.jobs,
        };
        if let Some(earlier) = earlier_run {
            wanted.dirs = if wanted.dirs.is_empty() {
                &earlier.paths
            } else {
                wanted.dirs
            };
            wanted.platforms = if wanted.platforms.is_empty() {
                &earlier.platforms
            } else {
                wanted.platforms
            };
        }
        let mut unused = Watchlist::default();
        let watchlist = watch.as_mut().and_then(|it| it.watchlist.as_mut());
        let mut builds = Builds::find(&wanted, watchlist.unwrap_or(&mut unused), &stop).await?;
        if let Some(earlier) = earlier_run {
            builds.keep_only(|id| !earlier.unsettled.cases_of(id).is_empty());
        }
        builds.start(
            &watch.as_ref().map_or(HashSet::new(), |it| it.failed()),
            &events,
        );
        Ok(Self {
            args,
            builds,
            finished: Vec::new(),
            has_any_test: false,
            watch,
            unreached: Vec::new(),
            events,
            stop,
        })
    }

    /// The next test whose build has ended.
    pub async fn next(&mut self) -> Option<(TestId, Image)> {
        loop {
            let finished = self.builds.next(&self.events, &self.stop).await?;
            let earlier_pass = self
                .watch
                .as_mut()
                .and_then(|it| it.pass_to_keep(&finished));
            let (id, image) = (finished.id.clone(), finished.image());
            self.finished.push(finished);
            self.has_any_test |= image.is_some();
            match (earlier_pass, image) {
                (Some(result), _) => self.unreached.push(result),
                (None, Some(mut image)) => {
                    if let Some(text) = &self.args.selection.images.success_signature {
                        image.set_settings(image.settings.clone().with_signature(text));
                    }
                    return Some((id, image));
                }
                (None, None) => {}
            }
        }
    }

    /// Counts the scenarios that were left out. It is an error if all were.
    pub fn end_builds(&mut self, terminal: &Terminal) -> Result<(), Error> {
        let names_each = self.args.sources.show_left_out;
        if self.has_any_test || names_each {
            self.builds
                .left_out_note(names_each)
                .iter()
                .for_each(|note| terminal.note(note));
        }
        match self.has_any_test {
            true => Ok(()),
            false => Err(self.builds.all_left_out()),
        }
    }
}
