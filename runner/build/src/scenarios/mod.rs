//! Builds the scenarios of source directories, as twister would.

mod export;
pub(crate) mod find;
mod record;
mod run_build;

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ztest_core::error::Error;

pub use self::export::Export;
use self::find::Applications;
pub use self::find::is_source_dir;
pub use self::record::{Built, Outcome};
use crate::builder::{Builder, Settings};
use crate::watchlist::Watchlist;
use crate::work::{Stopped, Work};
use crate::workspace::{find_python, find_zephyr};

const HELPER: &str = include_str!("ask_twister.py");
/// Lines of twister's output that are shown when it cannot make a plan.
const SHOWN_LINES: usize = 20;

/// A scenario on a platform.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scenario {
    pub name: String,
    pub platform: String,
    pub application: String,
    pub plan: Plan,
    /// The directory, as the user gave it, under which it was found.
    #[serde(skip)]
    pub given_path: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Plan {
    Build(Recipe),
    /// With twister's reason.
    LeftOut(String),
    Error(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// CMake's. `@BUILD@` stands for the build directory.
    arguments: Vec<String>,
    /// The text of the scenario's `extra_configs`.
    extra_conf: Option<String>,
    filter: Option<String>,
    /// For a run of CMake that stops as soon as the filter can be judged.
    filter_arguments: Option<Vec<String>>,
    arch: String,
    is_board: bool,
    /// It is one of the scenario's `integration_platforms`, so an overflow is an error.
    must_fit: bool,
}

pub struct Request {
    pub dirs: Vec<PathBuf>,
    pub platforms: Vec<String>,
    pub tags: Vec<String>,
}

/// Zephyr's own build, with the scenarios that twister finds for a request.
pub struct Sources {
    pub builder: Builder,
    pub scenarios: Vec<Scenario>,
    /// The path of `HELPER`.
    helper: String,
}

#[derive(Serialize)]
struct Question<'a> {
    applications: &'a Applications,
    options: Vec<String>,
}

fn plan_error(stopped: Stopped, python: &str) -> Error {
    let printed = match stopped {
        Stopped::Io(error) => return Error::bench(format!("cannot find the scenarios: {error}")),
        Stopped::Failed(printed) => printed,
    };
    let lines: Vec<_> = printed.lines().filter(|it| !it.trim().is_empty()).collect();
    let shown = &lines[lines.len().saturating_sub(SHOWN_LINES)..];
    let error = Error::usage("Zephyr's twister cannot list the scenarios:");
    let error = shown.iter().fold(error, Error::with_detail);
    if printed.contains("ModuleNotFoundError") {
        return error.with_hint(format!(
            "{python} lacks Zephyr's requirements; activate the environment that has them"
        ));
    }
    error
}

impl Sources {
    /// `watchlist` gets what the answer depends on, even if that is an error.
    pub fn find(
        request: &Request,
        settings: &Settings,
        watchlist: &mut Watchlist,
    ) -> Result<Self, Error> {
        let mut builder = Builder::new(settings)?;
        let zephyr = find_zephyr(&request.dirs[0], &builder.environment)?;
        let python = find_python(&zephyr, &builder.environment);
        builder.environment.insert("ZEPHYR_BASE".to_owned(), zephyr);
        let (mut applications, mut roots) = (Applications::new(), Vec::new());
        for dir in &request.dirs {
            let found = find::applications_under(dir)?;
            roots.push((dir.clone(), found.clone()));
            applications.extend(found);
        }
        watchlist.applications.extend(applications.keys().cloned());
        watchlist.searches.clone_from(&roots);
        let outcome = Work::new(&builder)
            .map_err(Stopped::Io)
            .and_then(|mut work| {
                let outcome = ask_twister(&mut work, &python, request, &applications);
                watchlist.add_inputs_of(&work);
                work.discard();
                outcome
            });
        let (python, helper, mut scenarios) = outcome.map_err(|it| plan_error(it, &python))?;
        for scenario in &mut scenarios {
            let holds_it =
                |(_, found): &&(_, Applications)| found.contains_key(&scenario.application);
            scenario.given_path = roots.iter().find(holds_it).unwrap_or(&roots[0]).0.clone();
        }
        scenarios.sort_by(|a, b| (&a.platform, &a.name).cmp(&(&b.platform, &b.name)));
        builder.python = Some(python);
        Ok(Self {
            builder,
            scenarios,
            helper,
        })
    }
}

/// Returns the real Python, the helper's path and the scenarios.
fn ask_twister(
    work: &mut Work,
    python: &str,
    request: &Request,
    applications: &Applications,
) -> Result<(String, String, Vec<Scenario>), Stopped> {
    // Version managers put a slow script in Python's place.
    let real = work.output_of(&work.step([python, "-c", "import sys; print(sys.executable)"]))?;
    let python = real.lines().last().unwrap_or(python).to_owned();

    let helper = work.builder.cache.script("ask_twister.py", HELPER)?;
    let known_platforms = format!("{}/platforms.pickle", work.build_dir);
    work.run(&work.step([&python, &helper, "platforms", &known_platforms]))?;

    // twister demands Zephyr's SDK even for platforms that the host's compiler builds.
    let is_native = |name: &String| name.starts_with("native_") || name.starts_with("unit_testing");
    if request.platforms.iter().all(is_native) {
        let variant = work
            .environment
            .entry("ZEPHYR_TOOLCHAIN_VARIANT".to_owned());
        variant.or_insert("host".to_owned());
    }
    let platforms = request
        .platforms
        .iter()
        .map(|it| format!("--platform={it}"));
    let tags = request.tags.iter().map(|it| format!("--tag={it}"));
    let question = Question {
        applications,
        options: platforms.chain(tags).collect(),
    };
    let [asked, answer] = ["asked", "answer"].map(|it| format!("{}/{it}.json", work.build_dir));
    fs::write(
        &asked,
        serde_json::to_vec(&question).map_err(std::io::Error::from)?,
    )?;
    let mut step = work.step([&python, &helper, "plan", &answer, &known_platforms, &asked]);
    step.reads.push(asked);
    work.run(&step)?;
    let scenarios = serde_json::from_slice(&fs::read(answer)?).map_err(std::io::Error::from)?;
    Ok((python, helper, scenarios))
}
