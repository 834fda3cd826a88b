//! A temporary Bazel workspace with a server of its own.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use test_support::binary::RUNNER;
use test_support::repository;

use crate::report::parse_cases;
use crate::{Case, Outcome};

/// What a Bazel build reads of this repository.
const MODULE_FILES: &[&str] = &[
    ".bazelignore",
    ".bazelrc",
    ".bazelversion",
    "BUILD.bazel",
    "Cargo.toml",
    "MODULE.bazel",
    "bazel_overlay",
    "boards",
    "examples",
    "scripts",
    "testing/offline_bazel",
    "testing/stand_in",
];

/// Settings of the developer's shell that would change what is tested.
const CLEARED_VARIABLES: &[&str] = &[
    "CARGO_TARGET_DIR",
    "EXTRA_ZEPHYR_MODULES",
    "ZEPHYR_BASE",
    "ZEPHYR_MODULES",
    "ZEPHYR_OPENOCD_PATH",
    "ZEPHYR_TOOLCHAIN_VARIANT",
    "ZTEST_BUILD_CACHE",
    "ZTEST_HARDWARE_MAP",
    "ZTEST_HELD_LOCKS",
    "ZTEST_LOCK_DIR",
];

pub struct Workspace {
    directory: TempDir,
    root: PathBuf,
    /// What each changed file held at first; `None` if it did not exist.
    originals: HashMap<PathBuf, Option<Vec<u8>>>,
}

impl Workspace {
    /// A copy of this repository, as the root module.
    pub fn repository() -> Self {
        Self::rooted_at("ztest_runner")
    }

    /// A copy of `user_module/`.
    pub fn user_module() -> Self {
        Self::fixture("user_module")
    }

    /// A copy of `drop_in/`, which builds with an imitation of zephyr-bazel.
    pub fn drop_in() -> Self {
        let workspace = Self::fixture("drop_in");
        let stand_in = workspace
            .directory
            .path()
            .join("ztest_runner/testing/stand_in");
        let settings = format!("build --action_env=ZEPHYR_BASE={}\n", stand_in.display());
        fs::write(
            workspace.path(".bazelrc"),
            workspace.read(".bazelrc") + &settings,
        )
        .unwrap();
        workspace
    }

    /// With this repository beside it as a dependency.
    fn fixture(name: &str) -> Self {
        let workspace = Self::rooted_at(name);
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        copy(&fixture, &workspace.root);
        copy(
            &workspace.path("../ztest_runner/.bazelversion"),
            &workspace.root,
        );
        fs::write(
            workspace.path("offline.bazelrc"),
            workspace.offline_settings(),
        )
        .unwrap();
        workspace
    }

    /// `examples/own_module`, in a copy of this repository.
    pub fn own_module() -> Self {
        let workspace = Self::rooted_at("ztest_runner/examples/own_module");
        let settings = workspace.read(".bazelrc") + &workspace.offline_settings();
        fs::write(workspace.path(".bazelrc"), settings).unwrap();
        copy(&workspace.path("../../.bazelversion"), &workspace.root);
        workspace
    }

    fn offline_settings(&self) -> String {
        let module = self.directory.path().join("ztest_runner");
        let settings =
            fs::read_to_string(module.join("testing/offline_bazel/offline.bazelrc")).unwrap();
        settings.replace("%workspace%", module.to_str().unwrap())
    }

    fn rooted_at(name: &str) -> Self {
        let directory = TempDir::with_prefix("ztest-bazel-").unwrap();
        let module = directory.path().join("ztest_runner");
        fs::create_dir_all(module.join("testing")).unwrap();
        for file in MODULE_FILES {
            copy(
                &repository().join(file),
                module.join(file).parent().unwrap(),
            );
        }
        Self {
            root: directory.path().join(name),
            directory,
            originals: HashMap::new(),
        }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// Runs Bazel with arguments that are separated by spaces.
    pub fn bazel(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.bazel_command(arguments))
    }

    pub fn bazel_command(&self, arguments: &str) -> Command {
        let directory = self.directory.path();
        let mut command = self.command(directory.join("ztest_runner/scripts/bazel"));
        command
            .arg(format!("--output_base={}/output", directory.display()))
            // The idle limit ends a server whose test process was killed.
            .args(["--nohome_rc", "--nosystem_rc", "--max_idle_secs=300"])
            .args(arguments.split_whitespace())
            .env("ZTEST_RUNNER_BIN", &*RUNNER);
        command
    }

    /// The runner itself. A Bazel that it starts is given the same one.
    pub fn runner_command(&self) -> Command {
        let mut command = self.command(&*RUNNER);
        command.env("ZTEST_RUNNER_BIN", &*RUNNER);
        command
    }

    /// A command that starts in the root of the workspace.
    pub fn command(&self, program: impl Into<PathBuf>) -> Command {
        let mut command = Command::new(program.into());
        command.current_dir(&self.root);
        for variable in CLEARED_VARIABLES {
            command.env_remove(variable);
        }
        command
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    /// The cases in the test.xml of a directory under `bazel-testlogs`.
    #[track_caller]
    pub fn cases(&self, directory: &str) -> Vec<Case> {
        parse_cases(&self.read(&format!("bazel-testlogs/{directory}/test.xml")))
    }

    /// The first image in the run record of such a directory.
    #[track_caller]
    pub fn image_record(&self, directory: &str) -> serde_json::Value {
        let record = self.read(&format!(
            "bazel-testlogs/{directory}/test.outputs/record.json"
        ));
        serde_json::from_str::<serde_json::Value>(&record).unwrap()["images"][0].take()
    }

    pub fn write(&mut self, relative: &str, text: &str) {
        let path = self.remember(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    pub fn replace(&mut self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert!(text.contains(old), "no {old:?} in {relative}");
        self.write(relative, &text.replace(old, new));
    }

    pub fn append(&mut self, relative: &str, line: &str) {
        self.write(relative, &format!("{}\n{line}\n", self.read(relative)));
    }

    pub fn remove(&mut self, relative: &str) {
        fs::remove_file(self.remember(relative)).unwrap();
    }

    /// Undoes every change to the files.
    pub fn restore(&mut self) {
        for (path, original) in self.originals.drain() {
            match original {
                Some(bytes) => fs::write(path, bytes).unwrap(),
                None if path.exists() => fs::remove_file(path).unwrap(),
                None => {}
            }
        }
    }

    fn remember(&mut self, relative: &str) -> PathBuf {
        let path = self.path(relative);
        self.originals
            .entry(path.clone())
            .or_insert_with(|| fs::read(&path).ok());
        path
    }
}

impl Drop for Workspace {
    /// Stops the server and removes its outputs, some of which are read-only.
    fn drop(&mut self) {
        self.bazel("clean --expunge");
    }
}

fn copy(from: &Path, to: &Path) {
    Outcome::of(Command::new("cp").arg("-R").arg(from).arg(to)).succeeds();
}
