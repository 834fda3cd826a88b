//! `build`, and the hidden commands that builds start.

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use ztest_build::Watchlist;
use ztest_build::bazel::{Action, installation::Question};
use ztest_build::scenarios::{Export, Outcome, is_source_dir};
use ztest_core::error::Error;
use ztest_core::judge::interruption;
use ztest_core::record::FailureKind;
use ztest_zephyr::json;

use crate::build::{Builds, Wanted, no_scenarios_in};
use crate::cli::{BuildArgs, CacheArgs};
use crate::run::{Events, Stop};
use crate::terminal::Terminal;

/// Under Bazel the cache is here, so that `bazel clean` empties it.
const BAZELS_CACHE: &str = "bazel-out/ztest-builds";
/// Bazel runs one action for each core, so each takes a bounded number of jobs.
const MAX_JOBS_OF_AN_ACTION: usize = 8;

pub async fn build(args: &BuildArgs) -> Result<u8, Error> {
    let (started, terminal) = (Instant::now(), Rc::new(Terminal::new(false)));
    if let Some(path) = args.paths.iter().find(|path| !is_source_dir(path)) {
        return Err(no_scenarios_in(path));
    }
    let stop = Stop::on_signals().map_err(Error::bench)?;
    let wanted = Wanted {
        dirs: &args.paths,
        scenarios: &args.scenario,
        platforms: &args.platform,
        args: &args.sources,
        jobs: args.jobs,
    };
    let mut builds = Builds::find(&wanted, &mut Watchlist::default(), &stop).await?;
    let mut export = args.out.as_deref().map(Export::begin).transpose()?;
    for (id, reason) in builds.left_out() {
        export.iter_mut().for_each(|it| it.add_left_out(id, reason));
    }
    let events = Events::to(terminal.clone());
    builds.start(&HashSet::new(), &events);
    let (mut built, mut failed, mut skipped) = (0, 0, 0);
    while let Some(finished) = builds.next(&events, &stop).await {
        if let Some(export) = &mut export {
            export.add(&finished.scenario, &finished.built)?;
        }
        match &finished.built.outcome {
            Outcome::Image => built += 1,
            Outcome::Failed(failure) => {
                terminal.build_failed(&finished.id, failure);
                failed += 1;
            }
            Outcome::Overflow(reason) => {
                terminal.note(&format!("{}: not built: {reason}", finished.id));
                skipped += 1;
            }
            Outcome::LeftOut(_) | Outcome::Cancelled => {}
        }
    }
    if let Some(signal) = stop.signal() {
        return Err(interruption(signal));
    }
    export.map_or(Ok(()), Export::finish)?;
    if built + failed + skipped == 0 {
        return Err(builds.all_left_out());
    }
    let note = builds.left_out_note(args.sources.show_left_out);
    note.iter().for_each(|note| terminal.note(note));
    terminal.build_summary(built, failed, started.elapsed());
    Ok(if failed > 0 {
        FailureKind::Build.exit_code()
    } else {
        0
    })
}

pub fn bazel_action(action: &Path, cache: &CacheArgs, terminal: &Terminal) -> Result<u8, Error> {
    let mut settings = cache.settings(Some(BAZELS_CACHE.into()), None);
    settings.jobs = settings.jobs.min(MAX_JOBS_OF_AN_ACTION);
    let Some(printed) = json::read::<Action>(action)?.run(&settings)? else {
        return Ok(0);
    };
    terminal.print_aside(&printed);
    Ok(FailureKind::Build.exit_code())
}

pub fn bazel_digest(question: &Path, terminal: &Terminal) -> Result<(), Error> {
    let answer = json::read::<Question>(question)?
        .answer()
        .map_err(Error::usage)?;
    terminal.print(&serde_json::to_string(&answer).map_err(Error::usage)?);
    Ok(())
}
