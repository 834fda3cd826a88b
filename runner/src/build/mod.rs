//! Builds the scenarios of source directories, several at once, and hands on each as it ends.

mod west;

use std::collections::{HashSet, VecDeque};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use ztest_build::Watchlist;
use ztest_build::scenarios::{Built, Outcome, Plan, Request, Scenario, Sources, is_source_dir};
use ztest_core::error::{Error, ErrorKind};
use ztest_core::event::Event;
use ztest_core::id::TestId;
use ztest_core::judge::interruption;
use ztest_core::record::Status;
use ztest_core::text::counted;
use ztest_device::os::{home_dir, in_thread};
use ztest_zephyr::image::Image;
use ztest_zephyr::inputs::{Choice, from_source};

pub use self::west::update_west_builds;
use crate::cli::SourceArgs;
use crate::run::{Events, Stop};

const DEFAULT_PLATFORM: &str = "native_sim";
const SHOWN_REASONS: usize = 5;

/// Which scenarios to build, and how.
pub struct Wanted<'a> {
    pub dirs: &'a [PathBuf],
    pub scenarios: &'a [String],
    pub platforms: &'a [String],
    pub args: &'a SourceArgs,
    pub jobs: Option<NonZeroUsize>,
}

pub struct Finished {
    pub id: TestId,
    pub scenario: Scenario,
    pub built: Built,
}

enum Progress {
    Started(TestId),
    Ended(TestId, Built, Duration),
}

pub struct Builds {
    sources: Arc<Sources>,
    /// Those that have not ended yet.
    pending: Vec<(TestId, Scenario)>,
    /// Each with its reason.
    left_out: Vec<(TestId, String)>,
    progress: Option<mpsc::UnboundedReceiver<Progress>>,
    has_noted_no_reuse: bool,
}

/// Whether `paths` are source directories. It is an error if only some are.
pub fn are_sources(paths: &[PathBuf]) -> Result<bool, Error> {
    let (sources, others): (Vec<_>, Vec<_>) = paths.iter().partition(|path| is_source_dir(path));
    match (sources.first(), others.first()) {
        (Some(source), Some(other)) => Err(no_scenarios_in(other).with_hint(format!(
            "{} is a source directory, so the other paths have to be such too",
            source.display()
        ))),
        _ => Ok(!sources.is_empty()),
    }
}

pub fn no_scenarios_in(path: &std::path::Path) -> Error {
    let names = "testcase.yaml, sample.yaml or tests.yaml";
    Error::usage(format!(
        "there is no {names} in or below {}",
        path.display()
    ))
}

fn default_cache_dir() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").filter(|dir| !dir.is_empty());
    let dir = named
        .map(PathBuf::from)
        .or_else(|| Some(home_dir()?.join(".cache")));
    Some(dir?.join("ztest-runner"))
}

/// A scenario with several toolchains has several builds for a platform, which are numbered.
fn identified(scenarios: Vec<Scenario>) -> Vec<(TestId, Scenario)> {
    let mut tests = Vec::new();
    for alike in scenarios.chunk_by(|a, b| (&a.platform, &a.name) == (&b.platform, &b.name)) {
        for (number, scenario) in (1..).zip(alike) {
            let id = TestId::new(&scenario.platform, &scenario.name);
            tests.push((
                id.with_instance((alike.len() > 1).then_some(number)),
                scenario.clone(),
            ));
        }
    }
    tests
}

impl Builds {
    pub async fn find(
        wanted: &Wanted<'_>,
        watchlist: &mut Watchlist,
        stop: &Stop,
    ) -> Result<Self, Error> {
        let settings = wanted.args.cache.settings(default_cache_dir(), wanted.jobs);
        let mut request = Request {
            dirs: wanted.dirs.to_vec(),
            platforms: wanted.platforms.to_vec(),
            tags: wanted.args.tag.clone(),
        };
        if request.platforms.is_empty() {
            request.platforms.push(DEFAULT_PLATFORM.to_owned());
        }
        let mut list = std::mem::take(watchlist);
        let finding = in_thread(move || (Sources::find(&request, &settings, &mut list), list));
        let found;
        (found, *watchlist) = tokio::select! {
            found = finding => found,
            signal = stop.signalled() => return Err(interruption(signal)),
        };
        let mut sources = found?;
        let choice = Choice::new(wanted.scenarios, &[]);
        let (mut pending, mut left_out) = (Vec::new(), Vec::new());
        for (id, scenario) in identified(std::mem::take(&mut sources.scenarios)) {
            match scenario.plan {
                _ if !choice.includes(id.platform(), id.name())
                    || !choice.includes_instance(&id) => {}
                Plan::LeftOut(reason) => left_out.push((id, reason)),
                _ => pending.push((id, scenario)),
            }
        }
        if let Some(name) = choice.unmatched() {
            let text = format!("there is no scenario `{name}` for that platform");
            return Err(Error::new(ErrorKind::NoTests, text));
        }
        Ok(Self {
            sources: Arc::new(sources),
            pending,
            left_out,
            progress: None,
            has_noted_no_reuse: false,
        })
    }

    pub fn keep_only(&mut self, is_wanted: impl Fn(&TestId) -> bool) {
        self.pending.retain(|(id, _)| is_wanted(id));
    }

    /// Starts building, with `first` ahead of the others.
    pub fn start(&mut self, first: &HashSet<TestId>, events: &Events) {
        self.pending.sort_by_key(|(id, _)| !first.contains(id));
        let scenarios = self.pending.len();
        events.send(Event::BuildsStarted { scenarios });
        let queue = Arc::new(Mutex::new(VecDeque::from(self.pending.clone())));
        let (sender, receiver) = mpsc::unbounded_channel();
        // The one extra build has work for a core while another waits for a step that they share.
        for _ in 0..scenarios.min(self.sources.builder.jobs + 1) {
            let (sources, queue, sender) = (self.sources.clone(), queue.clone(), sender.clone());
            std::thread::spawn(move || {
                let next = || queue.lock().unwrap().pop_front();
                while let Some((id, scenario)) = next() {
                    let started = Instant::now();
                    let announce = || drop(sender.send(Progress::Started(id.clone())));
                    let built = sources.build(&scenario, announce);
                    let _ = sender.send(Progress::Ended(id, built, started.elapsed()));
                }
                // The runner may exit as soon as `sender` is dropped. If this thread still held
                // the builder then, a temporary cache would never be removed.
                drop(sources);
            });
        }
        self.progress = Some(receiver);
    }

    /// Gives each scenario once, unless the run is stopped: then the rest come back as cancelled.
    pub async fn next(&mut self, events: &Events, stop: &Stop) -> Option<Finished> {
        let (id, built) = loop {
            let (progress, builder) = (self.progress.as_mut()?, &self.sources.builder);
            let received = tokio::select! {
                biased;
                _ = stop.requested(), if !builder.is_cancelled() => {
                    builder.cancel();
                    continue;
                }
                received = stop.wait_for_reader(progress.recv()) => received.flatten(),
            };
            match received {
                Some(Progress::Started(id)) => events.send(Event::BuildStarted(&id)),
                Some(Progress::Ended(id, built, duration)) => {
                    events.send(Event::BuildFinished {
                        id: &id,
                        took: (built.is_new && matches!(built.outcome, Outcome::Image))
                            .then_some(duration),
                        is_left_out: matches!(built.outcome, Outcome::LeftOut(_)),
                    });
                    break (id, built);
                }
                None => {
                    progress.close();
                    let built = match stop.reason() {
                        Some(_) => Built::cancelled(),
                        None => Built::failed("the runner's builder has crashed"),
                    };
                    break (self.pending.first()?.0.clone(), built);
                }
            }
        };
        if let Some(reason) = built
            .why_not_reusable
            .as_ref()
            .filter(|_| !self.has_noted_no_reuse)
        {
            self.has_noted_no_reuse = true;
            events.send(Event::Note(
                Some(&id),
                &format!("this build cannot be reused: {reason}"),
            ));
        }
        if let Outcome::LeftOut(reason) = &built.outcome {
            self.left_out.push((id.clone(), reason.clone()));
        }
        let at = self.pending.iter().position(|(other, _)| *other == id)?;
        let (id, scenario) = self.pending.remove(at);
        Some(Finished {
            id,
            scenario,
            built,
        })
    }

    /// The lines that count, or name, the scenarios that were left out.
    pub fn left_out_note(&mut self, names_each: bool) -> Option<String> {
        self.left_out.sort();
        let count = counted(self.left_out.len(), "scenario");
        let lines = self
            .left_out
            .iter()
            .map(|(id, reason)| format!("\n  {id}: {reason}"));
        match self.left_out.len() {
            0 => None,
            _ if names_each => Some(format!("left out {count}:{}", lines.collect::<String>())),
            _ => Some(format!(
                "left out {count}, as twister would; --show-left-out says why"
            )),
        }
    }

    pub fn all_left_out(&self) -> Error {
        let error = Error::new(ErrorKind::NoTests, "no scenario is built for that platform");
        let reasons = self.left_out.iter().take(SHOWN_REASONS);
        reasons.fold(error, |error, (id, why)| {
            error.with_detail(format!("{id}: {why}"))
        })
    }

    pub fn left_out(&self) -> &[(TestId, String)] {
        &self.left_out
    }
}

impl Finished {
    /// None if it was left out.
    pub fn image(&self) -> Option<Image> {
        let Scenario { name, platform, .. } = &self.scenario;
        let status = match &self.built.outcome {
            Outcome::LeftOut(_) => return None,
            Outcome::Image => None,
            Outcome::Failed(failure) => Some(Status::Failed(failure.clone())),
            Outcome::Overflow(reason) => Some(Status::Skipped {
                reason: format!("not built: {reason}"),
            }),
            Outcome::Cancelled => Some(Status::NotRun {
                reason: "the run was stopped before it was built".to_owned(),
            }),
        };
        let load = || {
            let dir = self.built.build_dir().unwrap_or_default();
            from_source(&dir, name, self.scenario.application.as_ref()).map_err(Status::from)
        };
        let loaded = status.map_or_else(load, Err);
        let mut image = loaded.unwrap_or_else(|status| Image::unbuilt(platform, name, status));
        image.place_in(&self.scenario.given_path, platform);
        image.instance_in_path = self.id.instance();
        Some(image)
    }
}
