//! The action of `zephyr_app`, and the digest of what it reads outside Bazel's sight.

mod cmake_lists;
pub mod installation;
mod results;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use ztest_core::error::Error;

use self::cmake_lists::{Unit, write_application};
use crate::builder::{Builder, Settings};
use crate::files::{Depth, Input, State};
use crate::work::{Stopped, Work};

/// What the rule writes. Its paths are relative to Bazel's execution root.
#[derive(Deserialize)]
pub struct Action {
    board: String,
    package: String,
    /// All files but `prj_conf`.
    inputs: Vec<String>,
    units: Vec<Unit>,
    prj_conf: String,
    extra_conf: Vec<String>,
    overlays: Vec<String>,
    cmake_files: Vec<String>,
    cmake_args: Vec<String>,
    /// The package has files that configure the build, beside `prj_conf` and `extra_conf`.
    has_application_files: bool,
    python: Option<String>,
    executable: PathBuf,
    build_directory: PathBuf,
}

enum Ending {
    Built,
    /// With what the command printed.
    Failed(String),
    /// The package's own directory would have made a difference.
    NeedsPackage,
}

fn copy_file(from: &str, to: &str) -> io::Result<()> {
    fs::create_dir_all(Path::new(to).parent().expect("it is in the work directory"))?;
    if Path::new(from).is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            copy_file(&format!("{from}/{name}"), &format!("{to}/{name}"))?;
        }
        return Ok(());
    }
    let _ = fs::remove_file(to);
    fs::copy(from, to).map(drop)
}

impl Action {
    /// Returns what the command that failed has printed, if one did.
    pub fn run(&self, settings: &Settings) -> Result<Option<String>, Error> {
        let mut builder = Builder::new(settings)?;
        builder.python.clone_from(&self.python);
        let can_share =
            !self.has_application_files && self.cmake_files.is_empty() && builder.cache.is_on();
        let mut ending = self.attempt(&builder, can_share)?;
        if let Ending::NeedsPackage = ending {
            ending = self.attempt(&builder, false)?;
        }
        Ok(match ending {
            Ending::Failed(printed) => Some(printed),
            _ => None,
        })
    }

    /// With `is_shared`, CMake is shown an application that is the same for all packages, so that
    /// it runs once for them.
    fn attempt(&self, builder: &Builder, is_shared: bool) -> Result<Ending, Error> {
        let broken = |error| Error::bench(format!("cannot build the image: {error}"));
        let mut work = Work::new(builder).map_err(broken)?;
        let root = format!("{}/root", work.lease.dir);
        let package = format!("{root}/{}", self.package)
            .trim_end_matches("/.")
            .to_owned();
        work.application = match is_shared {
            true => format!("{}/application", work.lease.dir),
            false => package.clone(),
        };
        // No repository around Bazel's output tree may lend its version to the application.
        let ceiling = work.lease.dir.clone();
        work.environment
            .insert("GIT_CEILING_DIRECTORIES".to_owned(), ceiling);

        let outcome = match self.build(&work, &root, &package) {
            _ if is_shared && has_missed_package(&work, &package) => Ok(Ending::NeedsPackage),
            Ok(()) => results::keep(self, &work.build_dir, &root)
                .map(|()| Ending::Built)
                .map_err(broken),
            Err(Stopped::Io(error)) => Err(broken(error)),
            Err(Stopped::Failed(printed)) => {
                let lines = printed.lines().filter(|line| !line.starts_with("-- "));
                let mut text = lines.collect::<Vec<_>>().join("\n");
                for dir in [&root, &work.build_dir] {
                    text = text.replace(&format!("{dir}/"), "");
                }
                let shared = format!("{}/application", work.lease.dir);
                Ok(Ending::Failed(text.replace(&shared, &self.package) + "\n"))
            }
        };
        work.discard();
        builder.cache.remove_abandoned_work();
        outcome
    }

    fn build(&self, work: &Work, root: &str, package: &str) -> Result<(), Stopped> {
        // Building from a copy keeps undeclared files out of reach.
        for input in &self.inputs {
            copy_file(input, &format!("{root}/{input}"))?;
        }
        let application = &work.application;
        // Zephyr adds boards/<board>.conf only to a configuration that it finds by this name.
        copy_file(&self.prj_conf, &format!("{application}/prj.conf"))?;
        // Zephyr looks for some directories, such as `include`, and then in them.
        for entry in fs::read_dir(package).into_iter().flatten().flatten() {
            if entry.path().is_dir() {
                fs::create_dir_all(Path::new(application).join(entry.file_name()))?;
            }
        }
        let substitutions = write_application(self, application, root)?;
        let mut arguments = vec![
            "-GNinja".to_owned(),
            format!("-S{application}"),
            format!("-B{}", work.build_dir),
            format!("-DBOARD={}", self.board),
            format!("-DBAZEL_ROOT={root}"),
        ];
        arguments.extend_from_slice(&self.cmake_args);
        work.configure(&arguments)?;
        work.make(&substitutions)
    }
}

/// Whether any step has looked in the shared application for something that the package has.
fn has_missed_package(work: &Work, package: &str) -> bool {
    let config = fs::read_to_string(format!("{}/zephyr/.config", work.build_dir));
    // This lists the application's top directory, as CMake does in every build.
    let scans_application =
        config.is_ok_and(|it| it.contains("CONFIG_APPLICATION_DEFINED_SYSCALL=y"));
    let (trail, inside) = (work.trail.lock().unwrap(), format!("{}/", work.application));
    let is_missed = |input: &Input| {
        let asks_for_more = input.state == State::Absent || input.state.depth() == Depth::Entries;
        let rest = input.path.strip_prefix(&inside);
        asks_for_more && rest.is_some_and(|rest| Path::new(package).join(rest).exists())
    };
    // A path that goes up from the application ends in the work directory.
    let has_gone_up = |input: &Input| {
        let rest = input.path.strip_prefix(&work.lease.dir).unwrap_or_default();
        let sibling = Path::new(package).with_file_name(rest.trim_start_matches('/'));
        input.state == State::Absent && rest.matches('/').count() == 1 && sibling.exists()
    };

    scans_application
        || trail.why_not_reusable.is_some()
        || trail.inputs().any(|it| is_missed(it) || has_gone_up(it))
}
