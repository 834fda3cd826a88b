//! Bazel's test protocol: the variables that it sets and the files that it looks for.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;
use std::{env, fs};

use ztest_core::error::Error;
use ztest_plan::Shard;

#[derive(Default)]
pub struct Bazel {
    /// Set exactly when Bazel runs us as a test.
    pub label: Option<String>,
    /// Set by the `ztest` rule, for the rerun command.
    pub platform: Option<String>,
    /// Set by the `ztest` rule: whether this is its `_hw` test.
    pub is_on_board: Option<bool>,
    pub xml: Option<PathBuf>,
    pub outputs: Option<PathBuf>,
    pub filter: Option<String>,
    pub fail_fast: bool,
    premature_exit_file: Option<PathBuf>,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn number<T: FromStr>(name: &str) -> Result<Option<T>, Error> {
    let parse = |value: String| {
        value
            .parse()
            .map_err(|_| Error::usage(format!("{name} is `{value}`, which is not a whole number")))
    };
    variable(name).map(parse).transpose()
}

fn touch(path: &PathBuf) -> Result<(), Error> {
    fs::write(path, "").map_err(|error| {
        Error::usage(format!(
            "cannot write {} for Bazel: {error}",
            path.display()
        ))
    })
}

impl Bazel {
    pub fn from_environment() -> Self {
        Self {
            label: variable("TEST_TARGET"),
            platform: variable("ZTEST_BAZEL_PLATFORM"),
            is_on_board: variable("ZTEST_BAZEL_ON_BOARD").map(|value| value == "1"),
            xml: variable("XML_OUTPUT_FILE").map(PathBuf::from),
            outputs: variable("TEST_UNDECLARED_OUTPUTS_DIR").map(PathBuf::from),
            filter: variable("TESTBRIDGE_TEST_ONLY"),
            fail_fast: variable("TESTBRIDGE_TEST_RUNNER_FAIL_FAST")
                .is_some_and(|value| value == "1"),
            premature_exit_file: variable("TEST_PREMATURE_EXIT_FILE").map(PathBuf::from),
        }
    }

    /// Call this first. Bazel reports a build failure if a sharded test leaves no status file.
    pub fn begin(&self) -> Result<(), Error> {
        let shard_status_file = variable("TEST_SHARD_STATUS_FILE").map(PathBuf::from);
        shard_status_file
            .iter()
            .chain(&self.premature_exit_file)
            .try_for_each(touch)
    }

    /// Says that the runner reached its end, whatever the verdict.
    pub fn end(&self) {
        // If the file stays, Bazel fails the test and says why.
        let _ = self.premature_exit_file.as_ref().map(fs::remove_file);
    }

    /// Refuses a relative lock directory.
    /// Each test starts in its own runfiles, so no two would share it.
    pub fn check_lock_dir(&self, dir: Option<&Path>) -> Result<(), Error> {
        match dir.filter(|dir| self.label.is_some() && dir.is_relative()) {
            Some(dir) => Err(Error::usage(format!(
                "the lock directory `{}` is relative, and Bazel starts each test in another place",
                dir.display()
            ))
            .with_hint("give an absolute path")),
            None => Ok(()),
        }
    }

    pub fn shard() -> Result<Option<Shard>, Error> {
        let Some(count) = number::<u32>("TEST_TOTAL_SHARDS")?.filter(|count| *count > 0) else {
            return Ok(None);
        };
        let shard = number::<u32>("TEST_SHARD_INDEX")?
            .and_then(|index| Shard::new(index.checked_add(1)?, count).ok());
        shard.map(Some).ok_or(Error::usage(
            "TEST_SHARD_INDEX must be from 0 to one less than TEST_TOTAL_SHARDS",
        ))
    }

    pub fn seed() -> Result<Option<u32>, Error> {
        number("TEST_RANDOM_SEED")
    }

    /// A little less than Bazel's limit, which may be enforced by SIGKILL and would
    /// leave no results.
    pub fn time_allowed() -> Result<Option<Duration>, Error> {
        let limit =
            number::<u32>("TEST_TIMEOUT")?.map(|seconds| Duration::from_secs(seconds.into()));
        Ok(limit.map(|limit| {
            limit
                - (limit / 20)
                    .clamp(Duration::from_secs(1), Duration::from_secs(5))
                    .min(limit / 2)
        }))
    }
}
