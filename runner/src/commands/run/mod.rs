//! `run`.

mod options;
mod sources;
mod watch;

use std::rc::Rc;

use ztest_core::error::{Error, ErrorKind};
use ztest_core::judge::interruption;
use ztest_core::record::{Scope, Status, TestResult};
use ztest_device::bench::Bench;
use ztest_plan::file::Source;

use self::options::{named_boards, options, refuse_own_selection};
use self::sources::SourceRun;
use self::watch::Watch;
use super::bazel::Bazel;
use super::bazel_job;
use super::results::{Results, Setup, report_on, spare_record};
use crate::build::{are_sources, update_west_builds};
use crate::cli::{RunArgs, TypedOptions};
use crate::run::{Context, Engine, Events, Options, Surroundings, Test};
use crate::select::past::EarlierRun;
use crate::select::share::{Prepared, Request};
use crate::select::{Prebuilt, parse_filter};
use crate::terminal::Terminal;

const SHOWN_REASONS: usize = 5;

/// Exit codes above this one tell of a signal.
const SIGNALLED: u8 = 128;

pub async fn run(args: &RunArgs, typed: &TypedOptions, bazel: &Bazel) -> Result<u8, Error> {
    let run = Run { args, typed, bazel };
    if !args.watch {
        return run_once(run, None).await;
    }
    let mut watch = Watch::default();
    loop {
        watch.begin_round();
        let code = run_once(run, Some(&mut watch)).await?;
        if code > SIGNALLED || !watch.wait_for_edit(&Terminal::new(false)).await? {
            return Ok(code);
        }
    }
}

async fn run_once(run: Run<'_>, mut watch: Option<&mut Watch>) -> Result<u8, Error> {
    let Run { args, typed, bazel } = run;
    // These are read before `--out` is cleared, since that may be the same directory.
    let record = args.flakiness.rerun_failed.as_deref();
    let earlier = record.map(EarlierRun::read).transpose();
    let prepared = Prepared::read(&args.selection);
    if let Ok(Prepared {
        plan: Some(plan), ..
    }) = &prepared
        && let Source::Bazel { options, .. } = &plan.source
    {
        return bazel_job::test(
            &args.selection,
            typed,
            plan,
            options,
            &args.program_arguments,
        );
    }
    let mut inputs = args.selection.input_files();
    inputs.extend(prepared.iter().flat_map(Prepared::planned_paths).cloned());
    inputs.extend_from_slice(&args.flakiness.quarantine_list);
    inputs.extend(args.hardware.settings().map);
    let mut reporting = args.reporting.clone();
    if earlier.is_err() {
        spare_record(&mut reporting, record);
    }
    let work = async |setup: Setup| {
        let Some(earlier) = earlier? else {
            let (results, _) = run
                .chosen_tests(&prepared?, None, watch.as_deref_mut(), setup)
                .await?;
            watch
                .into_iter()
                .for_each(|it| it.note_results(&results.tests));
            return Ok(results);
        };
        let outcome = match prepared {
            Ok(prepared) => {
                run.chosen_tests(&prepared, Some(&earlier), None, setup)
                    .await
            }
            Err(error) => Err(error),
        };
        Ok(with_what_is_left(earlier, outcome))
    };
    Ok(report_on(&reporting, &inputs, bazel, work).await)
}

/// Adds the failures that the rerun has not cleared to its results, even if it could not start.
fn with_what_is_left(earlier: EarlierRun, outcome: Result<(Results, Scope), Error>) -> Results {
    let (mut results, scope) = outcome.unwrap_or_else(|error| {
        let errors = vec![error];
        (
            Results {
                errors,
                ..Results::default()
            },
            Scope::default(),
        )
    });
    if let Err(error) = earlier.unsettled.carry_into(&mut results.tests, &scope)
        && results.errors.is_empty()
    {
        results.errors.push(error);
    }
    results.shard = results.shard.or(earlier.shard);
    results
}

#[derive(Clone, Copy)]
struct Run<'a> {
    args: &'a RunArgs,
    typed: &'a TypedOptions,
    bazel: &'a Bazel,
}

impl Run<'_> {
    async fn chosen_tests(
        &self,
        prepared: &Prepared,
        earlier_run: Option<&EarlierRun>,
        watch: Option<&mut Watch>,
        setup: Setup,
    ) -> Result<(Results, Scope), Error> {
        let Self { args, typed, bazel } = *self;
        let (selection, terminal) = (&args.selection, Rc::clone(&setup.terminal));
        refuse_own_selection(&args.program_arguments)?;
        if earlier_run.is_some_and(|earlier| earlier.unsettled.is_empty()) {
            terminal.note("nothing failed in that record");
            return Ok(Default::default());
        }
        let bench = Bench::new(args.hardware.settings());
        bazel.check_lock_dir(bench.settings.lock_dir.as_deref())?;
        let mut options = options(args, typed, bazel)?;
        let filter = parse_filter(&selection.filtering.filter, bazel.filter.as_deref())?;
        let mut shard = selection.shard.or(Bazel::shard()?);
        if let Some(earlier) = earlier_run {
            shard = earlier.shard_of_rerun(shard)?;
        }

        let paths = match earlier_run {
            Some(earlier) if selection.images.paths.is_empty() => &earlier.paths,
            _ => &selection.images.paths,
        };
        let (mut prebuilt, mut sources) = (Prebuilt::default(), None);
        if prepared.plan.is_none() && are_sources(paths)? {
            let (events, stop) = (Events::to(terminal.clone()), setup.stop.clone());
            let mut started = SourceRun::start(args, earlier_run, watch, events, stop).await?;
            // The other ways to choose tests need all of their images first.
            let is_narrowed = filter.is_some() || shard.is_some() || earlier_run.is_some();
            if !is_narrowed && !selection.selectors.narrows() {
                let results = self
                    .as_they_are_built(started, bench, options, setup)
                    .await?;
                return Ok((results, Scope::default()));
            }
            let images = prebuilt.images.insert(Vec::new());
            while let Some(image) = started.next().await {
                images.push(image);
            }
            started.end_builds(&terminal)?;
            sources = Some(started);
        } else if !args.sources.tag.is_empty() {
            return Err(
                Error::usage("--tag chooses among the scenarios of a source directory")
                    .with_hint("for finished images, use --scenario"),
            );
        } else if !args.no_build && prepared.plan.is_none() && bazel.label.is_none() {
            let mut unwatched = None;
            let watchlist = watch.map_or(&mut unwatched, |it| &mut it.watchlist);
            prebuilt.failed = update_west_builds(paths, watchlist, &terminal, &setup.stop).await?;
        }
        let unreached = sources.as_mut().map(|it| std::mem::take(&mut it.unreached));
        let unreached = unreached.unwrap_or_default();

        let request = Request {
            args: selection,
            typed,
            prepared,
            filter: filter.as_ref(),
            // One `--test_filter` goes to every target, and most of them will have no match.
            filter_may_miss: selection.filtering.filter.is_empty()
                || selection.selectors.allow_no_tests
                || !unreached.is_empty(),
            shard,
            earlier_run,
            bazel_label: bazel.label.as_deref(),
            around: Surroundings {
                named_boards: named_boards(&bench.settings, typed, bazel),
                bench: Some(&bench),
                is_whole_run: shard.is_none() && prepared.plan.is_none(),
                list_with: filter.as_ref().map(|_| &args.program_arguments[..]),
            },
        };
        let share = tokio::select! {
            biased;
            share = request.share(prebuilt, &terminal) => share?,
            signal = setup.stop.signalled() => return Err(interruption(signal)),
        };
        if let Some(summary) = &share.summary {
            terminal.print(&format!("{summary}\n"));
        } else if share.tests.is_empty() && share.notes.is_empty() && shard.is_some() {
            terminal.note("this shard holds no case");
        }
        share.notes.iter().for_each(|note| terminal.note(note));
        // Counting the cores reads the cgroup files, so skip it for a single test.
        options.jobs = if share.tests.len() < 2 {
            1
        } else {
            self.jobs()
        };

        let mut engine = Engine::new(Context {
            bench,
            ..setup.context(options)
        });
        engine.start_all(share.tests);
        let tests = in_order(engine.finish().await, unreached);
        let may_run_nothing = !share.is_all_build_only && self.may_run_nothing();
        let errors = nothing_ran(&tests).filter(|_| !may_run_nothing);
        let results = Results {
            tests,
            errors: errors.into_iter().collect(),
            shard: share.shard,
        };
        Ok((results, share.scope))
    }

    /// Starts each test of a source directory as soon as its build has ended.
    async fn as_they_are_built(
        &self,
        mut sources: SourceRun<'_>,
        bench: Bench,
        options: Options,
        setup: Setup,
    ) -> Result<Results, Error> {
        let terminal = Rc::clone(&setup.terminal);
        let jobs = self.jobs();
        let mut engine = Engine::new(Context {
            bench,
            ..setup.context(Options { jobs, ..options })
        });
        while let Some((id, image)) = sources.next().await {
            let bench = &engine.context().bench;
            let around = Surroundings {
                named_boards: named_boards(&bench.settings, self.typed, self.bazel),
                bench: Some(bench),
                is_whole_run: true,
                list_with: None,
            };
            let test = Test::new(id, image, &around).await;
            engine.start(test);
        }
        let tests = in_order(
            engine.finish().await,
            std::mem::take(&mut sources.unreached),
        );
        sources.end_builds(&terminal)?;
        let errors = nothing_ran(&tests).filter(|_| !self.may_run_nothing());
        Ok(Results {
            tests,
            errors: errors.into_iter().collect(),
            shard: None,
        })
    }

    fn jobs(&self) -> usize {
        let jobs = self
            .args
            .jobs
            .or_else(|| std::thread::available_parallelism().ok());
        jobs.map_or(1, usize::from)
    }

    /// A shard or a job may happen to hold only build-only scenarios, which is no error.
    fn may_run_nothing(&self) -> bool {
        let selection = &self.args.selection;
        selection.shard.is_some()
            || selection.job.plan.is_some()
            || !selection.selectors.changed_since.is_empty()
            || self.args.scenarios.allow_unsupported
    }
}

fn in_order(mut results: Vec<TestResult>, more: Vec<TestResult>) -> Vec<TestResult> {
    results.extend(more);
    results.sort_by(|a, b| a.id.cmp(&b.id));
    results
}

/// The error for a run in which every test was left out.
fn nothing_ran(tests: &[TestResult]) -> Option<Error> {
    let is_left_out = |test: &TestResult| {
        let mut statuses = test.cases.iter().map(|case| &case.status);
        !test.was_started
            && statuses.all(|it| matches!(it, Status::Skipped { .. } | Status::NotRun { .. }))
    };
    if tests.is_empty() || !tests.iter().all(is_left_out) {
        return None;
    }
    let mut error = Error::new(ErrorKind::NoTests, "none of the images was run");
    for test in tests.iter().take(SHOWN_REASONS) {
        let reason = test.cases.first().map_or("", |case| case.status.reason());
        error = error.with_detail(format!("{}: {reason}", test.id.label()));
    }
    Some(error)
}
